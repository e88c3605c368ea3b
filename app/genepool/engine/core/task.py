"""Everything that an algorithm may know about the problem it works on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.genome import Genome
from genepool.engine.core.instance import ProblemInstance
from genepool.engine.core.population import COST, Population
from genepool.engine.core.stop import Stop

NO_CONSTRAINTS = np.empty((0, 0))
DEFAULT_TOLERANCE = 1e-4


@dataclass(frozen=True, slots=True)
class Outcome:
    """A black box's answer for one candidate, in the user's own sign."""

    fitness: float | list[float] | None
    """None if the candidate has no score."""
    constraints: list[float] | None = None
    equalities: list[float] | None = None
    is_estimate: bool = False
    """Whether the fitness is no measurement of a candidate, and so cannot be the answer: the trial
    was pruned, or lies outside the space."""
    tried: Any = None
    """The `x` that was scored, where that is not the one proposed."""

    @property
    def has_failure_or_constraints(self) -> bool:
        return self.fitness is None or bool(self.constraints or self.equalities)


@dataclass(frozen=True, eq=False)
class Task:
    encoding: Encoding
    signs: Floats
    """What turns each objective into a cost: 1 to minimize, -1 to maximize."""
    stop: Stop
    """This run's limits. They grow when a job is extended."""
    instance: ProblemInstance | None = None
    """The built-in fitness. None for a black box, whose every evaluation is expensive."""
    formulas: Callable[[Genes], Floats] | None = None
    """The job's constraint formulas: from `encoding.values(genes)` to a column each."""
    project: Callable[[Genes], None] | None = None
    """Moves rows onto the job's equality constraints, in place."""
    concurrency: int = 1
    """How many candidates can be scored at once."""
    noisy: bool = False
    asynchronous: bool = False
    tolerance: float = DEFAULT_TOLERANCE
    """How far from 0 a black box's equalities may be."""
    initial: list[Genes] = field(default_factory=list)
    """Rows that take the place of the first candidates asked for."""
    evaluated: list[tuple[Genes, Outcome]] = field(default_factory=list)
    """Rows whose results the user already has."""
    evaluated_by_text: dict[bytes, Outcome] = field(default_factory=dict)
    """A black box's measured ones among them, by the candidate's JSON."""
    warnings: list[str] = field(default_factory=list)
    """Sentences for the user, about what was assumed or passed over in making the task."""

    @cached_property
    def genome(self) -> Genome:
        return self.encoding.genome

    @cached_property
    def row_bytes(self) -> int:
        """The size of one individual's genes."""
        return self.genome.empty(1).nbytes

    @property
    def objectives(self) -> int:
        return len(self.signs)

    @property
    def target_cost(self) -> float:
        """The cost that is low enough. Without a target, none is."""
        return -math.inf if self.stop.target is None else self.stop.target * float(self.signs[0])

    @property
    def is_black_box(self) -> bool:
        return self.instance is None

    def empty_population(self) -> Population:
        return Population(self.genome.empty(), np.empty((COST + self.objectives, 0)))

    def decode(self, genes: Genes) -> list[Any]:
        return (self.instance or self.encoding).decode(genes)

    def encode(self, x: Any) -> Genes:
        return (self.instance or self.encoding).encode(x)

    def repair(self, genes: Genes, rng: Rng) -> None:
        (self.instance or self.encoding).repair(genes, rng)
        if self.project:
            self.project(genes)

    def constraints(self, values: Genes) -> Floats:
        """Return the constraints that cost nothing to check: the problem's, then the job's."""
        own = self.instance.constraints(values) if self.instance else None
        if self.formulas is None:
            return NO_CONSTRAINTS if own is None else own
        return self.formulas(values) if own is None else np.hstack((own, self.formulas(values)))
