"""The encodings whose candidate is a list of numbers, or a list of rows of them."""

from typing import Annotated, Any

from pydantic import Field

from genepool.engine.arrays import Genes
from genepool.engine.core.encoding import MAX_LENGTH, Encoding
from genepool.engine.core.parts import FieldError

Size = Annotated[int, Field(ge=1, le=MAX_LENGTH)]


class Shaped(Encoding):
    length: Size | None = None
    """The number of variables. A `shape` implies it, and so does a list of bounds."""
    shape: Annotated[list[Size], Field(min_length=2, max_length=2)] | None = None
    """`[rows, columns]`, in place of `length`. A candidate is then a list of rows."""

    @property
    def dimensions(self) -> int:
        length = self.shape[0] * self.shape[1] if self.shape else self.length
        assert length is not None
        return length

    def check_shape(self) -> None:
        if self.shape and self.dimensions > MAX_LENGTH:
            raise FieldError(f"There are more than {MAX_LENGTH:,} variables", "shape")
        if self.shape and self.length not in (None, self.dimensions):
            message = f"The shape has {self.dimensions} variables, so leave this out"
            raise FieldError(message, "length")

    def as_candidates(self, numbers: Genes) -> list[Any]:
        return list(numbers.reshape(len(numbers), *self.shape or [self.dimensions]).tolist())

    def entries(self, x: Any, kind: str) -> list[Any]:
        """Return a user's candidate as one list, if it has the right shape."""
        if not self.shape:
            if not isinstance(x, list) or len(x) != self.length:
                raise FieldError(f"Expected a list of {self.length} {kind}")
            return x
        rows, columns = self.shape
        if not isinstance(x, list) or len(x) != rows:
            raise FieldError(f"Expected a list of {rows} rows, each a list of {columns} {kind}")
        for index, row in enumerate(x):
            if not isinstance(row, list) or len(row) != columns:
                raise FieldError(f"Expected a row of {columns} {kind}", index)
        return [entry for row in x for entry in row]

    def place(self, index: int) -> tuple[int, ...]:
        """Return the path of a variable within a candidate."""
        return divmod(index, self.shape[1]) if self.shape else (index,)
