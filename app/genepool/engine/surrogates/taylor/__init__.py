"""Local models: a Gaussian process prior on each term of a Taylor series around one point."""
