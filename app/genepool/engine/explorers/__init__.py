"""Searches over numbers that run once from a start to an end. An algorithm chains them."""
