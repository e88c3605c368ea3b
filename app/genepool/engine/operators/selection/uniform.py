"""Uniform selection: from all, or by truncation (Mühlenbein and Schlierkamp-Voosen, 1993)."""

from functools import partial
from typing import Literal

from pydantic import Field

from genepool.engine.arrays import Indices, Rng, Scores
from genepool.engine.core.operators import Select, Selection
from genepool.engine.core.top_k import top_members
from genepool.engine.jit.closure import glue
from genepool.engine.jit.rng import draw_indices


class RandomSelection(Selection):
    """Every member has the same chance, so that only survival favours the better ones."""

    type: Literal["random"] = "random"

    def bind(self) -> Select:
        return _draw_from_all


class Truncation(Selection):
    """Parents are drawn at random from the best members."""

    type: Literal["truncation"] = "truncation"
    share: float = Field(0.5, gt=0, le=1)
    """The share of the population that may breed."""

    def bind(self) -> Select:
        return partial(_draw_from_best, self.share)


@glue
def _draw_from_all(scores: Scores, count: int, rng: Rng) -> Indices:
    return draw_indices(rng, scores.shape[1], count)


@glue
def _draw_from_best(share: float, scores: Scores, count: int, rng: Rng) -> Indices:
    best = top_members(max(int(share * scores.shape[1] + 0.5), 1), scores)
    return best[draw_indices(rng, len(best), count)]
