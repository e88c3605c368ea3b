"""Test functions with known optima, for comparing algorithms."""
