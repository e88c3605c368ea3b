"""Numbers written as one string of bits, each in a field with its most significant bit first.

The API decodes candidates, so this is NumPy and compiles nothing.
"""

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices
from genepool.engine.core.parts import FieldError
from genepool.engine.jit.loci import pack_bits

_LARGEST = 2**52
_DEFAULT_DIGITS = 4
_MIRRORED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


class NumberCode:
    """Each number is a whole multiple of 10^-decimals, its level, between two bounds.

    A field can hold more patterns than there are levels. The spare ones are reflected at the
    bounds, so that every string is valid and neighbouring patterns stay neighbours.
    """

    def __init__(
        self, low: Floats, high: Floats, decimals: Indices, gray: bool, sign_bit: bool
    ) -> None:
        self._low, self._high, self._decimals, self._gray = low, high, decimals, gray
        # Whole powers of ten are exact, which makes 3 / 10 the float that is printed as 0.3.
        self._divisor, self._factor = 10.0 ** decimals.clip(0), 10.0 ** (-decimals).clip(0)
        self._first, last = self._outer_levels()
        self.steps = last - self._first + 1
        self._signed = (self._first < 0) & sign_bit
        self._origin = np.where(self._signed, 0, self._first)
        largest = np.maximum(last - self._origin, self._origin - self._first)
        self._digits = np.maximum(np.frexp(largest)[1], 1).astype(np.int64)
        self._widths = self._digits + self._signed
        self._starts = self._widths.cumsum() - self._widths
        self.length = int(self._widths.sum())

    def read(self, genes: Genes) -> Floats:
        fields = self._fields(genes)
        magnitudes = fields & ((1 << self._digits) - 1)
        if self._gray:
            for doubling in range(int(self._digits.max() - 1).bit_length()):
                magnitudes ^= magnitudes >> (1 << doubling)
        levels = np.where(fields >> self._digits, -magnitudes, magnitudes) + self._origin
        phases = (levels - self._first) % (2 * self.steps)
        levels = self._first + np.minimum(phases, 2 * self.steps - 1 - phases)
        return np.ascontiguousarray(self._number(levels).clip(self._low, self._high))

    def write(self, numbers: Floats) -> Genes:
        """Return one row of genes for numbers inside the bounds."""
        levels = self._nearest_level(numbers).astype(np.int64)
        levels = levels.clip(self._first, self._first + self.steps - 1)
        for index in np.flatnonzero(self._number(levels).clip(self._low, self._high) != numbers):
            message = f"{numbers[index]} has more than the code's {self._decimals[index]} decimals"
            raise FieldError(message, int(index))
        magnitudes = np.abs(levels - self._origin)
        if self._gray:
            magnitudes ^= magnitudes >> 1
        fields = magnitudes | (levels < self._origin) << self._digits
        shifts = (self._starts + self._widths - 1).repeat(self._widths) - np.arange(self.length)
        return pack_bits((fields.repeat(self._widths) >> shifts & 1)[None])

    def _fields(self, genes: Genes) -> Indices:
        # With its bytes mirrored, a row reads as a big-endian stream from any byte on.
        size = 8 * genes.shape[1]
        stream = np.zeros((len(genes) + 1, size), np.uint8)
        stream[:-1] = _MIRRORED_BYTES.take(genes.view(np.uint8))
        words = np.ndarray((len(genes), size), ">i8", stream, strides=(size, 1))
        fields = words[:, self._starts >> 3] >> (64 - (self._starts & 7) - self._widths)
        return fields & ((1 << self._widths) - 1)

    def _number(self, levels: Indices | Floats) -> Floats:
        return levels / self._divisor * self._factor

    def _nearest_level(self, numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.rint(numbers * self._divisor / self._factor)

    def _outer_levels(self) -> tuple[Indices, Indices]:
        varies = self._low < self._high  # a constant needs no level: `read` clips to its bounds
        first, last = self._nearest_level(self._low), self._nearest_level(self._high)
        first = np.where(varies, first + (self._number(first) < self._low), 0)
        last = np.where(varies, last - (self._number(last) > self._high), 0)
        for index in np.flatnonzero(np.maximum(-first, last) > _LARGEST):
            raise FieldError(f"Variable {index} would have more than 15 digits", "decimals")
        for index in np.flatnonzero(first > last):
            message = f"No number with so few decimals lies in the range of variable {index}"
            raise FieldError(message, "decimals")
        return first.astype(np.int64), last.astype(np.int64)


def default_decimals(low: Floats, high: Floats) -> int | list[int]:
    spans = np.where(low < high, high - low, 1.0)
    sizes = np.maximum(np.maximum(-low, high), spans)
    wanted = _DEFAULT_DIGITS - np.floor(np.log10(spans))
    decimals = np.minimum(wanted, 14 - np.floor(np.log10(sizes))).clip(-300, 300).astype(int)
    return int(decimals[0]) if (decimals == decimals[0]).all() else decimals.tolist()
