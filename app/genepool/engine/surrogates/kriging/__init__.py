"""Gaussian processes over numbers and categories, and the model of a black box made of them."""
