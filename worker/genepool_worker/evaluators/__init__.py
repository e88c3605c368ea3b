"""The two ways in which a black box scores candidates."""
