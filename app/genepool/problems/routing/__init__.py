"""Problems that seek routes through places.

Distances are in `engine.core.distances`, and the tour search in `engine.algorithms.permutation`.
"""
