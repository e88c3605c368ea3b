"""One job that mirrors a study. The study is the truth, so a new job can always take over."""

import math
import random
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from genepool.answers import ACTIVE, Candidate
from genepool.client import Client, GenepoolError, Job, JobError
from genepool.optuna.space import Space

_LEASE_SECONDS = 30 * 86_400
_NO_SCORE = {TrialState.PRUNED: "Optuna pruned the trial", TrialState.FAIL: "The trial failed"}


class Search:
    def __init__(
        self,
        client: Client,
        study: Study,
        trials: Sequence[FrozenTrial],
        evaluations: int,
        rng: random.Random,
    ) -> None:
        """Start from the finished trials, of which at least one has a parameter."""
        self.space, self._rng = Space({}).covering(trials), rng
        self._known = {trial.number for trial in trials}
        self._out: dict[int, Candidate] = {}
        self._constraints: list[str] = []
        self._asked, self._budget = 0, max(evaluations - len(trials), evaluations // 2, 1)
        goals = [direction.name.lower() for direction in study.directions]
        definition = {
            "name": study.study_name[:100],
            "tags": ["optuna"],
            "seed": rng.getrandbits(31),
            "goal": goals if len(goals) > 1 else goals[0],
            "encoding": self.space.encoding(),
            "fitness": {"type": "external", "concurrency": 1},
            "stop": {"evaluations": self._budget},
            "evaluated": [self._row(trial) for trial in trials],
        }
        self.job = client.submit(definition)
        self._ending = weakref.finalize(self, _cancel, self.job)

    def unknown(self, trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
        return [trial for trial in trials if trial.number not in self._known]

    def holds(self, trials: Sequence[FrozenTrial]) -> bool:
        return self.space.covering(trials) == self.space

    def ask(self, number: int) -> dict[str, Any]:
        """Return a trial's candidate, or nothing if every one has been tried or is out."""
        if self._asked == self._budget:
            self._budget *= 2
            self.job.resume(stop={"evaluations": self._budget})
        asked = self.job.ask(wait=5 if self._out else 60, lease_seconds=_LEASE_SECONDS)
        if asked.candidates:
            self._asked, self._out[number] = self._asked + 1, asked.candidates[0]
            return dict(asked.candidates[0].x)
        if asked.status in ACTIVE and not self._out:
            raise GenepoolError(f"Job {self.job.id} gives no candidate: {self.job.status().error}")
        if asked.status in ("paused", "cancelled"):
            raise JobError(self.job.result())
        return {}

    def tell(self, trials: Sequence[FrozenTrial]) -> None:
        """Store finished trials, also those that were enqueued or sampled elsewhere."""
        if told := [
            self._row(trial, candidate) | {"id": candidate.id}
            for trial in trials
            if (candidate := self._out.get(trial.number))
        ]:
            for rejection in self.job.tell(told).rejected:
                if rejection.code != "already_told":
                    raise GenepoolError(f"A trial was refused. {rejection.reason}")
        if unplanned := [self._row(trial) for trial in trials if trial.number not in self._out]:
            self.job.add(unplanned)
        for trial in trials:
            self._known.add(trial.number)
            self._out.pop(trial.number, None)

    def discard(self) -> None:
        self._ending.detach()
        with suppress(GenepoolError):
            self.job.delete()

    def _row(self, trial: FrozenTrial, candidate: Candidate | None = None) -> dict[str, Any]:
        """What a trial did not use had no effect, so its result holds for any value of that."""
        unused = candidate.x if candidate else self.space.draw(self._rng)
        row = {"x": unused | self.space.x_of(trial), "info": {"trial": trial.number}}
        if trial.state != TrialState.COMPLETE:
            return row | {"fitness": None, "error": _NO_SCORE[trial.state]}
        limits = getattr(trial, "constraints", {})
        self._constraints += sorted(limits.keys() - self._constraints)
        constraints = [min(max(limits.get(name, 0.0), -1e100), 1e100) for name in self._constraints]
        if not all(map(math.isfinite, trial.values)):
            return row | {"fitness": None, "error": "The trial's value is not finite"}
        fitness = trial.values if len(trial.values) > 1 else trial.values[0]
        return row | {"fitness": fitness, "constraints": constraints or None}


def _cancel(job: Job) -> None:
    with suppress(GenepoolError):
        job.cancel()
