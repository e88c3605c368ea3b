"""Genetic algorithms for one objective, on any encoding: how operators are put together.

The operators themselves are in `operators`.
"""
