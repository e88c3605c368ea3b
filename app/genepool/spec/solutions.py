"""Combines the best candidates of a job's runs."""

from typing import Any

import moocore
import numpy as np

Solution = dict[str, Any]


def violation(solution: Solution) -> float:
    return float(sum(max(value or 0.0, 0.0) for value in solution["constraints"]))


def standing(goal: str, fitness: float | None, excess: float) -> tuple[float, float]:
    """Return a key that sorts the best first."""
    return excess, np.inf if fitness is None else -fitness if goal == "maximize" else fitness


def best_of(goal: str | list[str], solutions: list[Solution]) -> list[Solution]:
    """Return the best solution, or the front for several objectives. Earlier ones win ties."""
    if isinstance(goal, str):
        return sorted(solutions, key=lambda s: standing(goal, s["fitness"], violation(s)))[:1]
    feasible = [solution for solution in solutions if solution["feasible"]]
    if not feasible:
        return sorted(solutions, key=violation)[:1]
    kept = moocore.is_nondominated(
        np.array([solution["fitness"] for solution in feasible]),
        maximise=[direction == "maximize" for direction in goal],
    )
    return [solution for solution, keep in zip(feasible, kept, strict=True) if keep]
