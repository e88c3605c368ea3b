"""Linkage learning for bit strings: searches that find which bits belong together."""
