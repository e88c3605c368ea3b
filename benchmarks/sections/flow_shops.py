"""Taillard's flow shops, against their best known makespans."""

from benchmarks.bench import Bench, Section, Table
from benchmarks.optima import COLUMNS, attempt, best_known_values, mean_row
from tests.support.sequencing import flow_shop, taillard

METHOD = """
Default settings through the service on one core, until the best known makespan or the limit. The
time runs from submission to result. The instances are from Eric Taillard, "Benchmarks for basic
scheduling problems" (1993). The search was developed on these and on generated ones, with other
seeds.
"""


def measure(bench: Bench) -> Section:
    bench.api.run({"fitness": flow_shop(10)})  # compiles
    results = []
    for name, makespan in best_known_values(bench, "flowshop").items():
        fitness = taillard(name, bench.data)
        label = f"{name} ({len(fitness['times'])} jobs, {len(fitness['times'][0])} machines)"
        results.append(attempt(bench, label, fitness, makespan, limit=10, runs=1))
    rows = [*(each.row() for each in results), mean_row("All", results)]
    return Section("Flow shops", METHOD.strip(), [Table(COLUMNS, rows)])
