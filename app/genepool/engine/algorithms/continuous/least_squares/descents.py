"""Least-squares descents from several starts, side by side.

Every point at which the model is evaluated is proposed as a candidate, the probes for derivatives
too. So each counts against the budget and lies inside the bounds.
"""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.least_squares.marquardt import LinearModels
from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.arrays import Flags, Floats, Genes, Indices, Rng
from genepool.engine.core.population import COST, VIOLATION, Population, ranking
from genepool.engine.core.regression import Regression
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import Subspace

_DAMPINGS = np.array([0.03, 0.03, 1.0, 30.0])
_STRETCHES = np.array([1.0, 2.5, 1.0, 1.0])
"""Each model gives these trials. The long one speeds up a steady, slow approach."""
_MOST_ITERATIONS = 100
_PATIENCE = 4
_HORIZON = 50
"""A descent is idle if this many more gains like its last would not catch up with the best."""


@dataclass(slots=True)
class Descents(Solver):
    space: Subspace
    auditions: Genes
    """The same number of rows for each descent, which starts from the best of them."""
    to_beat: float
    walkers: Population
    damping: Floats
    scales: Floats
    idle: Indices
    models: LinearModels | None = None
    """Present between the probes and the trials."""
    iterations: int = 0

    @classmethod
    def start(cls, task: Task, auditions: Genes, record: Population) -> "Descents":
        count, space = len(auditions), Subspace.of(task, auditions[0, :1])
        to_beat = float(record.cost[0]) if record.violation[0] == 0 else np.inf
        damping, scales = np.full(count, 0.1), np.zeros((count, len(space)))
        return cls(
            space,
            auditions,
            to_beat,
            task.empty_population(),
            damping,
            scales,
            np.zeros(count, int),
        )

    def propose(self, task: Task, rng: Rng, count: int | None, ticket: int) -> Genes:
        if not self.walkers:
            return self.auditions.reshape(-1, task.genome.length).copy()
        space, active = self.space, self._active()
        points = space.points(self.walkers.genes[active])
        if self.models is None:
            directions = np.eye(len(space) + 1, len(space), -1)
            moves = directions * probe_offsets(points, space.low, space.high)[:, None]
        else:
            dampings = self.damping[active, None] * _DAMPINGS
            moves = self.models.steps(dampings, space.low - points, space.high - points)
            moves *= _STRETCHES[:, None]
        return space.genes((points[:, None] + moves).reshape(-1, len(space)))

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        if not self.walkers:
            self.walkers = scored.take(_best_of_each(scored, len(self.idle)))
            self.idle[np.isinf(self.walkers.cost)] = _PATIENCE
        elif self.models is None:
            self._linearize(task, scored)
        else:
            self._move(scored)

    def is_done(self, record: Population) -> bool:
        return self.iterations >= _MOST_ITERATIONS or not len(self._active())

    def population(self) -> Population:
        return self.walkers

    def _active(self) -> Indices:
        return np.flatnonzero(self.idle < _PATIENCE)

    def _linearize(self, task: Task, probes: Population) -> None:
        instance, active = task.instance, self._active()
        assert isinstance(instance, Regression)
        values, shape = task.encoding.values(probes.genes), (len(active), len(self.space) + 1)
        residuals = instance.residuals(values).reshape(*shape, -1)
        if ((weights := instance.reweigh(residuals[:, 0])) != 1).any():
            residuals = residuals * np.sqrt(weights)[:, None]
        excess = task.constraints(values)
        points = self.space.points(probes.genes).reshape(*shape, -1)
        offsets = (points[:, 1:] - points[:, :1]).diagonal(axis1=1, axis2=2)
        # A scale fades slowly, so that a parameter that loses its effect does not run away.
        self.models = LinearModels.from_probes(
            residuals, excess.reshape(*shape, excess.shape[1]), offsets, 0.5 * self.scales[active]
        )
        self.scales[active] = np.where(np.isinf(self.models.scales), 0.0, self.models.scales)

    def _move(self, trials: Population) -> None:
        active = self._active()
        chosen = _best_of_each(trials, len(active))
        old, new = self.walkers.take(active), trials.take(chosen)
        mended = new.violation < old.violation
        better = mended | ((new.violation == old.violation) & (new.cost < old.cost))
        self.walkers.put(active[better], new.take(np.flatnonzero(better)))
        factor = np.where(better, _DAMPINGS[chosen % len(_DAMPINGS)] / 2, 1000.0)
        self.damping[active] = np.clip(self.damping[active] * factor, 1e-13, 1e12)
        self.idle[active] = np.where(
            mended | self._is_promising(old, new), 0, self.idle[active] + 1
        )
        self.models, self.iterations = None, self.iterations + 1

    def _is_promising(self, old: Population, new: Population) -> Flags:
        leader = self.walkers.take(ranking(self.walkers.scores)[:1])
        if leader.violation[0] == 0:
            self.to_beat = min(self.to_beat, float(leader.cost[0]))
        gain = np.where(new.violation == old.violation, old.cost - new.cost, 0.0)
        return (gain > 1e-13 * old.cost) & (_HORIZON * gain > new.cost - self.to_beat)


def probe_offsets(points: Floats, low: Floats, high: Floats) -> Floats:
    """Return steps for forward differences that stay inside the bounds."""
    span = high - low
    sizes = np.minimum(np.maximum(abs(points), 1e-6 * np.minimum(span, 1e6)), 10 * span)
    offsets = np.maximum(1.5e-8 * sizes, 4 * np.spacing(abs(points)))
    return np.where(points + offsets <= high, offsets, -offsets)


def _best_of_each(scored: Population, groups: int) -> Indices:
    """Return the best member of each of equal, consecutive groups."""
    costs, violations = (scored.scores[row].reshape(groups, -1) for row in (COST, VIOLATION))
    return np.lexsort((costs, violations))[:, 0] + costs.shape[1] * np.arange(groups)
