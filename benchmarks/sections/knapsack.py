"""Pisinger's knapsacks, against their known optima."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import Bench, Section, Table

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


def solve(bench: Bench, instance: dict[str, Any], optimum: int, seed: int) -> tuple[float, float]:
    started = time.perf_counter()
    stop = {"target": optimum, "seconds": SECONDS}
    packed = bench.api.run({"fitness": instance, "seed": seed, "stop": stop}).result()["best"]["x"]
    seconds = time.perf_counter() - started
    assert sum(instance["weights"][item] for item in packed) <= instance["capacity"]
    return 100 * (1 - sum(instance["values"][item] for item in packed) / optimum), seconds


def measure(bench: Bench) -> Section:
    folder, seeds = bench.data / "knapsack", range(701, 721 if bench.thorough else 704)
    warm_up = {"type": "knapsack", "values": [1, 2], "weights": [1, 2], "capacity": 2}
    bench.api.run({"fitness": warm_up})
    rows: list[list[str | int | float]] = []
    for name, optimum in json.loads((folder / "optima.json").read_text()).items():
        instance = read_instance(folder / name)
        gaps, seconds = np.array([solve(bench, instance, optimum, seed) for seed in seeds]).T
        optimal = f"{np.count_nonzero(gaps == 0)} of {len(seeds)}"
        rows.append([name, optimum, optimal, f"{gaps.max():.3f}%", f"{seconds.max():.2f}"])
    columns = ["Instance", "Optimum", "Optimal runs", "Worst gap", "Longest run (s)"]
    return Section("Knapsacks", METHOD.strip(), [Table(columns, rows)])
