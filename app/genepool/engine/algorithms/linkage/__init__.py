"""Linkage learning: which bits belong together, and the search that moves them as one."""
