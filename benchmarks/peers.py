"""The engine-speed workloads in other libraries, with the nearest operators that each offers."""

import time
from typing import Any

import genoxide as gx
import numpy as np
import pygmo as pg
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA, FitnessSurvival
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.sampling.rnd import BinaryRandomSampling, PermutationRandomSampling
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from benchmarks.workloads import Timing, Workload


def genoxide(workload: Workload, generations: int, seed: int) -> Timing:
    size, rate = workload.size, 1 / workload.size
    settings: dict[str, Any] = {"population_size": workload.population, "seed": seed}
    if workload.problem == "tsp":
        fitness, genome = workload.tour_lengths, gx.Permutation(size)
        settings |= {"crossover": gx.OrderCrossover(), "mutation": gx.InversionMutation()}
    elif workload.problem == "onemax":
        fitness, genome = gx.problems.binary.OneMax(size), gx.Binary(size)
        settings |= {"crossover": gx.PointCrossover(2), "mutation": gx.BitFlip(rate=rate)}
    else:
        fitness = (gx.problems.Zdt1 if workload.problem == "zdt1" else gx.problems.Rastrigin)(size)
        genome = fitness.genome
        settings["crossover"] = gx.SimulatedBinaryCrossover(15)
        settings["mutation"] = gx.PolynomialMutation(20, rate=rate)
    if workload.problem == "zdt1":
        algorithm = gx.Nsga2(genome, objectives=fitness.objectives, **settings)
    else:
        goal = "maximize" if workload.problem == "onemax" else "minimize"
        algorithm = gx.Ga(genome, select=gx.Tournament(2), objective=goal, **settings)
    started = time.perf_counter()
    result = algorithm.run(fitness, generations=generations, batch=workload.problem == "tsp")
    seconds = time.perf_counter() - started
    several = workload.problem == "zdt1"
    quality = workload.hypervolume(result.front_objectives) if several else result.best_fitness
    return Timing(result.evaluations, seconds, quality)


class _PygmoOneMax:
    def __init__(self, length: int) -> None:
        self.length = length

    def fitness(self, x: np.ndarray) -> list[float]:
        return [-x.sum()]

    def get_bounds(self) -> tuple[list[int], list[int]]:
        return [0] * self.length, [1] * self.length

    def get_nix(self) -> int:
        return self.length


def pygmo(workload: Workload, generations: int, seed: int) -> Timing | None:
    size = workload.size
    shared = {"gen": generations, "cr": 0.9, "m": 1 / size, "seed": seed}
    if workload.problem == "tsp":
        return None
    if workload.problem == "zdt1":
        problem, algorithm = pg.zdt(1, size), pg.nsga2(eta_c=15, eta_m=20, **shared)
    elif workload.problem == "onemax":
        problem, algorithm = (
            _PygmoOneMax(size),
            pg.sga(crossover="single", mutation="uniform", **shared),
        )
    else:
        problem, algorithm = (
            pg.rastrigin(size),
            pg.sga(crossover="sbx", eta_c=15, param_m=20, **shared),
        )
    started = time.perf_counter()
    population = pg.algorithm(algorithm).evolve(
        pg.population(problem, workload.population, seed=seed)
    )
    return Timing(population.problem.get_fevals(), time.perf_counter() - started, np.nan)


class _PymooProblem(Problem):
    def __init__(self, size: int, function: Any) -> None:
        super().__init__(n_var=size, n_obj=1, xl=0, xu=size - 1)
        self.function = function

    def _evaluate(self, x: np.ndarray, out: dict, *args: Any, **kwargs: Any) -> None:
        out["F"] = self.function(x)


class _PymooElitistGa(GA):
    """pymoo's GA keeps the best of parents and children. This keeps one elite, as the others do."""

    def _advance(self, infills: Any = None, **kwargs: Any) -> None:
        everyone = Population.merge(self.pop[:1], infills)
        self.pop = FitnessSurvival().do(self.problem, everyone, n_survive=self.pop_size)


def pymoo(workload: Workload, generations: int, seed: int) -> Timing:
    size = workload.size
    settings: dict[str, Any] = {"pop_size": workload.population, "eliminate_duplicates": False}
    if workload.problem == "tsp":
        problem = _PymooProblem(size, workload.tour_lengths)
        settings |= {"sampling": PermutationRandomSampling(), "mutation": InversionMutation()}
        settings["crossover"] = OrderCrossover(prob=0.9)
    elif workload.problem == "onemax":
        problem = _PymooProblem(size, lambda bits: -bits.sum(axis=1))
        settings |= {"sampling": BinaryRandomSampling(), "crossover": TwoPointCrossover(prob=0.9)}
        settings["mutation"] = BitflipMutation(prob_var=1 / size)
    else:
        problem = get_problem(workload.problem, n_var=size)
        settings |= {
            "crossover": SBX(prob=0.9, eta=15),
            "mutation": PM(prob=1, prob_var=1 / size, eta=20),
        }
    algorithm = (NSGA2 if workload.problem == "zdt1" else _PymooElitistGa)(**settings)
    started = time.perf_counter()
    result = minimize(problem, algorithm, ("n_gen", generations + 1), seed=seed)
    seconds = time.perf_counter() - started
    quality = workload.hypervolume(result.F) if workload.problem == "zdt1" else abs(result.F.min())
    return Timing(result.algorithm.evaluator.n_eval, seconds, quality)
