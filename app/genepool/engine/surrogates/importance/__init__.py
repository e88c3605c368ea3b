"""Each variable's share of the effect on a black box's fitness."""
