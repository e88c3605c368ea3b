from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes, Indices
from genepool.engine.core.encoding import COUNTLESS, MAX_LENGTH
from genepool.engine.core.genome import Genome
from genepool.engine.core.parts import FieldError, within
from genepool.engine.encodings.genomes import Bits, Numbers
from genepool.engine.encodings.number_code import NumberCode, default_decimals
from genepool.engine.encodings.shaped import Shaped

RealBound = Annotated[float, Field(ge=-1e300, le=1e300)]
IntegerBound = Annotated[int, Field(ge=-(2**52), le=2**52)]
Decimals = Annotated[int, Field(ge=-300, le=300)]


class NumberEncoding(Shaped):
    low: Any
    high: Any
    code: Literal["binary", "gray"] | None = None
    """Evolves the numbers as one string of bits, in plain binary or in Gray code."""
    decimals: Decimals | list[Decimals] | None = None
    """With a `code`, the decimal places of every variable, or of each. By default, none for
    integers, and enough to give a real range at least 10,000 steps."""
    sign: Literal["offset", "bit"] | None = None
    """With a `code`, how a range below zero is written: as an `offset` from the lower bound, which
    is the default, or as a sign `bit` and a magnitude."""

    def resolve(self) -> Self:
        self.check_shape()
        resolved = self if self.shape else self._with_length()
        for name in ("low", "high"):
            resolved._check_bounds(name)
        low, high = resolved.bounds()
        for index in np.flatnonzero(low > high)[:1]:
            raise FieldError(
                f"Variable {index} has low {low[index]:g} above high {high[index]:g}", "low"
            )
        return resolved._resolve_code()

    def _with_length(self) -> Self:
        lists = [bound for bound in (self.low, self.high) if isinstance(bound, list)]
        length = self.length or max(map(len, lists), default=0)
        if not length:
            raise FieldError("Give a length, a shape, or a list of bounds", "length")
        return self.replace(length=length)

    def _check_bounds(self, name: str) -> None:
        if not isinstance(bound := getattr(self, name), list):
            return
        is_nested = any(isinstance(each, list) for each in bound)
        if self.shape:
            with within(name):
                if is_nested or len(bound) not in (self.shape[1], self.dimensions):
                    self.entries(bound, "bounds")
        elif is_nested:
            raise FieldError("Rows of bounds need a shape", name)
        elif len(bound) != self.length:
            raise FieldError(f"Expected {self.length} bounds, but there are {len(bound)}", name)

    def _resolve_code(self) -> Self:
        if self.code is None:
            for name in ("decimals", "sign"):
                if getattr(self, name) is not None:
                    raise FieldError("Needs a code: binary or gray", name)
            return self
        if isinstance(self.decimals, list) and len(self.decimals) != self.dimensions:
            raise FieldError(f"Expected {self.dimensions}, one for each variable", "decimals")
        if self.type == "integer" and np.any(self.decimals):
            raise FieldError("Whole numbers have no decimals", "decimals")
        decimals = 0 if self.type == "integer" else default_decimals(*self.bounds())
        resolved = self.with_defaults(decimals=decimals, sign="offset")
        if resolved.genome.length > MAX_LENGTH:
            raise FieldError(f"The code takes more than {MAX_LENGTH} bits", "code")
        return resolved

    @cached_property
    def number_code(self) -> NumberCode:
        decimals = np.full(self.dimensions, self.decimals, np.int64)
        return NumberCode(*self.bounds(), decimals, self.code == "gray", self.sign == "bit")

    def bounds(self) -> tuple[Floats, Floats]:
        low, high = (np.array(bound, float).ravel() for bound in (self.low, self.high))
        return np.tile(low, self.dimensions // len(low)), np.tile(
            high, self.dimensions // len(high)
        )

    def build_genome(self) -> Genome:
        if self.code:
            return Bits(self.number_code.length)
        low, high = self.bounds()
        whole = np.full(len(low), self.type == "integer")
        return Numbers(len(low), self.type, low, high, whole, nominal=np.zeros_like(whole))

    def values(self, genes: Genes) -> Floats:
        return self.number_code.read(genes) if self.code else genes

    def encode(self, x: Any) -> Genes:
        x = self.entries(x, "numbers")
        low, high = (bound.tolist() for bound in self.bounds())
        for index, value in enumerate(x):
            if type(value) not in (int, float):
                raise FieldError("Expected a number", *self.place(index))
            if not low[index] <= value <= high[index]:
                message = f"{value} is outside {low[index]:g} to {high[index]:g}"
                raise FieldError(message, *self.place(index))
            if self.type == "integer" and value % 1:
                raise FieldError(f"{value} is not a whole number", *self.place(index))
        numbers = np.array([x], float)
        return self.number_code.write(numbers[0]) if self.code else numbers


class Real(NumberEncoding):
    """Real numbers between bounds. A candidate is a list such as `[0.5, 2.0]`."""

    type: Literal["real"] = "real"
    low: RealBound | list[RealBound] | list[list[RealBound]]
    """The lower bound of every variable, or of each. With a `shape`, a list can also have one
    for each column."""
    high: RealBound | list[RealBound] | list[list[RealBound]]
    """The upper bound of every variable, or of each."""

    def count_candidates(self) -> int:
        if self.code:
            return _product(self.number_code.steps)
        return 1 if np.array_equal(*self.bounds()) else COUNTLESS

    def decode(self, genes: Genes) -> list[Any]:
        return self.as_candidates(self.values(genes))


class Integer(NumberEncoding):
    """Whole numbers between inclusive bounds. A candidate is a list such as `[3, 7]`."""

    type: Literal["integer"] = "integer"
    low: IntegerBound | list[IntegerBound] | list[list[IntegerBound]]
    """The lowest value of every variable, or of each. With a `shape`, a list can also have one
    for each column."""
    high: IntegerBound | list[IntegerBound] | list[list[IntegerBound]]
    """The highest value of every variable, or of each."""

    def count_candidates(self) -> int:
        low, high = self.bounds()
        return _product(high - low + 1)

    def decode(self, genes: Genes) -> list[Any]:
        return self.as_candidates(self.values(genes).astype(np.int64))


def _product(choices: Floats | Indices) -> int:
    return COUNTLESS if np.log2(choices).sum() > 52 else int(choices.prod())
