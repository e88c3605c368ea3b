"""The classic test functions."""
