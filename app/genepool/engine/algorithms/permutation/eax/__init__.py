"""The genetic algorithm with edge assembly crossover (Nagata and Kobayashi, 2013)."""
