"""The steps of a genetic algorithm: selection, crossover, mutation and replacement.

Their interfaces are in `core.operators`.
"""
