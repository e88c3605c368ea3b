"""The variables of a `mixed` encoding: each lays itself out as loci and reads them back."""
