"""Searches over numbers. An algorithm chains solvers, each of which runs from a start to an end."""
