"""What genoxide offers in place of each part."""

from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import genoxide as gx
import numpy as np

from benchmarks.parts.timing import SECONDS
from genepool.engine.algorithms.multiobjective.niching import directions
from genepool.engine.arrays import Genes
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


def evaluator(fitness: dict[str, Any], rows: Genes) -> Callable[[], Any] | None:
    """Return a call that scores these rows, if it has the problem."""
    native = _native_problem(fitness, rows.shape[1])
    return partial(native.evaluate, rows) if native else None


def seconds_per_child(fitness: dict[str, Any], run: Run) -> float | None:
    """Run its equal of a finished run for as many children, if it has one."""
    ours, size, evaluations = run.algorithm, run.task.genome.length, run.state.evaluations
    native = _native_problem(fitness, size)
    # It has no problem on orders, so it borrows Genepool's compiled one.
    function = native or (lambda orders: run.task.instance.evaluate(orders.astype(np.uint16)))
    settings: dict[str, Any] = {"seed": 1, "population_size": ours.population_size}
    if run.task.objectives > 1:
        settings["objectives"] = native.objectives
    else:
        settings["objective"] = "minimize" if run.task.signs[0] > 0 else "maximize"
    algorithm = _algorithm(ours, native.genome if native else gx.Permutation(size), settings)
    if algorithm is None:
        return None
    initial, batch = ours.population_size, _children(ours)
    generations = max((evaluations - initial) // batch, 1) if batch else None
    stop = {"generations": generations} if batch else {"evaluations": evaluations}
    started = process_time()
    result = algorithm.run(function, **stop, time=5 * SECONDS, batch=not native)
    # It does not score, and so does not count, a child that equals its parent.
    children = max(initial + batch * result.generations, result.evaluations)
    return (process_time() - started) / children


def _children(ours: Any) -> int:
    """Return the children in each of its generations, or 0 if that varies."""
    if ours.type in ("cma_es", "differential_evolution"):
        return 0
    spared = ours.elitism if getattr(ours, "survival", None) == "replace" else 0
    return getattr(ours, "children", None) or getattr(ours, "batch", ours.size - spared)


def _algorithm(ours: Any, genome: Any, settings: dict[str, Any]) -> Any:
    if ours.type == "cma_es":
        settings = settings | {"covariance": ours.covariance, "initial_step": ours.sigma}
        return gx.Cmaes(genome, restarts="bipop", **settings)
    if ours.type == "differential_evolution":
        return gx.De(genome, l_shade=ours.shrink_over, **settings)
    if ours.type not in ("generational", "simple", "steady_state", "davis", "nsga2", "nsga3"):
        return None
    parts = {"select": ours.selection, "crossover": ours.crossover, "mutation": ours.mutation[0]}
    misfit = parts["mutation"].type in _REORDERING and not isinstance(genome, gx.Permutation)
    if misfit or any(part.type not in _OPERATORS for part in parts.values()):
        return None
    settings = settings | {name: _OPERATORS[part.type](part) for name, part in parts.items()}
    settings["crossover_rate"] = ours.crossover.probability
    settings["mutation_rate"] = parts["mutation"].probability
    if ours.type.startswith("nsga"):
        del settings["select"]
        return _for_fronts(ours, genome, settings | {"eliminate_duplicates": False})
    if ours.removal.type != "worst":
        return None
    if hasattr(ours, "children"):
        return gx.Ga(genome, scheme=gx.SteadyState(ours.children), **settings)
    plus = gx.MuPlusLambda(ours.size) if ours.survival == "plus" else None
    return gx.Ga(genome, scheme=plus or gx.Generational(ours.elitism), **settings)


def _for_fronts(ours: Any, genome: Any, settings: dict[str, Any]) -> Any:
    if ours.type == "nsga3":
        lattice = directions(len(settings["objectives"]), ours.size)
        return gx.Nsga3(genome, reference_directions=lattice, **settings)
    if ours.pruning == "hypervolume":
        return gx.SmsEmoa(genome, offspring=ours.batch, **settings)
    return gx.Nsga2(genome, **settings)
