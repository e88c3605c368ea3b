"""Optuna's sampler interface, on ask and tell."""

import copy
import random
import threading
from collections.abc import Sequence
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import FrozenTrial, TrialState

from genepool.client import Client, Job
from genepool.optuna.search import Search
from genepool.optuna.space import Space, to_parameter

_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)


class GenepoolSampler(BaseSampler):
    """Takes a study's parameters from a Genepool service.

    A parameter is drawn at random until a trial that has it has finished. `evaluations` is about
    how many trials there will be, and `url` and `api_key` are those of `Client`.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        evaluations: int = 100,
        seed: int | None = None,
    ) -> None:
        self._url, self._api_key, self._evaluations = url, api_key, evaluations
        self._rng, self._random = random.Random(seed), RandomSampler(seed)
        self._connect()

    def _connect(self) -> None:
        self._client, self._lock = Client(self._url, self._api_key), threading.Lock()
        self._search: Search | None = None
        self._study: int | None = None
        self._proposed: dict[int, dict[str, Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process gets a job of its own."""
        kept = ("_url", "_api_key", "_evaluations", "_rng", "_random")
        return {name: vars(self)[name] for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    @property
    def job(self) -> Job | None:
        """The job that mirrors the study, from its second trial on."""
        return self._search.job if self._search else None

    def reseed_rng(self) -> None:
        self._rng.seed()
        self._random.reseed_rng()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}  # it would have to fix each parameter's range before the trial names it

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        with self._lock:
            if trial.number not in self._proposed:
                search = self._up_to_date(study)
                self._proposed[trial.number] = search.ask(trial.number) if search else {}
            if param_name in (x := self._proposed[trial.number]):
                return to_parameter(x[param_name], param_distribution)
            return self._random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        finished = copy.copy(trial)
        finished.state, finished.values = state, values
        with self._lock:
            was_sampled = self._proposed.pop(trial.number, None) is not None
            if was_sampled and self._search and self._search.holds([finished]):
                self._search.tell([finished])

    def _up_to_date(self, study: Study) -> Search | None:
        """Take in the trials that have finished, in a new job if they have widened the space."""
        study = getattr(study, "_study", study)  # Hyperband shows a sampler only one bracket
        trials = study.get_trials(deepcopy=False, states=_FINISHED)
        earlier = self._search if self._study == id(study) else None
        if earlier and earlier.holds(news := earlier.unknown(trials)):
            earlier.tell(news)
            return earlier
        self._search, self._study = None, id(study)
        if earlier:
            earlier.discard()
        if Space({}).covering(trials).distributions:
            self._search = Search(self._client, study, trials, self._evaluations, self._rng)
        return self._search
