"""Brings a run's envelope into line with a ledger that has been corrected, or with a new space.

Nothing of the old genes is read, since their layout may have changed. The run then starts its
search from the ledger, as after an upgrade.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import orjson

from genepool.engine.core.best import no_incumbent
from genepool.engine.core.population import FOREIGN
from genepool.engine.core.scoring import free_violation, score_outcomes
from genepool.engine.core.task import Outcome, Task
from genepool.engine.encodings.placement import inside
from genepool.engine.runs.cache import Ledger
from genepool.engine.runs.confirmation import Confirmation, as_trial
from genepool.engine.runs.pending import Pending
from genepool.engine.runs.state import RunState

_NO_SCORE = Outcome(None)


@dataclass(frozen=True)
class Revision:
    number: int
    space_changed_in: int
    """The last revision that changed the space."""
    waiting: Mapping[int, bytes]
    """The candidates that have no result yet, by number."""
    dropped: int

    def is_news_to(self, state: RunState) -> bool:
        return (self.number, self.dropped) != (state.revision, state.black_box.dropped)


def misfits(task: Task, candidates: Mapping[int, bytes]) -> list[int]:
    """Return the numbers of the candidates that the task would not propose."""
    encoded = {number: inside(task, orjson.loads(text)) for number, text in candidates.items()}
    return [n for n, genes in encoded.items() if genes is None or free_violation(task, genes).any()]


def revise(state: RunState, task: Task, ledger: Ledger, revision: Revision) -> None:
    box, empty, waiting = state.black_box, task.empty_population(), revision.waiting
    numbered = box.issued + box.dropped
    first_trial = numbered - len(box.confirmation.trials if box.confirmation else ())
    trials = {n: (text, _NO_SCORE) for n, text in waiting.items() if n >= first_trial}
    state.failures = 0
    for number, text, outcome in ledger.results():
        if number not in waiting:
            state.failures += outcome.fitness is None
            box.has_failures_or_constraints |= outcome.has_failure_or_constraints
            if number >= first_trial:
                trials[number] = text, outcome
    box.dropped, box.issued = revision.dropped, numbered - revision.dropped
    state.evaluations = box.issued - len(waiting)
    state.discard_search(empty)
    if revision.space_changed_in > state.revision:
        state.improved_in = state.generations
        if not task.noisy:
            state.asked_before = 0  # `initial` may have lost rows. Those scored cost nothing
    state.best, state.revision = no_incumbent(empty), revision.number
    box.skipped, box.streak, box.fruitless, box.is_steered = None, 0, 0, True
    if box.confirmation:
        numbers = range(first_trial, numbered)
        box.confirmation = _confirmation(task, box.confirmation, numbers, trials, waiting)
    others = {n: text for n, text in waiting.items() if not box.confirmation or n < first_trial}
    state.pending = _awaiting(state, task, others)


def _awaiting(state: RunState, task: Task, candidates: Mapping[int, bytes]) -> Pending:
    pending, state.black_box.outside = Pending.of(task.empty_population()), []
    for number, text in candidates.items():
        genes = inside(task, orjson.loads(text))
        if genes is None:
            state.black_box.outside.append(number)
            genes = task.encoding.sample(1, state.rng)  # only holds its place until it is back
        pending.add(genes, FOREIGN)
    pending.awaited[:] = list(candidates)
    return pending


def _confirmation(
    task: Task,
    old: Confirmation,
    numbers: range,
    trials: Mapping[int, tuple[bytes, Outcome]],
    waiting: Mapping[int, bytes],
) -> Confirmation | None:
    """Read the trials under way, which are the run's last entries, unless a finalist has left."""
    if not numbers:
        return None
    finalists = []
    for group in np.array_split(np.array(numbers), len(old.finalists)):
        texts = [trials[n][0] for n in group if n in trials and trials[n][1].tried is None]
        if not texts or misfits(task, {0: texts[0]}):
            return None
        finalists.append(task.encode(orjson.loads(texts[0])))
    genes = np.concatenate(finalists)
    outcomes = [as_trial(trials[n][1]) if n in trials else _NO_SCORE for n in numbers]
    batch = Pending.of(score_outcomes(task, genes.repeat(len(numbers) // len(genes), 0), outcomes))
    for row, number in enumerate(numbers):
        if number in waiting:
            batch.awaited[row] = number
    return Confirmation(old.reason, genes, old.trials_left, batch)
