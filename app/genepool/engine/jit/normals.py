"""Many normal deviates at once, by Marsaglia's polar method."""

import math

import numpy as np

from genepool.engine.arrays import Floats, Rng
from genepool.engine.jit.fast_math import quick_log
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.rng import draw_word


@kernel
def draw_normals(rng: Rng, rows: int, columns: int) -> Floats:
    pairs = (rows * columns + 1) // 2
    normals, found = np.empty(2 * pairs), 0
    across, along = normals[:pairs], normals[pairs:]
    while found < pairs:
        word = draw_word(rng)
        x, y = (np.int32(word) + 0.5) * 2.0**-31, (np.int32(word >> np.uint64(32)) + 0.5) * 2.0**-31
        across[np.uint64(found)], along[np.uint64(found)] = x, y
        found += int(x * x + y * y < 1.0)
    # With the rejections out of the way, this loop takes vector instructions.
    for pair in range(pairs):
        square = across[pair] * across[pair] + along[pair] * along[pair]
        stretch = math.sqrt(-2.0 * quick_log(square) / square)
        across[pair] *= stretch
        along[pair] *= stretch
    return normals[: rows * columns].reshape(rows, columns)
