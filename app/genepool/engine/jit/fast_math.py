"""Logarithms and powers to nine digits, from series. Unlike a library's, they vectorize."""

import math

import numpy as np

from genepool.engine.jit.kernel import inline_kernel

_SQRT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(8, -1, -1))


@inline_kernel
def quick_log(x: float) -> float:
    """Return the logarithm of a positive number."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    w = z * z
    series = 2.0 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9 + w * (2 / 11)))))
    return float(exponent * math.log(2.0) + z * series)


@inline_kernel
def quick_power(x: float, exponent: float) -> float:
    """Return a power of a positive number, if that is between 1e-300 and 1e300."""
    logarithm = quick_log(x) * exponent
    doublings = np.rint(logarithm * (1.0 / math.log(2.0)))
    rest, series = logarithm - doublings * math.log(2.0), 0.0
    for index in range(len(_EXP_SERIES)):
        series = series * rest + _EXP_SERIES[index]
    return float(series * np.int64((np.int64(doublings) + 1023) << 52).view(np.float64))
