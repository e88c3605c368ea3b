"""What genoxide and pymoo offer in place of each part."""

from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import genoxide as gx
import numpy as np
from pymoo.problems import get_problem

from benchmarks.parts.timing import SECONDS
from genepool.engine.arrays import Genes
from genepool.engine.loci import unpack_bits
from genepool.engine.runs.run import Run

_OPERATORS: dict[str, Callable[[Any], Any]] = {
    "random": lambda _: gx.RandomSelection(),
    "rank": lambda part: gx.Rank(part.pressure),
    "roulette": lambda _: gx.Roulette(),
    "stochastic_universal": lambda _: gx.StochasticUniversalSampling(),
    "tournament": lambda part: gx.Tournament(part.size),
    "truncation": lambda part: gx.Truncation(part.share),
    "blend": lambda part: gx.BlendCrossover(part.alpha),
    "cycle": lambda _: gx.CycleCrossover(),
    "edge": lambda _: gx.EdgeRecombinationCrossover(),
    "n_point": lambda part: gx.PointCrossover(part.points),
    "one_point": lambda _: gx.PointCrossover(1),
    "order": lambda _: gx.OrderCrossover(),
    "pmx": lambda _: gx.PartiallyMappedCrossover(),
    "sbx": lambda part: gx.SimulatedBinaryCrossover(part.eta),
    "two_point": lambda _: gx.PointCrossover(2),
    "uniform": lambda _: gx.UniformCrossover(),
    "bit_flip": lambda part: gx.BitFlip(rate=part.rate),
    "gaussian": lambda part: gx.GaussianMutation(part.sigma, rate=part.rate),
    "inversion": lambda _: gx.InversionMutation(),
    "polynomial": lambda part: gx.PolynomialMutation(part.eta, rate=part.rate),
    "reset": lambda part: gx.UniformMutation(rate=part.rate),
    "scramble": lambda _: gx.ScrambleMutation(),
    "swap": lambda _: gx.SwapMutation(),
    "transposition": lambda _: gx.InsertionMutation(),
}
_REORDERING = {"inversion", "scramble", "swap", "transposition"}  # genoxide's take orders only
_PYMOO_PROBLEMS = ("ackley", "dtlz", "griewank", "rastrigin", "rosenbrock", "schwefel", "sphere")


def _native_problem(fitness: dict[str, Any], size: int) -> Any:
    name, binary = fitness["type"], gx.problems.binary
    others = {
        "onemax": lambda: binary.OneMax(size),
        "leading_ones": lambda: binary.LeadingOnes(size),
        "trap": lambda: binary.Trap(size // 5, 5),
        "royal_road": lambda: binary.RoyalRoad(size // 5, 5),
        "knapsack": lambda: binary.Knapsack(size),
        "schwefel": lambda: gx.problems.Schwefel2_26(size),
    }
    if name in others:
        return others[name]()
    namesake = getattr(gx.problems, name.title(), None)
    return namesake and (namesake(3, size) if name.startswith("dtlz") else namesake(size))


def evaluators(fitness: dict[str, Any], values: Genes, size: int) -> dict[str, Callable[[], Any]]:
    """Return, for each peer that has the problem, a call that scores these rows."""
    rows = unpack_bits(values, size).astype(bool) if values.dtype == np.uint64 else values
    found = {}
    if native := _native_problem(fitness, size):
        found["genoxide"] = partial(native.evaluate, rows)
    if fitness["type"].startswith((*_PYMOO_PROBLEMS, "zdt")):
        found["pymoo"] = partial(get_problem(fitness["type"], n_var=size).evaluate, rows)
    return found


def seconds_per_child(fitness: dict[str, Any], run: Run) -> float | None:
    """Run genoxide's equal of a finished run for as many children, if it has one."""
    size, state = run.task.genome.length, run.state
    native = _native_problem(fitness, size)
    # It has no problem on orders, so it borrows Genepool's compiled one.
    function = native or (lambda orders: run.task.landscape.evaluate(orders.astype(np.uint16)))
    settings: dict[str, Any] = {"seed": 1, "population_size": len(run.population())}
    if run.task.objectives > 1:
        settings["objectives"] = native.objectives
    else:
        settings["objective"] = "minimize" if run.task.signs[0] > 0 else "maximize"
    algorithm = _algorithm(
        run.algorithm, native.genome if native else gx.Permutation(size), settings
    )
    if algorithm is None:
        return None
    founders = settings["population_size"]
    brood = getattr(run.algorithm, "children", None) or founders
    generations = max((state.evaluations - founders) // brood, 1)
    started = process_time()
    result = algorithm.run(function, generations=generations, time=5 * SECONDS, batch=not native)
    children = max(founders + brood * result.generations, result.evaluations)
    return (process_time() - started) / children


def _algorithm(ours: Any, genome: Any, settings: dict[str, Any]) -> Any:
    if ours.type == "cma_es":
        return gx.Cmaes(genome, covariance=ours.covariance, restarts="ipop", **settings)
    if ours.type == "differential_evolution":
        return gx.De(genome, **settings)
    if ours.type not in ("generational", "simple", "steady_state", "davis", "nsga2", "nsga3"):
        return None
    parts = {"select": ours.selection, "crossover": ours.crossover, "mutation": ours.mutation[0]}
    misfit = parts["mutation"].type in _REORDERING and not isinstance(genome, gx.Permutation)
    if misfit or any(part.type not in _OPERATORS for part in parts.values()):
        return None
    settings = settings | {name: _OPERATORS[part.type](part) for name, part in parts.items()}
    settings["crossover_rate"] = ours.crossover.probability
    if ours.type.startswith("nsga"):
        del settings["select"]
        if ours.type == "nsga2":
            return gx.Nsga2(genome, **settings)
        directions = gx.das_dennis(2, settings["population_size"] - 1)
        return gx.Nsga3(genome, reference_directions=directions, **settings)
    if ours.removal.type != "worst":
        return None
    if hasattr(ours, "children"):
        return gx.Ga(genome, scheme=gx.SteadyState(ours.children), **settings)
    plus = gx.MuPlusLambda(ours.size) if ours.survival == "plus" else None
    return gx.Ga(genome, scheme=plus or gx.Generational(ours.elitism), **settings)
