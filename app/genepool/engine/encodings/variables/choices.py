"""Variables that take one of a few values with no order."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.variables.variable import Choices, Locus, Variable


class BooleanVariable(Variable):
    """True or false."""

    type: Literal["boolean"] = "boolean"

    def loci(self) -> list[Locus]:
        return [Locus(0, 1, whole=True, nominal=True)]

    def count(self) -> int:
        return 2

    def encode(self, value: Any) -> list[float]:
        return [self.level(value)]

    def column(self, values: Floats) -> Genes:
        return values[:, 0] > 0

    def level(self, value: Any) -> float:
        if not isinstance(value, bool):
            raise FieldError("Expected true or false")
        return float(value)


class CategoricalVariable(Variable):
    """One of a list of values, in no order."""

    type: Literal["categorical"] = "categorical"
    choices: Choices
    """Different strings, numbers, booleans or null."""

    def resolve(self) -> Self:
        for index, choice in enumerate(self.choices):
            if self.level(choice) != index:
                raise FieldError(f"The choice {choice!r} occurs more than once", "choices")
        return super().resolve()

    def loci(self) -> list[Locus]:
        return [Locus(0, len(self.choices) - 1, whole=True, nominal=True)]

    def count(self) -> int:
        return len(self.choices)

    def encode(self, value: Any) -> list[float]:
        return [self.level(value)]

    def column(self, values: Floats) -> Genes:
        return self._choices[values[:, 0].astype(np.int64)]

    def level(self, value: Any) -> float:
        if isinstance(value, list | dict) or _key(value) not in self._index_of:
            raise FieldError(f"{value!r} is not one of the choices")
        return self._index_of[_key(value)]

    @property
    def is_numeric(self) -> bool:
        return all(type(choice) in (int, float) for choice in self.choices)

    @cached_property
    def _choices(self) -> Genes:
        return np.array(self.choices, object)

    @cached_property
    def _index_of(self) -> dict[tuple[bool, Any], int]:
        return {_key(choice): index for index, choice in enumerate(self.choices)}


def _key(choice: Any) -> tuple[bool, Any]:
    """Tell true from 1, which Python holds equal."""
    return isinstance(choice, bool), choice
