"""All that decides, with the spec and the ledger, how a run goes on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from genepool.engine.arrays import Rng
from genepool.engine.core.best import no_incumbent
from genepool.engine.core.population import FOREIGN, ID, Population
from genepool.engine.core.task import Task
from genepool.engine.runs.confirmation import Confirmation
from genepool.engine.runs.pending import Pending


@dataclass(slots=True)
class BlackBoxState:
    issued: int = 0
    """How many evaluations have been issued, those not yet back included."""
    dropped: int = 0
    """How many more had a number, but left the space before anyone had taken them."""
    streak: int = 0
    """How many proposals in a row needed no evaluation."""
    fruitless: int = 0
    """How many proposals have passed since an evaluation was last issued."""
    has_failures_or_constraints: bool = False
    confirmation: Confirmation | None = None
    skipped: Pending | None = None
    """Candidates that the search took for failures, though their outcomes are still awaited."""
    outside: list[int] = field(default_factory=list)
    """The candidates that were out when the space changed, and no longer lie in it."""
    is_steered: bool = False
    """Whether the ledger has been changed, and so holds other results than the search proposed."""


@dataclass(slots=True)
class RunState:
    rng: Rng
    best: Population
    """The incumbent. For several objectives, the front of all that was given or paid for."""
    pending: Pending
    search: Any = None
    """The search's own state. Without one, the run starts its search from all that was scored."""
    inherited: Population | None = None
    """The members of a discarded search, which stand in until the new one has a generation."""
    generations: int = 0
    """How many are complete, which is also the number of the one under way."""
    evaluations: int = 0
    failures: int = 0
    cache_hits: int = 0
    asked: int = 0
    """How many candidates the present search has proposed."""
    asked_before: int = 0
    """How many the searches before it proposed."""
    spent_before: int = 0
    """How many evaluations those took."""
    improved_in: int = 0
    evaluations_in_history: int = 0
    best_hypervolume: float = 0.0
    migrations: int = 0
    revision: int = 0
    """How many corrections and changes of space the run has taken in."""
    black_box: BlackBoxState = field(default_factory=BlackBoxState)

    @classmethod
    def new(cls, task: Task, rng: Rng) -> "RunState":
        empty = task.empty_population()
        return cls(rng, no_incumbent(empty), Pending.of(empty))

    def discard_search(self, population: Population) -> None:
        """Forget the search, whose members these were. The candidates that are out stay out."""
        pending = self.pending
        never_issued = pending.members.ids[pending.unissued()]
        self.asked_before += int(never_issued.min(initial=self.asked))
        self.spent_before = max(self.evaluations, self.black_box.issued)
        self.search, self.asked, self.best_hypervolume = None, 0, 0.0
        self.inherited = population
        out = np.flatnonzero(pending.awaited >= 0)
        self.pending = Pending(pending.members.take(out), pending.awaited[out])
        self.pending.members.scores[ID] = FOREIGN
