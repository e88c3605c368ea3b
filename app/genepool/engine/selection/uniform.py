"""Selections that give equal chances to all whom they admit."""

import math
from typing import Literal

from pydantic import Field

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.operators import Selection
from genepool.engine.partition import highest
from genepool.engine.population import COST, VIOLATION
from genepool.engine.rng import draw_indices


class RandomSelection(Selection):
    """Every member has the same chance, so that only survival favours the better ones."""

    type: Literal["random"] = "random"

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        return draw_indices(rng, scores.shape[1], count)


class Truncation(Selection):
    """Parents are drawn at random from the best members."""

    type: Literal["truncation"] = "truncation"
    share: float = Field(0.5, gt=0, le=1)
    """The share of the population that may breed."""

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        admitted = max(math.floor(self.share * scores.shape[1] + 0.5), 1)
        best = highest(-scores[VIOLATION], -scores[COST], admitted)
        return best[draw_indices(rng, admitted, count)]
