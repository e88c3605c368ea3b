"""Surrogate models, which predict scores from earlier ones where evaluations are expensive.

A model belongs here, and the search that consults it in `algorithms`.
"""
