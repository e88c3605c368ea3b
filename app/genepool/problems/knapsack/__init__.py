"""The 0/1 knapsack, with its repair and local search."""
