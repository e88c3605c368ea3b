"""Selections that give equal chances to all whom they admit."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.operators import Selection
from genepool.engine.population import ranking
from genepool.engine.rng import draw_units


class RandomSelection(Selection):
    """Every member has the same chance, so that only survival favours the better ones."""

    type: Literal["random"] = "random"

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        return _draw_below(scores.shape[1], count, rng)


class Truncation(Selection):
    """Parents are drawn at random from the best members."""

    type: Literal["truncation"] = "truncation"
    share: float = Field(0.5, gt=0, le=1)
    """The share of the population that may breed."""

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        admitted = max(math.floor(self.share * scores.shape[1] + 0.5), 1)
        return ranking(scores)[_draw_below(admitted, count, rng)]


def _draw_below(limit: int, count: int, rng: Rng) -> Indices:
    return (draw_units(rng, count) * limit).astype(np.int64)
