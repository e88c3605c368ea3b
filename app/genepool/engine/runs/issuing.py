"""Decides which of a search's proposals go to the black box, and numbers them."""

import numpy as np

from genepool.engine.core.population import VIOLATION
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.task import Outcome, Task
from genepool.engine.runs.cache import Cache, as_texts
from genepool.engine.runs.novelty import STALE_STREAK, find_unseen, is_surveyable, patience
from genepool.engine.runs.state import RunState


class Issuer:
    def __init__(self, task: Task, state: RunState, cache: Cache) -> None:
        self._task, self._state, self._cache = task, state, cache
        self._space = task.encoding.count_candidates()
        self.fresh: dict[int, bytes] = {}
        """The candidates that have yet to be taken from here, as JSON text by number."""
        box = state.black_box
        for batch in filter(None, (state.pending, box.skipped)):
            rows = np.flatnonzero((batch.awaited >= 0) & ~np.isin(batch.awaited, box.outside))
            texts = as_texts(task, batch.members.genes[rows])
            for number, text in zip(batch.awaited[rows].tolist(), texts, strict=True):
                cache.add(number, text)

    def is_exhausted(self) -> bool:
        box = self._state.black_box
        are_distinct = not (self._task.noisy or box.is_steered)
        seen_all = are_distinct and box.issued + len(self._cache.given) >= self._space
        return seen_all or box.fruitless >= patience(self._space)

    def issue(self, text: bytes) -> int:
        box = self._state.black_box
        number = box.issued + box.dropped
        box.issued += 1
        box.fruitless = 0
        self.fresh[number] = text
        self._cache.add(number, text)
        return number

    def issue_pending(self, budget: int, initial: int) -> tuple[list[int], dict[int, Outcome]]:
        """Number the unissued rows as far as the budget goes, but for those that cost nothing.

        Return the rows that break a constraint, and the outcomes of those that are known. The
        search's first `initial` proposals are the user's own, and are never replaced.
        """
        task, state, cache = self._task, self._state, self._cache
        pending, box = state.pending, state.black_box
        rows = pending.unissued()
        genes = pending.members.genes[rows]
        violation, texts = free_violation(task, genes), as_texts(task, genes)
        known = cache.known(texts)
        free = [text in known or text in cache.in_flight for text in texts] | (violation > 0)
        box.streak = box.streak + len(rows) if free.all() else 0
        box.fruitless += len(rows)
        if box.streak >= STALE_STREAK and state.asked - len(rows) >= initial:
            unseen = find_unseen(task, genes, state.rng, cache.unseen)
            pending.members.genes[rows[: len(unseen)]] = unseen
            violation[: len(unseen)], texts[: len(unseen)] = 0.0, as_texts(task, unseen)
            if not len(unseen) and is_surveyable(task):
                box.fruitless = patience(self._space)
        broken, recalled = [], {}
        for row, text, excess in zip(rows.tolist(), texts, violation.tolist(), strict=True):
            if excess > 0:
                pending.members.scores[VIOLATION, row] = excess
                broken.append(row)
            elif text in cache.in_flight:
                pending.awaited[row] = cache.in_flight[text]
                state.cache_hits += 1
            elif text in known:
                recalled[row] = known[text]
                state.cache_hits += 1
            elif box.issued < budget:
                pending.awaited[row] = self.issue(text)
        return broken, recalled
