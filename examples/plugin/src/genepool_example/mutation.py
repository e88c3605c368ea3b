"""A mutation as a kernel."""

import math
from functools import partial
from typing import Literal

from genepool.plugin import Field, Floats, Genes, Mutation, Rng, draw_index, draw_unit, kernel


class Cauchy(Mutation):
    """One gene takes a step that is mostly small, and now and then long."""

    type: Literal["cauchy"] = "cauchy"
    fits = frozenset({"real"})

    scale: float = Field(0.01, gt=0, le=1)
    """The median step, as a share of the gene's range."""

    def bind(self, genome):
        return partial(_step, self.scale * (genome.high - genome.low))


@kernel
def _step(scales: Floats, genes: Genes, rng: Rng) -> None:
    for row in range(len(genes)):
        at = draw_index(rng, genes.shape[1])
        genes[row, at] += scales[at] * math.tan(math.pi * (draw_unit(rng) - 0.5))
