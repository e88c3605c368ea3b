"""A way to time every part of the catalogue, at a small and a large size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks.parts import genoxide_rival, pymoo_rival
from benchmarks.parts.instances import TABLES, Definition, instance
from benchmarks.parts.timing import Cost, peer_rows, seconds_per_call, task_of, time_job
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.operators import Crossover, Mutation, Removal, Selection
from genepool.engine.core.parts import members
from genepool.engine.jit.rng import new_rng
from genepool.problems.fitness import Problem
from tests.support.catalogue import encoding_of, encodings

LENGTHS, POPULATIONS, ROWS = (45, 450), (70, 7000), (700, 7000)
BATCH = 120

_RIVALS = {"genoxide": genoxide_rival, "pymoo": pymoo_rival}
_HOSTS = ("sphere", "onemax", "tsp", "flow_shop", "zdt1", "curve_fit")
"""The problems on which algorithms and operators are tried."""
_POWERS = {"qap": 2, "cma_es": 2, "eax": 2, "memetic": 2}
"""How the work for one candidate grows with its length, where that is not in proportion."""
_VARIANTS = [
    ("sphere", {"type": "generational", "survival": "plus"}),
    ("sphere", {"type": "steady_state", "children": 2}),
    ("zdt1", {"type": "nsga2", "pruning": "hypervolume"}),
    ("dtlz2", {"type": "nsga2"}),
    ("dtlz2", {"type": "nsga3"}),
]
_TINY_STEPS = {
    "cma_es": ("genes", (5, 10)),
    "davis": ("members", (10, 30)),
    "differential_evolution": ("members", (10, 30)),
    "generational": ("members", (10, 30)),
    "steady_state": ("members", (10, 30)),
    "nsga2": ("members", (10, 30)),
    "nsga3": ("members", (10, 30)),
}
"""Further sizes, at which a step is so small that its fixed cost shows."""


@dataclass
class Case:
    name: str
    unit: str
    """What the sizes count: genes, members or rows."""
    sizes: tuple[int, int]
    cost: Callable[[int], Cost]
    power: int = 1
    """The work for one candidate grows as the size to this power."""

    def elements(self, size: int) -> int:
        """Return the genes or rows that one candidate stands for."""
        return LENGTHS[0] if self.unit == "members" else size


def all_cases() -> list[Case]:
    return [*_problems(), *_encodings(), *_variations(), *_schemes(), *_algorithms()]


def unswept() -> list[str]:
    return [name for name in members(Problem) if instance(name, 10) is None]


def _problems() -> Iterator[Case]:
    for name in sorted(members(Problem).keys() - unswept()):
        unit, sizes = ("rows", ROWS) if name in TABLES else ("genes", LENGTHS)
        yield Case(f"problem {name}", unit, sizes, partial(_scoring, name), _POWERS.get(name, 1))


def _scoring(name: str, size: int) -> Cost:
    definition: Any = instance(name, size)
    task, rng = task_of(definition), new_rng(1)
    genes = task.encoding.sample(BATCH, rng)
    task.repair(genes, rng)
    values, problem = task.encoding.values(genes), task.instance
    rows = peer_rows(task, values)
    calls = {peer: rival.evaluator(definition["fitness"], rows) for peer, rival in _RIVALS.items()}
    return Cost(
        seconds_per_call(lambda: (problem.evaluate(values), task.constraints(values))) / BATCH,
        {peer: seconds_per_call(call) / BATCH for peer, call in calls.items() if call},
    )


def _encodings() -> Iterator[Case]:
    for layout in encodings(1):
        yield Case(f"encoding {layout}", "genes", LENGTHS, partial(_coding, layout))


def _coding(layout: str, size: int) -> Cost:
    encoding, rng = encoding_of(encodings(size)[layout]), new_rng(1)

    def draw() -> None:
        genes = encoding.sample(BATCH, rng)
        encoding.repair(genes, rng)
        encoding.values(genes)

    return Cost(seconds_per_call(draw) / BATCH)


def _variations() -> Iterator[Case]:
    """Try each operator in a whole GA on the plainest genes, and alone on its other layouts."""
    hosts = {task_of(instance(host, 10)).genome.kind: host for host in _HOSTS[:3]}
    kinds = {layout: encoding_of(each).genome.kind for layout, each in encodings(9).items()}
    for field, family in ("crossover", Crossover), ("mutation", Mutation):
        for name, part in members(family).items():
            sizes = (20, 200) if getattr(part, "needs_scores", False) else LENGTHS
            for host in (hosts[kind] for kind in hosts if kind in part.fits):
                settings = {"type": "generational", field: {"type": name}}
                cost = partial(_by_length, host, settings)
                yield Case(f"{field} {name} on {host}", "genes", sizes, cost)
            for layout in ("sized_subset", "indices", "sequence"):
                if kinds[layout] in part.fits and sizes == LENGTHS:
                    cost = partial(_varying, part, layout)
                    yield Case(f"{field} {name} on {layout}", "genes", sizes, cost)


def _varying(part: Any, layout: str, size: int) -> Cost:
    encoding, rng = encoding_of(encodings(size)[layout]), new_rng(1)
    operator, parents = part().resolve(encoding.genome), encoding.sample(BATCH, rng)

    def vary() -> None:
        genes = parents.copy()
        operator.apply(genes, encoding.genome, rng)
        encoding.repair(genes, rng)

    return Cost(seconds_per_call(vary) / BATCH)


def _schemes() -> Iterator[Case]:
    for field, family, algorithm in (
        ("selection", Selection, "generational"),
        ("removal", Removal, "steady_state"),
    ):
        for name in members(family):
            cost = partial(_by_population, "onemax", {"type": algorithm, field: {"type": name}})
            yield Case(f"{field} {name}", "members", POPULATIONS, cost, 0)


def _algorithms() -> Iterator[Case]:
    tasks = {host: task_of(instance(host, 10)) for host in _HOSTS}
    plain = [
        (next(host for host, task in tasks.items() if part.suits(task)), {"type": name})
        for name, part in members(Algorithm).items()
    ]
    for host, settings in plain + _VARIANTS:
        details = "".join(f", {key} {value}" for key, value in list(settings.items())[1:])
        name, power = f"{settings['type']}{details} on {host}", _POWERS.get(settings["type"], 1)
        unit, sizes = ("rows", ROWS) if host in TABLES else ("genes", LENGTHS)
        yield Case(name, unit, sizes, partial(_by_length, host, settings), power)
        yield Case(name, "members", (70, 700), partial(_by_population, host, settings), 0)
        if settings["type"] in _TINY_STEPS and (host, settings) in plain:
            unit, sizes = _TINY_STEPS[settings["type"]]
            timer, power = (_by_length, power) if unit == "genes" else (_by_population, 0)
            yield Case(name, unit, sizes, partial(timer, host, settings), power)


def _by_length(host: str, algorithm: Definition, size: int) -> Cost:
    definition: Any = instance(host, size)
    cost, run = time_job(definition | {"algorithm": algorithm})
    for peer, rival in _RIVALS.items():
        if theirs := rival.seconds_per_child(definition["fitness"], run):
            cost.peers[peer] = theirs
    return cost


def _by_population(host: str, algorithm: Definition, size: int) -> Cost:
    return _by_length(host, algorithm | {"population_size": size}, LENGTHS[0])
