"""A sampler for Optuna studies. Optuna is optional, and only this package imports it."""

from genepool.optuna.sampler import GenepoolSampler

__all__ = ["GenepoolSampler"]
