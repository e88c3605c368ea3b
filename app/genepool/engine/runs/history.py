"""A row of statistics for every generation, gathered in blocks."""

import math
from typing import Any

import numpy as np

from genepool.engine.arrays import Floats, Scores
from genepool.engine.core.population import COST, VIOLATION, exact_scale
from genepool.engine.core.top_k import LARGEST, cost_range
from genepool.engine.jit.kernel import lean_kernel, vector_kernel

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
EVALUATIONS, SECONDS = COLUMNS.index("evaluations"), COLUMNS.index("seconds")
HYPERVOLUME = len(COLUMNS)
"""The column after them, with several objectives."""
BLOCK_ROWS = 4096


class History:
    """The rows since the last `take`. A missing value is NaN."""

    def __init__(self, extra_columns: list[str]) -> None:
        self.columns = [*COLUMNS, *extra_columns]
        self.block = np.empty((BLOCK_ROWS, len(self.columns)))
        self.filled = 0
        self._full: list[Floats] = []

    def __len__(self) -> int:
        return len(self._full) * BLOCK_ROWS + self.filled

    def make_room(self) -> int:
        """Return how many rows can be written from `filled` on, which is at least one."""
        if self.filled == BLOCK_ROWS:
            self._full.append(self.block.copy())
            self.filled = 0
        return BLOCK_ROWS - self.filled

    def take(self) -> list[Floats]:
        blocks = [*self._full, self.block[: self.filled].copy()] if self.filled else self._full
        self._full, self.filled = [], 0
        return blocks


def as_records(columns: list[str], rows: Floats) -> list[dict[str, Any]]:
    """Return rows as the user sees them, with whole counts and with None for a missing value."""
    cells = rows.astype(object)
    cells[~np.isfinite(rows)] = None
    cells[:, :SECONDS] = rows[:, :SECONDS].astype(np.int64)
    return [dict(zip(columns, row, strict=True)) for row in cells.tolist()]


@lean_kernel
def write_row(
    block: Floats,
    sign: float,
    row: int,
    generation: int,
    evaluations: int,
    seconds: float,
    scores: Scores,
    record: Scores,
    diversity: float,
) -> None:
    """Describe the feasible members, or if there are none, all that have a score."""
    out = block[row]
    out[0], out[1], out[2], out[8] = generation, evaluations, seconds, diversity
    out[3] = out[4] = out[5] = out[6] = out[7] = math.nan
    if len(scores) > COST + 1:
        return
    if record[COST, 0] < math.inf:
        out[7] = sign * record[COST, 0] + 0.0
    violations, costs = scores[VIOLATION], scores[COST]
    feasible = scored = 0
    for member in range(len(costs)):
        feasible += violations[member] == 0.0
        scored += violations[member] < math.inf
    count, tolerated = (feasible, 0.0) if feasible else (scored, LARGEST)
    if count:
        best, worst = cost_range(costs, violations, tolerated)
        scale = exact_scale(best, worst)  # keeps squares finite
        mean, deviation = _moments(costs, violations, tolerated, float(count), scale)
        out[3], out[5] = sign * best + 0.0, sign * worst + 0.0
        out[4] = sign * min(max(mean / scale, best), worst) + 0.0
        out[6] = deviation / scale if best < worst else 0.0


@vector_kernel
def _moments(
    costs: Floats, violations: Floats, tolerated: float, count: float, scale: float
) -> tuple[float, float]:
    total = squares = 0.0
    for member in range(len(costs)):
        scaled = costs[member] * scale
        total += scaled if violations[member] <= tolerated else 0.0
    mean = total / count
    for member in range(len(costs)):
        offset = costs[member] * scale - mean
        squares += offset * offset if violations[member] <= tolerated else 0.0
    return mean, math.sqrt(squares / count)
