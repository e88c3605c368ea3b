"""QAPLIB's assignment problems, against their known optima."""

from benchmarks.bench import Bench, Section, Table
from benchmarks.optima import COLUMNS, attempt, best_known_values, mean_row
from tests.support.sequencing import qap, qaplib

METHOD = """
Default settings through the service on one core, until the optimum or the limit. The time runs from
submission to result. The instances are from QAPLIB (Burkard, Karisch and Rendl, 1997). No setting
was tuned on them.
"""


def measure(bench: Bench) -> Section:
    bench.api.run({"fitness": qap(10)})  # compiles
    results = [
        attempt(bench, name, qaplib(name, bench.data), cost, limit=10, runs=3)
        for name, cost in best_known_values(bench, "qaplib").items()
    ]
    rows = [*(each.row() for each in results), mean_row("All", results)]
    return Section("Quadratic assignment", METHOD.strip(), [Table(COLUMNS, rows)])
