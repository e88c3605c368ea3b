"""A model bound to its data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.formulas.operands import Step

_NUMBERS_AT_ONCE = 16_384  # larger arrays would leave the processor's cache


@dataclass(frozen=True, eq=False)
class Model:
    names: list[str]
    """The parameters."""
    low: Floats
    high: Floats
    formula: Step
    work: int
    """The operations that a candidate takes."""
    observed: Floats
    weights: Floats | None
    row_numbers: Indices
    columns: dict[str, Floats]
    """Those that the formula uses."""

    def predict(self, parameters: Floats) -> Floats:
        """Return a row of fitted values for each row of parameters."""
        return np.broadcast_to(self.formula(parameters), (len(parameters), len(self.observed)))

    def weigh(self, differences: Floats) -> Floats:
        if self.weights is None:
            return differences
        return differences.take(self.counted, axis=-1) * self._root_weights

    def residuals(self, parameters: Floats) -> Floats:
        rows = np.empty((len(parameters), len(self.observed)))
        at_once = max(1, _NUMBERS_AT_ONCE // len(self.observed))
        for start in range(0, len(parameters), at_once):
            block = slice(start, start + at_once)
            np.subtract(self.observed, self.formula(parameters[block]), out=rows[block])
        return self.weigh(rows)

    @cached_property
    def counted(self) -> Indices:
        """The rows whose weight is not zero."""
        return np.arange(len(self.observed)) if self.weights is None else self.weights.nonzero()[0]

    @cached_property
    def _root_weights(self) -> Floats:
        assert self.weights is not None
        return np.sqrt(self.weights[self.counted])
