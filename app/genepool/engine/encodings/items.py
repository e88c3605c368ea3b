"""What the encodings over a set of items share: labels in, labels out."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, StrictFloat, StrictInt

from genepool.engine.core.encoding import Encoding
from genepool.engine.core.parts import FieldError

MAX_ITEMS = 65_535  # a permutation's genes have 16 bits

Label = StrictInt | StrictFloat | str


class ItemEncoding(Encoding):
    items: (
        Annotated[int, Field(ge=1, le=MAX_ITEMS)]
        | Annotated[list[Label], Field(min_length=1, max_length=MAX_ITEMS)]
    )
    """A count, for the items 0, 1, 2 and so on, or a list of different labels."""

    def resolve(self) -> Self:
        [(label, occurrences)] = Counter(self.labels).most_common(1)
        if occurrences > 1:
            raise FieldError(f"The label {label!r} occurs more than once", "items")
        return self

    @cached_property
    def labels(self) -> list[Any]:
        return list(range(self.items)) if isinstance(self.items, int) else self.items

    @cached_property
    def _index_of(self) -> dict[Any, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def to_labels(self, rows: list[list[int]]) -> list[Any]:
        if isinstance(self.items, int):
            return rows
        labels = self.items
        return [[labels[index] for index in row] for row in rows]

    def to_indices(self, x: Any) -> list[int]:
        if not isinstance(x, list):
            raise FieldError("Expected a list of items")
        index_of = self._index_of
        for position, label in enumerate(x):
            if not isinstance(label, (int, float, str)) or label not in index_of:
                raise FieldError(f"{label!r} is not one of the items", position)
        return [index_of[label] for label in x]
