"""The hypervolume of `auto`'s fronts, beside pymoo's NSGA-II and NSGA-III."""

from typing import Any, NamedTuple

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from benchmarks.bench import Bench, Section, Table
from genepool.engine.algorithms.multiobjective.niching import directions

MEMBERS = 100

METHOD = f"""
Each job runs through the service with `auto`. pymoo has its default operators, {MEMBERS} members,
and for NSGA-III the finest Das-Dennis directions that fit. Every front has at most {MEMBERS}
members, and is scored on pymoo's own definition of the problem. A figure is the mean hypervolume,
from moocore, as a share of the box between the true front's best costs and a point a tenth beyond
its worst. Higher is better. BNH, TNK and OSY have constraints. Genepool's defaults were chosen on
these problems, with other seeds.
"""


class Case(NamedTuple):
    name: str
    job: dict[str, Any]
    problem: Any
    best: list[float]
    worst: list[float]
    evaluations: int


def zdt(name: str, best: list[float], worst: list[float]) -> Case:
    return Case(name.upper(), {"fitness": {"type": name}}, get_problem(name), best, worst, 20_000)


def dtlz(name: str, objectives: int, evaluations: int) -> Case:
    spare, worst = (4, 0.5) if name == "dtlz1" else (9, 1.0)
    problem = get_problem(name, n_var=objectives + spare, n_obj=objectives)
    job = {"fitness": {"type": name, "objectives": objectives}}
    title = f"{name.upper()}, {objectives} objectives"
    return Case(title, job, problem, [0.0] * objectives, [worst] * objectives, evaluations)


def constrained(
    name: str, formulas: list[str], constraints: list[str], best: list[float], worst: list[float]
) -> Case:
    problem = get_problem(name)
    job = {
        "goal": ["minimize"] * 2,
        "encoding": {"type": "real", "low": problem.xl.tolist(), "high": problem.xu.tolist()},
        "fitness": {"type": "expression", "formula": formulas},
        "constraints": constraints,
    }
    return Case(name.upper(), job, problem, best, worst, 10_000)


def cases() -> list[Case]:
    bnh = ["(x[0] - 5)^2 + x[1]^2 <= 25", "(x[0] - 8)^2 + (x[1] + 3)^2 >= 7.7"]
    tnk = ["sum(x^2) >= 1 + 0.1 * cos(16 * atan2(x[0], x[1]))", "sum((x - 0.5)^2) <= 0.5"]
    osy = ["x[0] + x[1] >= 2", "x[0] + x[1] <= 6", "x[1] - x[0] <= 2", "x[0] - 3 * x[1] <= 2"]
    osy += ["(x[2] - 3)^2 + x[3] <= 4", "(x[4] - 3)^2 + x[5] >= 4"]
    osy_first = "-(25 * (x[0] - 2)^2 + (x[1] - 2)^2 + (x[2] - 1)^2 + (x[3] - 4)^2 + (x[4] - 1)^2)"
    return [
        *(zdt(name, [0, 0], [1, 1]) for name in ("zdt1", "zdt2", "zdt4")),
        zdt("zdt3", [0, -0.773], [0.852, 1]),
        zdt("zdt6", [0.281, 0], [1, 0.921]),
        dtlz("dtlz1", 3, 30_000),
        *(dtlz("dtlz2", objectives, 15_000) for objectives in (3, 5, 8)),
        constrained("bnh", ["4 * sum(x^2)", "sum((x - 5)^2)"], bnh, [0, 4], [136, 50]),
        constrained("tnk", ["x[0]", "x[1]"], tnk, [0.04, 0.04], [1.04, 1.04]),
        constrained("osy", [osy_first, "sum(x^2)"], osy, [-274, 4], [-42, 76]),
    ]


def covered(case: Case, candidates: Any) -> float:
    costs, excess = case.problem.evaluate(np.array(candidates), return_values_of=["F", "G"])
    assert len(costs) <= MEMBERS and (excess < 1e-9).all()
    shares = (costs - case.best) / (1.1 * np.subtract(case.worst, case.best))
    measure = moocore.hypervolume if len(case.best) < 7 else moocore.hv_approx
    return float(measure(shares, ref=1.0))


def compare(bench: Bench, case: Case, seed: int) -> list[float]:
    job = bench.api.run(case.job | {"seed": seed, "stop": {"evaluations": case.evaluations}})
    fronts = [[member["x"] for member in job.result()["front"]]]
    for peer in NSGA2(MEMBERS), NSGA3(directions(len(case.best), MEMBERS), MEMBERS):
        members = minimize(case.problem, peer, ("n_eval", case.evaluations), seed=seed).pop
        fronts.append(members.get("X")[members.get("feas")])
    return [covered(case, front) for front in fronts]


def measure(bench: Bench) -> Section:
    seeds = range(101, 132 if bench.thorough else 112)
    rows: list[list[str | int | float]] = []
    for case in cases():
        means = np.mean([compare(bench, case, seed) for seed in seeds], axis=0)
        rows.append([case.name, case.evaluations, *means.tolist()])
    columns = ["Problem", "Evaluations", "Genepool", "pymoo NSGA-II", "pymoo NSGA-III"]
    return Section("Several objectives", f"{METHOD}Seeds: {len(seeds)}.", [Table(columns, rows)])
