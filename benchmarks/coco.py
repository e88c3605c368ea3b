"""COCO's measure of a search: the share of 51 targets that its best value has reached."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

TARGETS = np.logspace(2, -8, 51)

Function = Callable[[Any], float]


class FinishedError(Exception):
    """Stops a solver that has reached the last target or spent the budget."""


def shares(
    solve: Callable[[Function], object], function: Function, optimum: float, budget: int
) -> np.ndarray:
    """Run a solver, and return the share of targets reached after each evaluation."""
    gaps: list[float] = []

    def recorded(x: Any) -> float:
        value = float(function(np.array(x, float)))
        gaps.append(value - optimum)
        if gaps[-1] <= TARGETS[-1] or len(gaps) == budget:
            raise FinishedError
        return value

    with suppress(FinishedError):
        solve(recorded)
    best = np.minimum.accumulate(np.pad(gaps, (0, budget - len(gaps)), "edge"))
    return (best[:, None] <= TARGETS).mean(axis=1)


def black_box_job(
    encoding: Any, budget: int, seed: int, concurrency: int, algorithm: str = "auto"
) -> Any:
    return {
        "seed": seed,
        "goal": "minimize",
        "encoding": encoding,
        "fitness": {"type": "external", "concurrency": concurrency},
        "algorithm": {"type": algorithm},
        "stop": {"evaluations": budget},
    }
