"""Two ways to measure a step from the centre: in a learnt metric, and by logarithms."""

import numpy as np

from genepool.engine.arrays import Floats, Indices

LINEAR, LOGARITHMIC = 0, 1

_LOG_SCALE = 0.3
"""Makes a typical step about as long in both."""
_LEAST_RATIO = 1e-12


class Coordinates:
    """A step is given in shares of each variable's range."""

    def __init__(self, metric: Floats, growth: Floats) -> None:
        """`growth` is by what share of its value a step of 1 raises each variable, or 0 for one
        that can be negative."""
        self.metric, self._growth = metric, growth
        self._unchanged = (growth == 0).astype(float)
        self.kinds = 2 if growth.any() else 1

    def offsets(self, steps: Floats) -> Floats:
        """Return one step or several in each kind of coordinates."""
        linear = steps @ self.metric.T
        if self.kinds == 1:
            return linear[None]
        logarithms = np.log1p(np.maximum(steps * self._growth, _LEAST_RATIO - 1))
        return np.array((linear, _LOG_SCALE * logarithms + steps * self._unchanged))

    def chain(self, step: Floats, slopes: Floats, kinds: Indices) -> Floats:
        """Turn slopes in each output's own coordinates into slopes along the variables."""
        if self.kinds == 1:
            return slopes @ self.metric
        ratios = np.maximum(1 + step * self._growth, _LEAST_RATIO)
        stretch = _LOG_SCALE * self._growth / ratios + self._unchanged
        return np.where(kinds[:, None] == LOGARITHMIC, slopes * stretch, slopes @ self.metric)
