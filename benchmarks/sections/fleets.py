"""Vehicle routing, beside PyVRP with twice the time."""

import re
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil
import pyvrp

from benchmarks.bench import Bench, Section, Table
from tests.support.fleets import fleet

SECONDS, SMALLEST, LARGE = 10, 110, 5000

# Each folder's kind, PyVRP's rounding, and a solution file's cost in Genepool's and PyVRP's units.
FOLDERS = {
    "cvrp": ("Capacities", "round", 1, 1),
    "vrptw": ("Time windows", "dimacs", 1, 10),
    "mdvrptw": ("Several depots", "exact", 0.001, 1),
    "hfvrp": ("Mixed fleets", "exact", 100, 100_000),
    "mtvrptwr": ("Reloading", "dimacs", 0.1, 1),
    "pcvrptw": ("Prizes", "dimacs", 0.1, 1),
}

METHOD = f"""
The gap to the best known cost, with default settings on one core: Genepool through the service for
{SECONDS} s, and PyVRP {version("pyvrp")} for {2 * SECONDS} s. Each instance of at least
{SMALLEST} nodes in the `routing` folder is run with one seed, or five with `--thorough`. One run's
gap can vary by half a percentage point. The instances are from Uchoa et al. (2017), Gehring and
Homberger (1999), Vidal et al. (2013), Pessoa et al. (2018) and Yang (2023), in the PyVRP authors'
conversions. The search was developed on most of these, with other seeds.

The large fleets are random points. Their time runs from submission to the result of a job that
ends with its first plan, and their memory is that of the service's largest process.
"""


def run_genepool(bench: Bench, file: Path, seed: int) -> float:
    fitness = {"type": "vehicle_routing", "dataset": bench.api.upload(file.read_bytes(), "vrplib")}
    job = bench.api.run({"fitness": fitness, "seed": seed, "stop": {"seconds": SECONDS}})
    best = job.result()["best"]
    return best["fitness"] if best["feasible"] else np.inf


def run_pyvrp(file: Path, rounding: str, seed: int) -> float:
    stop = pyvrp.stop.MaxRuntime(2 * SECONDS)
    return pyvrp.solve(pyvrp.read(file, rounding), stop, seed, collect_stats=False).cost()


def large_row(bench: Bench, label: str, features: list[str]) -> list[str | int | float]:
    job = {"fitness": fleet(LARGE, 801, features), "stop": {"generations": 0}}
    started = time.perf_counter()
    result = bench.api.run(job).result()
    seconds = time.perf_counter() - started
    memory = max(each.memory_info().rss for each in psutil.Process().children(recursive=True))
    return [label, result["report"]["served"], f"{seconds:.1f}", memory // 10**6]


def measure(bench: Bench) -> Section:
    bench.api.run({"fitness": fleet(10)}).result()  # compiles
    large = [
        large_row(bench, "Capacities", ["capacity"]),
        large_row(bench, "Two measures, with pickups", ["measures", "pickups"]),
    ]
    seeds = range(801, 806 if bench.thorough else 802)
    rows: list[list[str | int | float]] = []
    for folder, (kind, rounding, our_unit, their_unit) in FOLDERS.items():
        gaps = []
        for file in sorted((bench.data / "routing" / folder).glob("*.vrp")):
            nodes = int(re.findall(r"DIMENSION\W+(\d+)", file.read_text())[0])
            if nodes < SMALLEST:
                continue
            known = float(re.findall(r"Cost:? ([\d.]+)", file.with_suffix(".sol").read_text())[0])
            ours = np.mean([run_genepool(bench, file, seed) for seed in seeds]) / our_unit
            theirs = np.mean([run_pyvrp(file, rounding, seed) for seed in seeds]) / their_unit
            gaps.append([ours / known - 1, theirs / known - 1])
            rows.append([kind, file.stem, nodes, *(f"{gap:.2%}" for gap in gaps[-1])])
        if len(gaps) > 1:
            rows.append([kind, "Mean", "", *(f"{gap:.2%}" for gap in np.mean(gaps, axis=0))])
    solvers = [f"Genepool in {SECONDS} s", f"PyVRP in {2 * SECONDS} s"]
    tables = [
        Table(["Kind", "Instance", "Nodes", *solvers], rows),
        Table([f"{LARGE:,} stops", "Served", "Time (s)", "Memory (MB)"], large),
    ]
    return Section("Fleets", METHOD.strip(), tables)
