"""Numeric variables. A gene is the number itself, its step's index, or its logarithm."""

import math
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.encoding import COUNTLESS
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.numbers import IntegerBound, RealBound
from genepool.engine.encodings.variables.variable import Locus, Variable

MAX_STEPS = 2**53


class Steps(NamedTuple):
    """Evenly spaced numbers: of one variable, or with an array in each field, of several.

    They are held as whole numbers over a power of ten, so that 3 * 0.1 gives 0.3.
    """

    first: Any
    step: Any
    divisor: Any
    high: Any

    def at(self, indices: Any) -> Any:
        numbers = indices * self.step
        numbers += self.first
        numbers /= self.divisor
        return np.minimum(numbers, self.high)


class Pins:
    """The exact values of certain genes.

    A logarithm has too few digits to give every number back. The bounds and the user's own
    candidates must come back unchanged, so they are looked up. A job's candidates are encoded
    in one order before anything is decoded, so every process holds the same pins.
    """

    def __init__(self, low: float, high: float, lowest: float, highest: float) -> None:
        """Take the outermost genes, and their values."""
        self._low, self._high, self._exact = low, high, {low: lowest, high: highest}
        self._table: Floats | None = None

    def add(self, value: float) -> float:
        """Pin the value to its logarithm or else to the next free gene, and return that."""
        low, high = self._low, self._high
        gene = min(max(math.log(value), low), high)
        inwards = high if gene < (low + high) / 2 else low
        while self._exact.setdefault(gene, value) != value and gene != inwards:
            gene = math.nextafter(gene, inwards)
        self._table = None
        return gene

    def apply(self, genes: Floats, values: Floats) -> Floats:
        if self._table is None:
            self._table = np.array(sorted(self._exact.items())).T.copy()
        pinned, exact = self._table
        nearest = pinned[:-1].searchsorted(genes)
        return np.where(pinned[nearest] == genes, exact[nearest], values)


class NumberVariable(Variable):
    low: Any
    high: Any
    step: Any
    log: bool = False
    """Whether to search on a logarithmic scale, which gives each power of ten an equal share."""

    def resolve(self) -> Self:
        if self.low > self.high:
            raise FieldError(f"{self.low:g} is above high, {self.high:g}", "low")
        if self.log and self.low <= 0:
            raise FieldError("A logarithmic scale needs a low above zero", "low")
        if self.step and (self.high - self.low) / self.step > MAX_STEPS:
            raise FieldError("There are more than 2^53 such steps between the bounds", "step")
        return super().resolve()

    def loci(self) -> list[Locus]:
        if self.log:
            # Half a step beyond each end gives the outermost values their whole share.
            margin = (self.step or 0) / 2
            low, high = max(self.low - margin, self.low / 2), self._top + margin
            return [Locus(math.log(low), math.log(high if self.count() > 1 else low))]
        return [Locus(0, self.count() - 1, True) if self.step else Locus(self.low, self.high)]

    def count(self) -> int:
        if self.step:
            return self._last_step + 1
        return 1 if self.low == self.high else COUNTLESS

    def encode(self, value: Any) -> list[float]:
        value = self._checked(value)
        if self.log:
            return [self._pins.add(value)]
        return [round((value - self.low) / self.step) if self.step else value]

    def values(self, genes: Floats) -> Floats:
        if not self.log:
            return self.steps.at(genes) if self.step else genes
        values = np.minimum(np.maximum(np.exp(genes), self.low), self.high)
        return self._pins.apply(genes, self._nearest(values) if self.step else values)

    def plain(self, genes: Floats) -> Floats:
        if not (self.log and self.step):
            return genes
        low, high, *_ = self.loci()[0]
        return np.where((low <= genes) & (genes <= high), np.log(self.values(genes)), genes)

    def level(self, value: Any) -> float:
        return self._checked(value) if self.step else super().level(value)

    def _checked(self, value: Any) -> float:
        if type(value) not in (int, float):
            raise FieldError("Expected a number")
        if not self.low <= value <= self.high:
            raise FieldError(f"{value} is outside {self.low:g} to {self.high:g}")
        if not self.step:
            return value + 0.0
        nearest = float(self._nearest(value))
        if abs(nearest - value) > 1e-9 * self.step:
            raise FieldError(f"{value} is not on a step of {self.step:g}; {nearest:.15g} is")
        return nearest

    def _nearest(self, values: Floats | float) -> Floats:
        return self.steps.at(np.minimum(np.rint((values - self.low) / self.step), self._last_step))

    @cached_property
    def steps(self) -> Steps:
        low, step = Decimal(repr(self.low)), Decimal(repr(self.step))
        decimals = -min(0, *(int(each.normalize().as_tuple().exponent) for each in (low, step)))
        if decimals > 22 or max(-self.low, self.high) * 10.0**decimals > MAX_STEPS:
            decimals = 0  # floats could not hold those whole numbers exactly
        first, step = low.scaleb(decimals), step.scaleb(decimals)
        return Steps(float(first), float(step), 10.0**decimals, self.high)

    @cached_property
    def _last_step(self) -> int:
        low, high, step = (Decimal(repr(each)) for each in (self.low, self.high, self.step))
        return int((high - low) / step + Decimal("1e-9"))

    @cached_property
    def _top(self) -> float:
        return float(self.steps.at(self._last_step)) if self.step else self.high

    @cached_property
    def _pins(self) -> Pins:
        low, high, *_ = self.loci()[0]
        return Pins(low, high, self.low, self._top)


class RealVariable(NumberVariable):
    """A real number between bounds."""

    type: Literal["real"] = "real"
    low: RealBound
    """The lower bound."""
    high: RealBound
    """The upper bound."""
    step: float | None = Field(None, gt=0, le=1e300)
    """Allows only `low`, `low + step` and so on, up to `high`."""

    def column(self, values: Floats) -> Genes:
        return values[:, 0]


class IntegerVariable(NumberVariable):
    """A whole number between inclusive bounds."""

    type: Literal["integer"] = "integer"
    low: IntegerBound
    """The lowest value."""
    high: IntegerBound
    """The highest value."""
    step: int = Field(1, ge=1, le=2**52)
    """Allows only `low`, `low + step` and so on, up to `high`."""

    def column(self, values: Floats) -> Genes:
        return values[:, 0].astype(np.int64)
