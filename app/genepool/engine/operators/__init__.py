"""Selection, crossover, mutation and replacement."""
