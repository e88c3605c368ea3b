"""Pisinger's knapsacks, against their known optima."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import Bench, Section, Table
from benchmarks.optima import COLUMNS, attempt, best_known_values

SECONDS = 5

METHOD = f"""
Default settings through the service on one core, until the known optimum or {SECONDS} s. The time
runs from submission to result. The instances are from David Pisinger, "Where are the hard knapsack
problems?" (2005): in a name, 1 is uncorrelated, 2 weakly and 3 strongly correlated, and the item
count follows. The search was developed on generated instances of such kinds, not on these.
"""


def read_instance(path: Path) -> dict[str, Any]:
    items, capacity = np.loadtxt(path, int, max_rows=1).tolist()
    values, weights = np.loadtxt(path, int, skiprows=1, max_rows=items).T.tolist()
    return {"type": "knapsack", "values": values, "weights": weights, "capacity": capacity}


def measure(bench: Bench) -> Section:
    warm_up = {"type": "knapsack", "values": [1, 2], "weights": [1, 2], "capacity": 2}
    bench.api.run({"fitness": warm_up})
    rows = [
        attempt(bench, name, read_instance(bench.data / "knapsack" / name), best, SECONDS, 3).row()
        for name, best in best_known_values(bench, "knapsack").items()
    ]
    return Section("Knapsacks", METHOD.strip(), [Table(COLUMNS, rows)])
