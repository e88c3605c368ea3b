"""Genetic algorithms for one objective, on any encoding."""
