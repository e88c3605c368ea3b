"""The random generator: SplitMix64, whose state is one word in an array.

Kernels draw from it for a nanosecond, and a checkpoint stores it like any other array.
"""

import math

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.kernel import inline_kernel, kernel, lean_kernel

HITS_AT_ONCE = 32

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_NEVER = 2.0**62
_SQRT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


def new_rng(seed: int, stream: int = 0) -> Rng:
    """Return the generator for one of a seed's independent streams."""
    return np.random.SeedSequence(seed, spawn_key=(stream,)).generate_state(2).view(np.uint64)


def numpy_generator(rng: Rng) -> np.random.Generator:
    """Return a short-lived NumPy generator seeded by one draw. Never keep it in a state."""
    return np.random.default_rng(draw_word(rng))


@inline_kernel
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline_kernel
def draw_word(rng: Rng) -> np.uint64:
    """Draw 64 random bits."""
    rng[0] += _INCREMENT
    return _mix(rng[0])


@inline_kernel
def reserve(rng: Rng, count: int) -> np.uint64:
    """Set aside `count` words for `word_at`, which a loop can compute several at a time."""
    block: np.uint64 = rng[0]
    rng[0] += np.uint64(count) * _INCREMENT
    return block


@inline_kernel
def word_at(block: np.uint64, index: int) -> np.uint64:
    return _mix(block + np.uint64(index + 1) * _INCREMENT)


@inline_kernel
def to_unit(word: np.uint64) -> float:
    """Map a word's high 53 bits to [0, 1)."""
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@inline_kernel
def to_index(word: np.uint64, count: int) -> int:
    """Map a word's low 32 bits to 0..count-1, for a count far below 2^32."""
    return int(np.int64(((word & np.uint64(0xFFFFFFFF)) * np.uint64(count)) >> np.uint64(32)))


@inline_kernel
def draw_unit(rng: Rng) -> float:
    return to_unit(draw_word(rng))


@inline_kernel
def draw_index(rng: Rng, count: int) -> int:
    return int(draw_unit(rng) * count)


@inline_kernel
def draw_two_indices(rng: Rng, count: int) -> tuple[int, int]:
    """Draw two different indices below `count` (at least 2), the smaller first."""
    word = draw_word(rng)
    first = to_index(word, count)
    second = to_index(word >> np.uint64(32), count - 1)
    second += second >= first
    return min(first, second), max(first, second)


@inline_kernel
def draw_normal(rng: Rng) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - draw_unit(rng)))
    return radius * math.cos(2.0 * math.pi * draw_unit(rng))


@inline_kernel
def gap_scale(rate: float) -> float:
    """Prepare a chance per position for `draw_hits`."""
    return 1.0 / math.log1p(-rate) if rate > 0.0 else -math.inf


@inline_kernel
def _quick_log(x: float) -> float:
    """Return the logarithm of a positive number to nine digits, without a library call."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    w = z * z
    series = 2.0 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9 + w * (2 / 11)))))
    return float(exponent * math.log(2.0) + z * series)


@lean_kernel
def draw_hits(rng: Rng, scale: float, latest: int, end: int, hits: Indices) -> int:
    """Draw the next positions hit after `latest`, and return how many lie before `end`.

    It draws the gaps between hits, several at a time, in place of a chance for each position.
    """
    block = reserve(rng, 0)
    for index in range(len(hits)):
        gap = _quick_log(1.0 - to_unit(word_at(block, index))) * scale
        hits[index] = np.int64(gap if gap < _NEVER else _NEVER)
    for index in range(len(hits)):
        latest += 1 + hits[index]
        if latest >= end:
            reserve(rng, index + 1)
            return index
        hits[index] = latest
    reserve(rng, len(hits))
    return len(hits)


@lean_kernel
def draw_binomial(rng: Rng, trials: int, chance: float) -> int:
    block = reserve(rng, trials)
    hits = 0
    for trial in range(trials):
        hits += to_unit(word_at(block, trial)) < chance
    return hits


@kernel
def draw_words(rng: Rng, count: int) -> Genes:
    words = np.empty(count, np.uint64)
    block = reserve(rng, count)
    for index in range(count):
        words[index] = word_at(block, index)
    return words


def draw_units(rng: Rng, count: int) -> Floats:
    units = np.empty(count)
    _fill_units(rng, units)
    return units


@lean_kernel
def _fill_units(rng: Rng, units: Floats) -> None:
    block = reserve(rng, len(units))
    for index in range(len(units)):
        units[index] = to_unit(word_at(block, index))


def draw_indices(rng: Rng, limit: int, count: int) -> Indices:
    indices = np.empty(count, np.int64)
    _fill_indices(rng, limit, indices)
    return indices


@lean_kernel
def _fill_indices(rng: Rng, limit: int, indices: Indices) -> None:
    block = reserve(rng, len(indices))
    for index in range(len(indices)):
        indices[index] = np.int64(to_unit(word_at(block, index)) * limit)


@lean_kernel
def shuffle(rng: Rng, items: Genes | Indices) -> None:
    """Shuffle a one-dimensional array in place."""
    for last in range(len(items) - 1, 0, -1):
        other = draw_index(rng, last + 1)
        items[last], items[other] = items[other], items[last]
