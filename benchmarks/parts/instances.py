"""A random instance of each built-in problem, at any size."""

from typing import Any

import numpy as np

from genepool.engine.core.parts import members
from genepool.problems.fitness import Problem
from tests.support import sequencing

Definition = dict[str, Any]


def decay(rows: int) -> dict[str, np.ndarray]:
    times = np.linspace(0, 9, rows)
    noise = np.random.default_rng(rows).normal(0, 0.05, rows)
    return {"t": times, "y": 4.2 * np.exp(-0.6 * times) + 0.8 + noise}


def regression(rows: int) -> dict[str, np.ndarray]:
    """Return 40 columns, of which every eighth has a bearing on `y`."""
    *columns, noise = np.random.default_rng(rows).normal(size=(41, rows))
    return {f"x{i}": each for i, each in enumerate(columns)} | {"y": sum(columns[::8]) + noise}


CURVE_FIT = {
    "type": "curve_fit",
    "model": "a * exp(-k * t) + c",
    "response": "y",
    "parameters": {name: {"low": 0, "high": 10} for name in "akc"},
}
FEATURE_SELECTION = {"type": "feature_selection", "response": "y", "features": "x*"}
TABLES = {"curve_fit": (CURVE_FIT, decay), "feature_selection": (FEATURE_SELECTION, regression)}


def _knapsack(size: int) -> Definition:
    values, weights = np.random.default_rng(size).integers(1, 1000, (2, size)).tolist()
    return {"type": "knapsack", "values": values, "weights": weights, "capacity": sum(weights) // 2}


_WITH_DATA = {
    "flow_shop": sequencing.flow_shop,
    "knapsack": _knapsack,
    "qap": sequencing.qap,
    "schedule": sequencing.schedule,
    "tsp": sequencing.tour,
}


def instance(name: str, size: int) -> Definition | None:
    """Return a job with this many variables or rows, or None if it needs data of a new kind."""
    if name in TABLES:
        fitness, table = TABLES[name]
        return {"fitness": fitness | {"columns": {k: v.tolist() for k, v in table(size).items()}}}
    if name in _WITH_DATA:
        return {"fitness": _WITH_DATA[name](size)}
    if name == "expression":
        return {
            "goal": "minimize",
            "encoding": {"type": "real", "length": size, "low": -3, "high": 3},
            "fitness": {"type": name, "formula": "sum(x^2 + abs(x))"},
        }
    for field in {"dimensions", "length"} & members(Problem)[name].model_fields.keys():
        return {"fitness": {"type": name, field: size}}
    return None
