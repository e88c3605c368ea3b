"""Under noise the best score is partly luck, so the finalists are measured again.

Half of the trials choose among them. The other half measure the winner alone, which makes its
reported mean free of that choice.
"""

import statistics  # exact, and so safe from overflow
from dataclasses import dataclass
from typing import Any

import numpy as np

from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.population import VIOLATION, Population, ranking
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.stop import StopReason
from genepool.engine.core.task import Outcome, Task
from genepool.engine.runs.pending import Pending

_FINALISTS = 4


def confirmation_budget(task: Task) -> int:
    """Return the evaluations set aside: a tenth of the budget, from 2 to 60."""
    budget = task.stop.evaluations or 200
    return 0 if budget < 4 else min(max(budget // 10, 2), 60)


def count_finalists(trials: int) -> int:
    return min(max(trials // 4, 1), _FINALISTS)


def as_trial(outcome: Outcome) -> Outcome:
    """A trial that was cut short, or made elsewhere, has not measured its finalist."""
    return Outcome(None) if outcome.is_estimate or outcome.tried is not None else outcome


@dataclass(slots=True)
class Confirmation:
    reason: StopReason
    """Why the search ended."""
    finalists: Genes
    trials_left: int
    trials: Pending

    @classmethod
    def plan(
        cls,
        task: Task,
        reason: StopReason,
        contenders: Population,
        recommended: Genes | None,
        trials: int,
        rng: Rng,
    ) -> "Confirmation":
        ranked = contenders.fittest(len(contenders))
        genes = ranked.genes[np.isfinite(ranked.cost)]
        if recommended is not None and len(genes):
            genes = np.concatenate((recommended, genes))
            task.encoding.repair(genes, rng)
        genes = genes[free_violation(task, genes) == 0]
        distinct = np.sort(np.unique(genes, axis=0, return_index=True)[1])
        finalists = genes[distinct[: count_finalists(trials)]]
        return cls(
            reason, finalists, trials if len(genes) else 0, Pending.of(task.empty_population())
        )

    @property
    def is_done(self) -> bool:
        return not self.trials_left and self.trials.is_complete()

    def next_trials(self, task: Task) -> Genes:
        if len(self.trials):
            means = _means(task, self.trials.pop_scored(), len(self.finalists))
            self.finalists = self.finalists[ranking(means.scores)[:1]]
        count = len(self.finalists)
        repeats = self.trials_left if count == 1 else self.trials_left // 2 // count
        self.trials_left -= repeats * count
        return self.finalists.repeat(repeats, axis=0)

    def winner(self, task: Task) -> Population | None:
        """Return the winner with its mean score, once it has been measured."""
        return _means(task, self.trials.members, 1) if self._is_measured() else None

    def precision(self) -> dict[str, Any]:
        if not self._is_measured():
            return {}
        costs = self.trials.members.cost[np.isfinite(self.trials.members.cost)]
        error = statistics.stdev((costs / len(costs) ** 0.5).tolist()) if len(costs) > 1 else None
        return {"measurements": len(costs), "standard_error": error}

    def _is_measured(self) -> bool:
        return self.is_done and bool(np.isfinite(self.trials.members.cost).any())


def _means(task: Task, trials: Population, finalists: int) -> Population:
    """Average each finalist's trials that did not fail. Its trials are adjacent.

    A constraint that scatters is judged by its mean, as the fitness is.
    """
    groups = np.arange(len(trials)).reshape(finalists, -1)
    means = trials.take(groups[:, 0])
    for finalist, group in enumerate(groups):
        succeeded = trials.take(group[np.isfinite(trials.violation[group])])
        if not succeeded:
            continue
        means.scores[VIOLATION:, finalist] = _column_means(succeeded.scores[VIOLATION:].T)
        if means.constraints and (measured := succeeded.constraints):
            means.constraints.inequalities[finalist] = _column_means(measured.inequalities)
            means.constraints.equalities[finalist] = _column_means(measured.equalities)
            excess = means.constraints.excess(task.tolerance)[finalist]
            means.scores[VIOLATION, finalist] = np.fmax(excess, 0.0).sum()
    return means


def _column_means(table: Floats) -> list[float]:
    columns = (column[~np.isnan(column)].tolist() for column in table.T)
    return [statistics.mean(column) if column else np.nan for column in columns]
