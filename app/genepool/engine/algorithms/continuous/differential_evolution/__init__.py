"""Differential evolution (Storn and Price, 1997), as L-SHADE (Tanabe and Fukunaga, 2014)."""
