"""The random generator: SplitMix64, whose state is one word in an array.

Kernels draw from it for a nanosecond, and a checkpoint stores it like any other array.
"""

import math

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.jit.fast_math import quick_log
from genepool.engine.jit.kernel import inline_kernel, kernel, lean_kernel

HITS_AT_ONCE = 32

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_NEVER = 2.0**62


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


@lean_kernel
def draw_hits(rng: Rng, scale: float, latest: int, end: int, hits: Indices) -> int:
    """Draw the next positions hit after `latest`, and return how many lie before `end`.

    It draws the gaps between hits, several at a time, in place of a chance for each position.
    """
    block = reserve(rng, 0)
    for index in range(len(hits)):
        gap = quick_log(1.0 - to_unit(word_at(block, index))) * scale
        hits[index] = np.int64(gap if gap < _NEVER else _NEVER)
    for index in range(len(hits)):
        latest += 1 + hits[index]
        if latest >= end:
            reserve(rng, index + 1)
            return index
        hits[index] = latest
    reserve(rng, len(hits))
    return len(hits)


@kernel
def draw_sites(rng: Rng, positions: int, rate: float) -> Indices:
    """Choose each of the positions with chance `rate`."""
    sites = np.empty(positions + HITS_AT_ONCE, np.int64)
    scale, count, found = gap_scale(rate), 0, HITS_AT_ONCE
    while found == HITS_AT_ONCE:
        latest = sites[count - 1] if count else -1
        found = draw_hits(rng, scale, latest, positions, sites[count : count + HITS_AT_ONCE])
        count += found
    return sites[:count]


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


@kernel
def draw_units(rng: Rng, count: int) -> Floats:
    units, block = np.empty(count), reserve(rng, count)
    for index in range(count):
        units[index] = to_unit(word_at(block, index))
    return units


@kernel
def draw_indices(rng: Rng, limit: int, count: int) -> Indices:
    indices, block = np.empty(count, np.int64), reserve(rng, count)
    for index in range(count):
        indices[index] = np.int64(to_unit(word_at(block, index)) * limit)
    return indices


@lean_kernel
def shuffle(rng: Rng, items: Genes | Indices) -> None:
    """Shuffle a one-dimensional array in place."""
    for last in range(len(items) - 1, 0, -1):
        other = draw_index(rng, last + 1)
        items[last], items[other] = items[other], items[last]
