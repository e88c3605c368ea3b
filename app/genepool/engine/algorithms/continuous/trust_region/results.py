"""The results that one trust-region run keeps, and which of them is the iterate."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.progress import RESOLUTION
from genepool.engine.algorithms.continuous.trust_region.merit import Merit, outputs_of
from genepool.engine.arrays import Flags, Floats, Genes, Indices
from genepool.engine.core.population import Population
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import Subspace

_MOST_MEMBERS = 150
_CONSTRAINED_RESOLUTION = 1e-10
_FEWEST_DIGITS = 5
"""Costs with fewer are more likely counts than rounded."""


@dataclass(slots=True)
class LocalResults(State):
    space: Subspace
    members: Population
    """The iterate first."""
    merit: Merit | None = None
    """The latest, unless the number of constraints has changed since."""

    @property
    def has_iterate(self) -> bool:
        return bool(self.members) and bool(self._can_be_iterate(self.members)[0])

    def includes(self, genes: Genes) -> bool:
        return bool((self.members.genes == genes).all(axis=1).any())

    def usable(self, task: Task, immigrants: Population) -> Population:
        """Return those that the solver could have proposed, and that have their constraints."""
        genes = immigrants.genes
        is_usable = self.space.contains(task, genes) & (free_violation(task, genes) == 0)
        return immigrants.take(np.flatnonzero(is_usable & ~_lacks_constraints(immigrants)))

    def add(self, task: Task, scored: Population) -> Floats:
        """Move the iterate if one of these is better, and return their outputs."""
        members, before = self.members.join(scored), len(self.members)
        outputs = outputs_of(members)
        if self.merit and len(self.merit.origin) != outputs.shape[1]:
            self.merit = None
        # Only now may it show that earlier results came without the constraints that replies have.
        kept = np.flatnonzero((members.ids >= 0) | ~_lacks_constraints(members))
        contenders = kept[self._can_be_iterate(members)[kept]]
        if self.merit:
            contenders = contenders[(contenders == 0) | (contenders >= before)]
            merits = [self.merit.of_outputs(outputs[row]) for row in contenders]
            best = contenders[np.argsort(merits, kind="stable")[:1]]
        else:
            best = contenders[_ranking(members.take(contenders), task.tolerance)[:1]]
        self.members = members.take(np.append(best, kept[~np.isin(kept, best)]))
        return outputs[before:]

    def forget_far(self, metric: Floats) -> None:
        if len(self.members) > _MOST_MEMBERS:
            points = self.space.points(self.members.genes) / self.space.span
            distances = np.linalg.norm((points - points[0]) @ metric.T, axis=1)
            self.members = self.members.take(distances.argsort(kind="stable")[:_MOST_MEMBERS])

    def resolution(self) -> float:
        """Return the least gain in cost that a reply could show, or 0 while it is infeasible."""
        members = self.members
        if members.violation[0] > 0:
            return 0.0
        costs = members.cost[np.isfinite(members.cost)][-8:].tolist()
        digits = max(len(f"{cost:.14e}".partition("e")[0].strip("-0")) - 1 for cost in costs)
        rounding = 10.0**-digits if digits >= _FEWEST_DIGITS else 0.0
        least = _CONSTRAINED_RESOLUTION if members.constraints else RESOLUTION
        return max(rounding, least) * abs(float(members.cost[0]))

    def _can_be_iterate(self, members: Population) -> Flags:
        """A known result beyond the bounds only informs the models: its region may miss the box."""
        return np.isfinite(members.cost) & self.space.is_within_bounds(members.genes)


def _lacks_constraints(members: Population) -> Flags:
    """Flag the members that have a cost and no constraints, if others have some."""
    is_unknown = np.isnan(members.reported().excess(0.0)).all(axis=1)
    lacking: Flags = is_unknown & np.isfinite(members.cost) & (not is_unknown.all())
    return lacking


def _ranking(members: Population, tolerance: float) -> Indices:
    """Sort by violation, with each constraint on its own scale, and then by cost."""
    excess = np.nan_to_num(members.reported().excess(tolerance))
    scales = np.median(abs(excess), axis=0) + 1e-150 if members else 1.0
    return np.lexsort((members.cost, (np.maximum(excess, 0) / scales).sum(axis=1)))
