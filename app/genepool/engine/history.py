"""A row of statistics for every generation, gathered in blocks."""

import math

import numpy as np

from genepool.engine.arrays import Floats
from genepool.engine.kernel import kernel, nan_free_kernel, vector_kernel
from genepool.engine.population import COST, VIOLATION

COLUMNS = (
    "generation",
    "evaluations",
    "seconds",
    "best",
    "mean",
    "worst",
    "std",
    "best_so_far",
    "diversity",
)
BLOCK_ROWS = 4096


class History:
    """The rows since the last `take`. A missing value is NaN."""

    def __init__(self, extra_columns: list[str]) -> None:
        self.columns = [*COLUMNS, *extra_columns]
        self.block = np.empty((BLOCK_ROWS, len(self.columns)))
        self.filled = 0
        self._full: list[Floats] = []

    def next_row(self) -> int:
        if self.filled == BLOCK_ROWS:
            self._full.append(self.block.copy())
            self.filled = 0
        self.filled += 1
        return self.filled - 1

    def take(self) -> list[Floats]:
        blocks = [*self._full, self.block[: self.filled].copy()] if self.filled else []
        self._full, self.filled = [], 0
        return blocks


@kernel
def write_row(
    block: Floats,
    row: int,
    generation: int,
    evaluations: int,
    seconds: float,
    scores: Floats,
    record: Floats,
    sign: float,
    diversity: float,
) -> None:
    """Describe the feasible members, or if there are none, all that have a score."""
    out = block[row]
    out[0], out[1], out[2], out[8] = generation, evaluations, seconds, diversity
    out[3:8] = math.nan
    if len(scores) > COST + 1:
        return
    if record[COST, 0] < math.inf:
        out[7] = sign * record[COST, 0] + 0.0
    violations, costs = scores[VIOLATION], scores[COST]
    infeasible = 0
    for member in range(len(costs)):
        infeasible += violations[member] > 0.0
    if infeasible:
        costs = costs[violations == 0.0] if infeasible < len(costs) else costs[costs < math.inf]
    if len(costs):
        best, worst = _extremes(costs)
        # A power of two near the largest value rescales exactly, and keeps squares finite.
        exponent = min(max(math.frexp(max(-best, worst))[1], -1000), 1000)
        mean, deviation = _moments(costs, math.ldexp(1.0, -exponent))
        out[3], out[5] = sign * best + 0.0, sign * worst + 0.0
        out[4] = sign * min(max(math.ldexp(mean, exponent), best), worst) + 0.0
        out[6] = math.ldexp(deviation, exponent) if best < worst else 0.0


@nan_free_kernel
def _extremes(costs: Floats) -> tuple[float, float]:
    low = high = costs[0]
    for member in range(1, len(costs)):
        low = costs[member] if costs[member] < low else low
        high = costs[member] if costs[member] > high else high
    return low, high


@kernel
def _moments(costs: Floats, scale: float) -> tuple[float, float]:
    scaled = np.empty(len(costs))
    for member in range(len(costs)):
        scaled[member] = costs[member] * scale
    return _mean_and_deviation(scaled)


@vector_kernel
def _mean_and_deviation(values: Floats) -> tuple[float, float]:
    total = squares = 0.0
    for member in range(len(values)):
        total += values[member]
    mean = total / len(values)
    for member in range(len(values)):
        squares += (values[member] - mean) ** 2
    return mean, math.sqrt(squares / len(values))
