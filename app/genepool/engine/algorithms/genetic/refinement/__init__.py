"""Improving children before a genetic algorithm sees them: local search and `best_swap`."""
