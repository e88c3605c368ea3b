"""A deceptive trap behind a black box, with its blocks scattered along the string."""

import numpy as np

from benchmarks.bench import Bench, Section, Table
from genepool import optimize

BUDGET = 200_000

METHOD = f"""
A block of all ones scores its size, and any other block one less than its zeros, so single flips
lead away from the optimum. Each seed scatters the blocks anew and inverts a random half of the
bits. Genepool's engine runs `auto` with `external` fitness at the default concurrency, until the
optimum or {BUDGET:,} evaluations. The plain genetic algorithm gets one run of a tenth of that.
"""


def run(length: int, size: int, seed: int, algorithm: str, budget: int) -> tuple[float, int]:
    """Return the best fitness and the evaluations spent."""
    chance = np.random.default_rng(seed)
    blocks = chance.permutation(length).reshape(-1, size)
    optimum, scores = chance.integers(2, size=length), np.append(np.arange(size)[::-1], size)
    definition = {
        "seed": seed,
        "goal": "maximize",
        "encoding": {"type": "binary", "length": length},
        "fitness": {"type": "external"},
        "algorithm": {"type": algorithm},
        "stop": {"evaluations": budget, "target": length},
    }
    done = optimize(definition, lambda x: int(scores[(x == optimum)[blocks].sum(axis=1)].sum()))
    return done.best.fitness, done.evaluations


def measure(bench: Bench) -> Section:
    seeds = range(101, 131 if bench.thorough else 106)
    rows: list[list[str | int | float]] = []
    for length, size in (100, 5), (200, 4), (60, 6):
        fitness, spent = np.transpose([run(length, size, seed, "auto", BUDGET) for seed in seeds])
        plain, _ = run(length, size, seeds[0], "generational", BUDGET // 10)
        solved = f"{(fitness == length).sum()} of {len(seeds)}"
        rows.append([length, size, solved, int(np.median(spent)), int(spent.max()), int(plain)])
    columns = ["Bits", "Block", "Solved", "Median evaluations", "Most", "Fitness of `generational`"]
    return Section("A scattered trap", METHOD, [Table(columns, rows)])
