"""What pymoo offers in place of each part."""

from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA, comp_by_cv_and_fitness
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover import erx, ox, pntx, sbx, ux
from pymoo.operators.mutation import bitflip, gauss, inversion, pm
from pymoo.operators.selection import rnd, tournament
from pymoo.problems import get_problem
from pymoo.problems.single.flowshop_scheduling import FlowshopScheduling
from pymoo.problems.single.knapsack import Knapsack
from pymoo.problems.single.traveling_salesman import TravelingSalesman

from benchmarks.parts.timing import SECONDS, peer_rows
from genepool.engine.algorithms.multiobjective.niching import directions
from genepool.engine.arrays import Genes
from genepool.engine.core.task import Task
from genepool.engine.jit.loci import pack_bits
from genepool.engine.jit.rng import new_rng
from genepool.engine.runs.run import Run

_OPERATORS: dict[str, Callable[[Any], Any]] = {
    "random": lambda _: rnd.RandomSelection(),
    "tournament": lambda part: tournament.TournamentSelection(comp_by_cv_and_fitness, part.size),
    "edge": lambda part: erx.ERX(prob=part.probability),
    "n_point": lambda part: pntx.PointCrossover(part.points, prob=part.probability),
    "one_point": lambda part: pntx.SinglePointCrossover(prob=part.probability),
    "order": lambda part: ox.OrderCrossover(prob=part.probability),
    "sbx": lambda part: sbx.SBX(part.rate, part.eta, prob=part.probability),
    "two_point": lambda part: pntx.TwoPointCrossover(prob=part.probability),
    "uniform": lambda part: ux.UniformCrossover(prob=part.probability),
    "bit_flip": lambda part: bitflip.BitflipMutation(prob=part.probability, prob_var=part.rate),
    "gaussian": lambda part: gauss.GM(part.sigma, prob=part.probability, prob_var=part.rate),
    "inversion": lambda part: inversion.InversionMutation(part.probability),
    "polynomial": lambda part: pm.PM(prob=part.probability, eta=part.eta, prob_var=part.rate),
}
_WITH_DATA: dict[str, Callable[[Any], Problem]] = {
    "flow_shop": lambda job: FlowshopScheduling(np.transpose(job["times"])),
    "knapsack": lambda job: Knapsack(
        len(job["values"]), np.array(job["weights"]), np.array(job["values"]), job["capacity"]
    ),
    "tsp": lambda job: TravelingSalesman(np.array(job["coordinates"])),
}
_NAMESAKES = ("ackley", "dtlz", "griewank", "rastrigin", "rosenbrock", "schwefel", "sphere", "zdt")
_GENETIC = ("generational", "simple", "steady_state", "davis")


def evaluator(fitness: dict[str, Any], rows: Genes) -> Callable[[], Any] | None:
    """Return a call that scores these rows, if it has the problem."""
    if fitness["type"] in _WITH_DATA:
        return partial(_WITH_DATA[fitness["type"]](fitness).evaluate, rows)
    if fitness["type"].startswith(_NAMESAKES):
        return partial(get_problem(fitness["type"], n_var=rows.shape[1]).evaluate, rows)
    return None


def seconds_per_child(fitness: dict[str, Any], run: Run) -> float | None:
    """Time the start of its equal of a run, if it has one, up to a bred generation or more."""
    algorithm = _algorithm(run.algorithm, run.task)
    if algorithm is None:
        return None
    algorithm.setup(_Borrowed(run.task), termination=NoTermination(), seed=1)
    started, steps = process_time(), 0
    while steps < 2 or (process_time() - started < SECONDS / 2 and algorithm.has_next()):
        algorithm.next()
        steps += 1
    return (process_time() - started) / algorithm.evaluator.n_eval


class _Borrowed(Problem):
    """Genepool's compiled fitness, which is quicker than pymoo's own."""

    def __init__(self, task: Task) -> None:
        genome, self.task = task.genome, task
        low, high = getattr(genome, "low", 0), getattr(genome, "high", genome.length - 1)
        super().__init__(n_var=genome.length, n_obj=task.objectives, xl=low, xu=high)

    def _evaluate(self, x: Genes, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        genome = self.task.genome
        genes = pack_bits(x) if genome.kind == "bits" else x.astype(genome.empty().dtype, "C")
        out["F"] = self.task.instance.evaluate(genes) * self.task.signs


def _algorithm(ours: Any, task: Task) -> Any:
    initial = peer_rows(task, task.encoding.sample(ours.population_size, new_rng(1)))
    if ours.type == "cma_es":
        is_diagonal = ours.covariance == "diagonal"
        return CMAES(initial[0], ours.sigma, popsize=ours.samples, CMA_diagonal=is_diagonal)
    settings: dict[str, Any] = {"pop_size": len(initial), "sampling": initial}
    if ours.type == "differential_evolution":
        return DE(**settings)
    if ours.type not in (*_GENETIC, "nsga2", "nsga3"):
        return None
    parts = {"selection": ours.selection, "crossover": ours.crossover, "mutation": ours.mutation[0]}
    if any(part.type not in _OPERATORS for part in parts.values()):
        return None
    settings |= {name: _OPERATORS[part.type](part) for name, part in parts.items()}
    settings["eliminate_duplicates"] = False
    if ours.type in _GENETIC:
        batch = getattr(ours, "children", None)
        return GA(n_offsprings=batch, **settings) if ours.removal.type == "worst" else None
    del settings["selection"]
    if ours.type == "nsga3":
        return NSGA3(directions(task.objectives, len(initial)), **settings)
    if ours.pruning == "hypervolume":
        return SMSEMOA(n_offsprings=ours.batch, **settings)
    return NSGA2(**settings)
