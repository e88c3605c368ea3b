"""How each removal rule trades diversity for progress."""

import json

import numpy as np

from benchmarks.bench import DOCS, Bench, Section, Table
from genepool import optimize
from genepool.engine.core.operators import Removal
from genepool.engine.core.parts import members

GENERATIONS = [0, 10, 30, 60]

METHOD = """
`examples/removal.json` runs `steady_state` on 200 bits of OneMax. This is its history under each
rule, from the engine alone, as the mean of 20 seeds.
"""


def measure(bench: Bench) -> Section:
    job = json.loads((DOCS.parent / "examples" / "removal.json").read_text())
    rows: list[list[str | int | float]] = []
    for rule in members(Removal):
        job["algorithm"]["removal"] = {"type": rule}
        runs = [optimize(job | {"seed": seed}) for seed in range(1, 21)]
        rows.append([f"`{rule}`"])
        for column, digits in ("diversity", 2), ("best", 0):
            values = [[getattr(run.history[g], column) for g in GENERATIONS] for run in runs]
            means = np.mean(values, axis=0)
            rows[-1].append(", ".join(f"{mean:.{digits}f}" for mean in means))
    columns = ["`removal`", "`diversity` in generations 0, 10, 30 and 60", "`best` in the same"]
    return Section("Removal rules", METHOD, [Table(columns, rows)])
