"""Genepool imports this module at start, and finds the parts that it has defined or imported."""

from genepool_example.algorithm import EliteSampling
from genepool_example.fitness import Springs, StyblinskiTang
from genepool_example.mutation import Cauchy

__all__ = ["Cauchy", "EliteSampling", "Springs", "StyblinskiTang"]
