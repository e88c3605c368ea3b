"""What counts as a variable in each encoding, and where a model sees it."""

from abc import ABC, abstractmethod

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.encodings.numbers import NumberEncoding
from genepool.engine.encodings.permutation import Permutation
from genepool.engine.encodings.shaped import Shaped
from genepool.engine.encodings.subset import Subset
from genepool.engine.surrogates.kriging.inputs import Inputs

MOST_COLUMNS = 200


class Factors(ABC):
    """A candidate is a row of `levels`, in which each variable's columns can vary on their own."""

    spans: dict[str, slice]
    categorical: Flags

    @abstractmethod
    def levels(self, genes: Genes) -> Floats: ...

    def points(self, levels: Floats) -> Floats:
        """Return a model's inputs."""
        return levels


class _Loci(Factors):
    """Numbers and categories. A variable that switches others on is credited with their effect."""

    def __init__(self, encoding: Mixed | Shaped) -> None:
        self._inputs = Inputs(encoding)
        self.categorical = self._inputs.categorical
        self.spans = encoding.spans if isinstance(encoding, Mixed) else _singly(_places(encoding))

    def levels(self, genes: Genes) -> Floats:
        return genes.astype(float)

    def points(self, levels: Floats) -> Floats:
        return self._inputs.points(levels)


class _Decoded(Factors):
    """Bits, and numbers that a code spreads over many loci."""

    def __init__(self, encoding: Shaped) -> None:
        self._encoding, self.spans = encoding, _singly(_places(encoding))
        self.categorical = np.zeros(encoding.dimensions, bool)
        low, high = encoding.bounds() if isinstance(encoding, NumberEncoding) else (0, 1)
        self._low, self._span = low, high - low

    def levels(self, genes: Genes) -> Floats:
        values = np.array(self._encoding.decode(genes), float).reshape(len(genes), -1)
        return (values - self._low) / np.where(self._span, self._span, 1)


class _Items(Factors):
    """Whether each item is in a subset, or where it stands in a permutation."""

    def __init__(self, encoding: Permutation | Subset) -> None:
        self._encoding, self.spans = encoding, _singly(list(map(str, encoding.labels)))
        self.categorical = np.zeros(len(encoding.labels), bool)

    def levels(self, genes: Genes) -> Floats:
        levels = np.zeros((len(genes), len(self.categorical)))
        places = np.linspace(0, 1, len(self.categorical))
        is_order = isinstance(self._encoding, Permutation)
        for row, x in zip(levels, self._encoding.decode(genes), strict=True):
            row[self._encoding.to_indices(x)] = places if is_order else 1
        return levels


def factors_of(encoding: Encoding) -> Factors | None:
    """Return None for an encoding with no fixed variables, or with too many to tell apart."""
    if isinstance(encoding, Permutation | Subset):
        return _Items(encoding) if len(encoding.labels) <= MOST_COLUMNS else None
    if not isinstance(encoding, Mixed | Shaped) or encoding.dimensions > MOST_COLUMNS:
        return None
    if isinstance(encoding, Mixed) or isinstance(encoding.genome, Numbers):
        return _Loci(encoding)
    return _Decoded(encoding)


def _places(encoding: Shaped) -> list[str]:
    return [".".join(map(str, encoding.place(at))) for at in range(encoding.dimensions)]


def _singly(names: list[str]) -> dict[str, slice]:
    return {name: slice(at, at + 1) for at, name in enumerate(names)}
