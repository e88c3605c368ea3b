"""Models of several outputs near one point, each with its own scale, warping and coordinates."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.core.state import State
from genepool.engine.surrogates.taylor import prediction
from genepool.engine.surrogates.taylor.coordinates import Coordinates
from genepool.engine.surrogates.taylor.covariance import CURVATURE
from genepool.engine.surrogates.taylor.likelihood import PRIOR_MEDIANS, choose_bend, tune


class Sample(NamedTuple):
    coordinates: Coordinates
    steps: Floats
    """From the centre to each point."""
    values: Floats
    """A row for each point, and a column for each output."""
    origin: Floats
    """The outputs at the centre. All but the first are constraints, whose 0 must have a warp."""


@dataclass(slots=True)
class TaylorTuning(State):
    """What has been learnt about each output. Every fit goes on from the last one's."""

    settings: Floats
    """The hyperparameters, by output and kind of coordinates."""
    coordinates: Indices
    """The kind that each output uses."""
    poles: Floats
    """The value at which each warping is infinite."""
    turn: int = 0

    @classmethod
    def first(cls, outputs: int) -> "TaylorTuning":
        settings = np.tile(PRIOR_MEDIANS, (outputs, 2, 1))
        return cls(settings, np.zeros(outputs, np.int64), np.full(outputs, np.inf))


class TaylorModel:
    """Predicts by how much each warped output differs from its value at the centre."""

    def __init__(
        self, sample: Sample, tuning: TaylorTuning, turns: int, most_curvature: float, rng: Rng
    ) -> None:
        """Tune so many outputs, in turn, and fit all."""
        self.coordinates = sample.coordinates
        offsets = self.coordinates.offsets(sample.steps)
        products = offsets @ offsets.transpose(0, 2, 1)
        changes = np.ascontiguousarray((sample.values - sample.origin).T)
        outputs, count = changes.shape
        # Squares of very large or small values would leave the range of floats.
        self.units = np.ldexp(1.0, np.frexp(abs(changes).max(axis=1))[1])
        """What each output is measured in."""
        changes /= self.units[:, None]
        origin = sample.origin / self.units
        extents = _extents(changes, origin)
        bends = self.units / (sample.origin - tuning.poles)
        bends[~(bends[:, None] * extents > -1).all(axis=1)] = 0.0
        curvatures = tuning.settings[..., CURVATURE]
        np.minimum(curvatures, most_curvature, out=curvatures)
        can_warp = count > offsets.shape[2] + 1
        for output in (tuning.turn + np.arange(turns)) % outputs:
            own, least = changes[output], math.inf
            for kind in range(len(offsets) if own.any() else 0):
                gram, settings = products[kind], tuning.settings[output, kind]
                bend = choose_bend(gram, own, settings, extents[output]) if can_warp else 0.0
                loss = tune(gram, own, bend, settings, most_curvature, rng)
                if loss < least:
                    least, tuning.coordinates[output], bends[output] = loss, kind, bend
                elif loss == math.inf:
                    settings[:] = PRIOR_MEDIANS
        tuning.turn = (tuning.turn + turns) % outputs
        tuning.poles = sample.origin - self.units / bends
        self.posterior = prediction.Posterior(
            offsets,
            tuning.coordinates.copy(),
            tuning.settings[np.arange(outputs), tuning.coordinates],
            bends,
            np.zeros((outputs, count)),
            np.zeros((outputs, count, count)),
            np.zeros(outputs),
        )
        prediction.condition(products, changes, self.posterior)

    def predict(self, step: Floats) -> tuple[Floats, Floats]:
        """Return each output's change, and a row of slopes for each."""
        offsets, kinds, settings, _, weights, *_ = self.posterior
        query = self.coordinates.offsets(step)
        changes, slopes = prediction.means(offsets, kinds, settings, weights, query)
        return changes, self.coordinates.chain(step, slopes, kinds)

    def deviations(self, step: Floats) -> Floats:
        return prediction.deviations(self.posterior, self.coordinates.offsets(step))


def _extents(changes: Floats, origin: Floats) -> Floats:
    """Return each output's lowest change that a warping must allow, its median and its highest."""
    ordered, to_zero = np.sort(changes), np.append(0.0, -origin[1:])
    lowest = np.minimum(ordered[:, 0], np.minimum(to_zero, 0))
    highest = np.maximum(ordered[:, -1], np.maximum(to_zero, 0))
    return np.column_stack((lowest, ordered[:, ordered.shape[1] // 2], highest))
