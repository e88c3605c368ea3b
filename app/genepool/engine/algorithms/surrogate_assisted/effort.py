"""How much work goes into a candidate. It is counted in steps, so that runs are repeatable."""

import math
from typing import NamedTuple

from genepool.engine.core.task import Task

_FULL_EFFORT = 250
"""Up to this budget. Beyond it, the work on a candidate falls as the budget grows."""
_UNKNOWN_BUDGET = 1000
_CALL = 16
"""How many models of 100 rows and a few variables can be fitted and searched in about 50 ms."""
_GENERATIONS, _FIT_STEPS = 10, 4


class Effort(NamedTuple):
    rows: int
    """The most results that a model is fitted to."""
    fit_steps: int
    """How far each result moves the hyperparameters."""
    offspring: int
    """The size of the first generation on the models."""
    generations: int
    """How many follow it."""
    searches: int
    """The most evolutions for one batch. A larger batch takes several candidates from each."""
    searches_per_call: int

    @classmethod
    def of(cls, task: Task, models: int, known: int) -> "Effort":
        share = min(_FULL_EFFORT / (task.stop.evaluations or _UNKNOWN_BUDGET), 1)
        width = models * (1 + task.genome.length / 20)
        rows = int(max(min(80 + 120 * share, 100 * math.sqrt(_CALL / width)), 60))
        load = width * (max(min(known, rows), 70) / 100) ** 2 * max(share, 0.25)
        affordable = min(_CALL / load, 1) * share
        return cls(
            rows=rows,
            fit_steps=math.ceil(_FIT_STEPS * affordable),
            offspring=int(120 + 120 * share),
            generations=int(_GENERATIONS * affordable),
            searches=int(2 + 14 * share),
            searches_per_call=max(int(_CALL / load), 1),
        )
