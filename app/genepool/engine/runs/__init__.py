"""A run drives one algorithm on one task: it counts, keeps the best and knows when to stop."""
