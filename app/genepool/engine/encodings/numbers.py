from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes
from genepool.engine.encoding import COUNTLESS, MAX_LENGTH, Encoding
from genepool.engine.genomes import Numbers
from genepool.engine.parts import FieldError

RealBound = Annotated[float, Field(ge=-1e300, le=1e300)]
IntegerBound = Annotated[int, Field(ge=-(2**52), le=2**52)]


class NumberEncoding(Encoding):
    length: int | None = Field(None, ge=1, le=MAX_LENGTH)
    """The number of variables. A list of bounds implies it."""
    low: Any
    high: Any

    def resolve(self) -> Self:
        lists = {
            name: bound for name in ("low", "high") if type(bound := getattr(self, name)) is list
        }
        length = self.length or max(map(len, lists.values()), default=0)
        if not length:
            raise FieldError("Give a length, or a list of bounds", "length")
        for name, bound in lists.items():
            if len(bound) != length:
                raise FieldError(f"Expected {length} bounds, but there are {len(bound)}", name)
        resolved = self.replace(length=length)
        low, high = resolved.bounds()
        for index in np.flatnonzero(low > high)[:1]:
            raise FieldError(
                f"Variable {index} has low {low[index]:g} above high {high[index]:g}", "low"
            )
        return resolved

    def bounds(self) -> tuple[Floats, Floats]:
        assert self.length is not None
        return np.full(self.length, self.low, float), np.full(self.length, self.high, float)

    def build_genome(self) -> Numbers:
        low, high = self.bounds()
        whole = np.full(len(low), self.type == "integer")
        return Numbers(len(low), self.type, low, high, whole, nominal=np.zeros_like(whole))

    def encode(self, x: Any) -> Genes:
        if not isinstance(x, list) or len(x) != self.length:
            raise FieldError(f"Expected a list of {self.length} numbers")
        low, high = (bound.tolist() for bound in self.bounds())
        for index, value in enumerate(x):
            if type(value) not in (int, float):
                raise FieldError("Expected a number", index)
            if not low[index] <= value <= high[index]:
                raise FieldError(f"{value} is outside {low[index]:g} to {high[index]:g}", index)
            if self.type == "integer" and value % 1:
                raise FieldError(f"{value} is not a whole number", index)
        return np.array([x], float)


class Real(NumberEncoding):
    """Real numbers between bounds. A candidate is a list such as `[0.5, 2.0]`."""

    type: Literal["real"] = "real"
    low: RealBound | list[RealBound]
    """The lower bound of every variable, or of each."""
    high: RealBound | list[RealBound]
    """The upper bound of every variable, or of each."""

    def count_candidates(self) -> int:
        return 1 if np.array_equal(*self.bounds()) else COUNTLESS

    def decode(self, genes: Genes) -> list[Any]:
        return list(genes.tolist())


class Integer(NumberEncoding):
    """Whole numbers between inclusive bounds. A candidate is a list such as `[3, 7]`."""

    type: Literal["integer"] = "integer"
    low: IntegerBound | list[IntegerBound]
    """The lowest value of every variable, or of each."""
    high: IntegerBound | list[IntegerBound]
    """The highest value of every variable, or of each."""

    def count_candidates(self) -> int:
        low, high = self.bounds()
        choices = high - low + 1
        return COUNTLESS if np.log2(choices).sum() > 52 else int(choices.prod())

    def decode(self, genes: Genes) -> list[Any]:
        return list(genes.astype(np.int64).tolist())
