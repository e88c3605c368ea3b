"""A model bound to its data."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.problems.formula.operands import Step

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
    root_weights: Floats
    """The square roots of the weights of the rows that count."""
    counted: Indices | slice
    """The rows whose weight is not zero."""
    row_numbers: Indices
    columns: dict[str, Floats]
    """Those that the formula uses."""

    def predict(self, parameters: Floats) -> Floats:
        """Return a row of fitted values for each row of parameters."""
        return self._in_blocks(self.formula, parameters, len(self.observed))

    def weigh(self, differences: Floats) -> Floats:
        return differences[..., self.counted] * self.root_weights

    def residuals(self, parameters: Floats) -> Floats:
        def of_block(block: Floats) -> Floats:
            return self.weigh(self.observed - self.formula(block))

        return self._in_blocks(of_block, parameters, len(self.root_weights))

    def _in_blocks(self, step: Step, parameters: Floats, width: int) -> Floats:
        rows = np.empty((len(parameters), width))
        at_once = max(1, _NUMBERS_AT_ONCE // len(self.observed))
        for start in range(0, len(parameters), at_once):
            rows[start : start + at_once] = step(parameters[start : start + at_once])
        return rows
