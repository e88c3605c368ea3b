"""Black-box permutations, beside pymoo's genetic algorithm with twice the evaluations."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import PermutationRandomSampling
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem

from benchmarks.bench import Bench, Section, Table
from genepool import optimize
from tests.support import sequencing

ITEMS, EVALUATIONS = 30, 5000

Cost = Callable[[Any], float]

PROBLEMS: dict[str, Callable[[int, int], Any]] = {
    "Tour": sequencing.tour,
    "Asymmetric open path": sequencing.one_way_path,
    "Quadratic assignment": sequencing.qap,
    "Flow shop": sequencing.flow_shop,
    "Tardiness with set-ups": lambda *args: sequencing.schedule(*args) | {"precedences": []},
}

METHOD = f"""
Random problems of {ITEMS} items, hidden behind a black box. Genepool's engine runs `auto` with
`external` fitness at the default concurrency. pymoo runs its GA with order crossover, inversion and
no duplicates. Each figure is the mean of the least cost found, so lower is better. The search was
developed on other instances of similar kinds.
"""


def black_box(fitness: Any) -> Cost:
    instance = sequencing.instance_of(fitness)
    return lambda x: float(instance.evaluate(np.array([x], np.uint16))[0])


def run_genepool(cost: Cost, seed: int) -> float:
    definition = {
        "seed": seed,
        "goal": "minimize",
        "encoding": {"type": "permutation", "items": ITEMS},
        "fitness": {"type": "external"},
        "stop": {"evaluations": EVALUATIONS},
    }
    return optimize(definition, cost).best.fitness


def run_pymoo(cost: Cost, seed: int) -> float:
    problem = FunctionalProblem(ITEMS, cost, xl=0, xu=ITEMS - 1, vtype=int)
    algorithm = GA(
        sampling=PermutationRandomSampling(),
        crossover=OrderCrossover(),
        mutation=InversionMutation(),
    )
    return float(minimize(problem, algorithm, ("n_eval", 2 * EVALUATIONS), seed=seed).F[0])


def measure(bench: Bench) -> Section:
    seeds = range(801, 821 if bench.thorough else 804)
    rows: list[list[str | int | float]] = []
    for name, problem in PROBLEMS.items():
        costs = {seed: black_box(problem(ITEMS, seed)) for seed in seeds}
        ours = np.array([run_genepool(cost, seed) for seed, cost in costs.items()])
        theirs = np.array([run_pymoo(cost, seed) for seed, cost in costs.items()])
        wins = f"{np.count_nonzero(ours <= theirs)} of {len(seeds)}"
        rows.append([name, float(ours.mean()), float(theirs.mean()), wins])
    budgets = [f"Genepool at {EVALUATIONS:,}", f"pymoo at {2 * EVALUATIONS:,}"]
    columns = ["Problem", *budgets, "Genepool as good or better"]
    return Section("Black-box permutations", METHOD.strip(), [Table(columns, rows)])
