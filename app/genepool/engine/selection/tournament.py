from typing import Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.kernel import lean_kernel
from genepool.engine.operators import Selection
from genepool.engine.population import is_better
from genepool.engine.rng import reserve, to_index, word_at


class Tournament(Selection):
    """Each parent is the best of a few members drawn at random, with replacement."""

    type: Literal["tournament"] = "tournament"
    size: int = Field(2, ge=1, le=1000)
    """How many members compete."""

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        winners = np.empty(count, np.int64)
        _compete(scores, self.size, rng, winners)
        return winners


@lean_kernel
def _compete(scores: Floats, size: int, rng: Rng, winners: Indices) -> None:
    members, count = scores.shape[1], len(winners)
    block = reserve(rng, count)
    for place in range(count):
        winners[place] = to_index(word_at(block, place), members)
    for _ in range(size - 1):
        block = reserve(rng, count)
        for place in range(count):
            holder, rival = winners[place], to_index(word_at(block, place), members)
            winners[place] = holder + (rival - holder) * is_better(scores, rival, holder)
