"""The `knapsack` problem."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from genepool.data.dataset import Datasets
from genepool.engine.algorithms.genetic.refinement.local_search import LocalSearch
from genepool.engine.algorithms.genetic.steady_state import SteadyState
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.genome import Repair
from genepool.engine.core.instance import (
    Evaluate,
    LocalSearchInstance,
    ProblemInstance,
    Rows,
    repair_then_evaluate,
)
from genepool.engine.core.parts import FieldError
from genepool.engine.core.stop import Stop
from genepool.engine.core.task import Task
from genepool.engine.encodings.genomes import Bits
from genepool.engine.encodings.items import MAX_ITEMS
from genepool.engine.encodings.subset import Subset
from genepool.engine.encodings.subset_genomes import editable_masks, subset_limits
from genepool.engine.jit.loci import pack_bits, unpack_bits
from genepool.problems.fitness import Problem, fitting_encoding
from genepool.problems.knapsack.packing import Items, repack, repair_overweight, totals
from genepool.problems.knapsack.relaxation import Relaxation, relax
from genepool.problems.subset_search import without_duplicates

Amount = Annotated[float, Field(ge=0, le=1e100)]


@dataclass(eq=False)
class KnapsackInstance(LocalSearchInstance):
    values: Floats
    weights: Floats
    capacity: float
    scale: float
    """What the user's weights were multiplied by, to make whole numbers that add up exactly."""

    def suggest_algorithm(self, task: Task) -> SteadyState:
        if task.formulas is None and task.signs[0] < 0:  # the local search only maximizes
            return without_duplicates(task, 50, local_search=LocalSearch())
        return without_duplicates(task, 200)

    def evaluate(self, values: Genes) -> Floats:
        return totals(self.values, values)

    @property
    def kernel(self) -> Evaluate | None:
        if type(self.encoding.genome) is not Bits:  # with a least size, a packing may never fit
            return None
        return partial(repair_then_evaluate, self._repair_overweight, partial(totals, self.values))

    def constraints(self, values: Genes) -> Floats:
        return (totals(self.weights, values)[:, None] - self.capacity) / self.scale

    def repair(self, genes: Genes, rng: Rng) -> None:
        self.encoding.repair(genes, rng)
        for masks in editable_masks(genes, self.encoding.genome):
            self._repair_overweight(masks)

    def improve(self, row: Genes, moves: int, rng: Rng) -> tuple[int, bool]:
        genes = row.reshape(1, -1)
        self.repair(genes, rng)
        for masks in editable_masks(genes, self.encoding.genome):
            ended = repack(masks, self._items, moves, rng)
        return ended

    def report(self, values: Genes) -> dict[str, Any]:
        packed = unpack_bits(values, len(self.values))[0] == 1
        return {
            "count": int(packed.sum()),
            "value": math.fsum(self.values[packed]),
            "weight": float(self.weights[packed].sum() / self.scale),
            "capacity": self.capacity / self.scale,
            "upper_bound": self._relaxation.bound,
        }

    def table(self, values: Genes) -> Rows:
        packed = np.flatnonzero(unpack_bits(values, len(self.values))[0]).tolist()
        encoding = self.encoding
        labels = encoding.labels if isinstance(encoding, Subset) else range(len(self.values))
        worths, weights = self.values.tolist(), (self.weights / self.scale).tolist()
        return [{"item": labels[at], "value": worths[at], "weight": weights[at]} for at in packed]

    def rows_at_once(self) -> int:
        return 20_000_000 // len(self.values)

    def default_stop(self) -> Stop:
        return Stop(evaluations=500_000, stall_generations=100)

    @cached_property
    def _repair_overweight(self) -> Repair:
        _, smallest, _ = subset_limits(self.encoding.genome)
        return partial(
            repair_overweight, self.weights, self.capacity, self._relaxation.by_efficiency, smallest
        )

    @cached_property
    def _items(self) -> Items:
        _, smallest, largest = subset_limits(self.encoding.genome)
        greedy, core = pack_bits(self._relaxation.whole[None]), self._relaxation.by_reduced_cost
        return Items(self.values, self.weights, self.capacity, smallest, largest, greedy, core)

    @cached_property
    def _relaxation(self) -> Relaxation:
        _, smallest, largest = subset_limits(self.encoding.genome)
        return relax(self.values, self.weights, self.capacity, smallest, largest)


class Knapsack(Problem):
    """The most valuable items that fit into a capacity. A candidate lists their indices, or the
    labels of a `subset` encoding. One that is too heavy loses the items that are worth least for
    their weight."""

    type: Literal["knapsack"] = "knapsack"
    values: list[Amount] = Field(min_length=1, max_length=MAX_ITEMS)
    """What each item is worth."""
    weights: list[Amount] = Field(min_length=1, max_length=MAX_ITEMS)
    """What each item weighs."""
    capacity: Amount
    """The most that the chosen items may weigh together."""

    def load(self, encoding: Encoding | None, datasets: Datasets) -> ProblemInstance:
        if len(self.weights) != len(self.values):
            raise FieldError(f"Expected {len(self.values)}, one for each value", "weights")
        fitting = fitting_encoding(encoding, Subset(items=len(self.values)), "binary")
        return KnapsackInstance(fitting, "maximize", np.array(self.values), *self._whole_weights())

    def _whole_weights(self) -> tuple[Floats, float, float]:
        """Count weight in a decimal unit, so that 0.1 and 0.2 fit into 0.3 in any order."""
        weights = np.array(self.weights)
        total = max(weights[weights <= self.capacity].sum(), self.capacity, 1e-100)
        scale = 10.0 ** math.floor(math.log10(2**49 / total))
        # Digits past the unit are rounding error, as in 2/3, and must not keep an item out.
        whole, capacity = np.floor(weights * scale + 0.25), math.ceil(self.capacity * scale - 0.25)
        return whole, float(capacity), scale
