"""TSPLIB's tours, against their known optima and beside LKH."""

import time
from typing import Any

import elkai
import numpy as np

from benchmarks.bench import Bench, Section, Table
from benchmarks.optima import COLUMNS, attempt, best_known_values, mean_row
from genepool.data.readers.tsplib import read_tsplib
from genepool.engine.core.distances import Metric
from tests.support.sequencing import tour

MOST_SMALL = 1200

METHOD = f"""
Default settings through the service on one core, until the optimum or the limit. The time runs from
submission to result. Beside it is one run of LKH (`elkai`) on the distance matrix, up to
{MOST_SMALL:,} cities. LKH is not told the optimum, so its time is not the time to reach it. The
instances are from TSPLIB (Gerhard Reinelt, 1991). They were used, with other seeds, to check the
search and to fit the estimate of running time that sizes its population.
"""


def run_lkh(metric: Metric, optimum: int) -> list[Any]:
    cities = len(metric)
    pairs = np.indices((cities, cities), np.uint16).reshape(2, -1).T.copy()
    matrix = metric.tour_lengths(pairs, closed=False).reshape(cities, cities).astype(int)
    np.fill_diagonal(matrix, 0)
    problem = elkai.DistanceMatrix(matrix.tolist())
    started = time.perf_counter()
    route = problem.solve_tsp(runs=1)
    seconds = time.perf_counter() - started
    return [f"{sum(metric.legs(route)) / optimum - 1:.3%}", f"{seconds:.2f}"]


def measure(bench: Bench) -> Section:
    bench.api.run({"fitness": tour(100)})  # compiles
    rows, small = [], []
    for name, optimum in best_known_values(bench, "tsplib").items():
        [file] = (bench.data / "tsplib").glob(f"{name}.*tsp")
        metric = read_tsplib(file.read_bytes()).metric()
        fitness = {"type": "tsp", "dataset": bench.api.upload(file.read_bytes(), "tsplib")}
        is_small = len(metric) <= MOST_SMALL
        result = attempt(bench, file.name, fitness, optimum, limit=20 if is_small else 120, runs=1)
        rows.append(result.row() + (run_lkh(metric, optimum) if is_small else ["", ""]))
        if is_small and file.suffix == ".tsp":
            small.append(result)
    rows.append([*mean_row(f"Symmetric, up to {MOST_SMALL:,} cities", small), "", ""])
    return Section(
        "Tours", METHOD.strip(), [Table([*COLUMNS, "LKH's gap", "LKH's time (s)"], rows)]
    )
