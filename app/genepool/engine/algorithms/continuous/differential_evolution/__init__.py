"""Differential evolution as L-SHADE (Tanabe and Fukunaga, 2014)."""
