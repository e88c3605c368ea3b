"""Prunes the trials of a job that runs in the caller's process, as the service would."""

import math
from collections import deque
from collections.abc import Generator
from typing import Any

from genepool.black_box import pruning
from genepool.black_box.pruning import MOST_RIVALS, Curve, Trial
from genepool.black_box.replies import Reply, no_score
from genepool.engine.core.task import Task
from genepool.steps import PRUNED, follow


class LocalTrials:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._earlier: deque[Trial] = deque(maxlen=MOST_RIVALS)
        self._curve: Curve = []
        self._verdict: Reply | None = None

    def follow(self, trial: Generator[Any, None, Any], *, is_repeat: bool) -> Any:
        """Return what the trial gives, or a `Reply` if it was cut short."""
        if self._task.objectives > 1:
            raise TypeError("Intermediate scores need a single objective")
        self._curve = []
        answer = follow(trial, lambda step, score: self._report(step, score, is_repeat))
        return self._verdict if answer is PRUNED else answer

    def finish(self, reply: Reply) -> None:
        trial = pruning.as_rival(self._curve, reply.outcome, self._task.tolerance)
        self._earlier.extend([trial] if trial and self._curve else [])
        self._curve = []

    def _report(self, step: float, score: float, is_repeat: bool) -> bool:
        if not math.isfinite(score):
            self._verdict = no_score("The fitness is not finite")
            return True
        before, self._curve = self._curve, pruning.extend(self._curve, step, score)
        if is_repeat or not pruning.has_new_rung(before, self._curve):
            return False
        self._verdict = pruning.judge(self._curve, self._earlier, float(self._task.signs[0]))
        return self._verdict is not None
