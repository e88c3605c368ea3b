"""Algorithms for several objectives, with their non-dominated sorting, pruning and hypervolume."""
