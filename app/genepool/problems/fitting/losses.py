"""How weighted residuals, a row for each candidate, add up to a fitness."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from genepool.engine.arrays import Floats


class Loss(ABC):
    is_smooth: ClassVar[bool] = True
    error_factor: ClassVar[float | None] = 1.0
    """Its standard errors over those of least squares, under normal noise and for many rows."""

    @abstractmethod
    def total(self, residuals: Floats) -> Floats:
        """Return each row's loss, which is not finite if any of its residuals is not."""

    @abstractmethod
    def reweigh(self, residuals: Floats) -> Floats:
        """Return the weights of iteratively reweighted least squares."""


class Squared(Loss):
    def total(self, residuals: Floats) -> Floats:
        return np.einsum("ij,ij->i", residuals, residuals)  # with no temporary array

    def reweigh(self, residuals: Floats) -> Floats:
        return np.ones((len(residuals), 1))


class Absolute(Loss):
    is_smooth = False
    error_factor = (np.pi / 2) ** 0.5

    def total(self, residuals: Floats) -> Floats:
        return abs(residuals).sum(axis=1)

    def reweigh(self, residuals: Floats) -> Floats:
        sizes = abs(residuals)
        return 1 / np.maximum(sizes / sizes.mean(axis=1, keepdims=True), 1e-8)


@dataclass
class Huber(Loss):
    """Squares the residuals up to a threshold, and counts those beyond it by their size."""

    delta: float | None
    """Without one, each candidate has the noise scale that suits it: Huber's proposal 2."""

    error_factor = 0.95**-0.5
    _TUNING = 1.345
    _CLIPPED_VARIANCE = 0.7102
    """The variance of a standard normal number that is clipped at the tuning constant."""

    def total(self, residuals: Floats) -> Floats:
        sizes = abs(residuals)
        delta = self._threshold(sizes)
        if self.delta:
            inner = np.minimum(sizes, delta)
            return (inner * (sizes - inner / 2)).sum(axis=1)
        # The sum of s * (huber(r / s) + a / 2), in a form that holds at a scale s of 0.
        beyond = self._TUNING * (sizes - delta / 2)
        losses = np.where(sizes < delta, self._TUNING * sizes * (sizes / delta) / 2, beyond)
        return (losses + self._CLIPPED_VARIANCE * delta / self._TUNING / 2).sum(axis=1)

    def reweigh(self, residuals: Floats) -> Floats:
        sizes = abs(residuals)
        delta = np.maximum(self._threshold(sizes), 1e-8 * sizes.min(axis=1, keepdims=True))
        return np.where(sizes > delta, delta / sizes, 1.0)

    def _threshold(self, sizes: Floats) -> Floats:
        if self.delta:
            return np.array(self.delta)
        count, squares = sizes.shape[1], np.sort(sizes * sizes, axis=1)
        sums = squares.cumsum(axis=1)
        # With j residuals inside, the threshold's square is sums[j - 1] / room[j - 1].
        room = count * self._CLIPPED_VARIANCE / self._TUNING**2 - np.arange(count)[::-1]
        last = (sums >= squares * room).sum(axis=1, keepdims=True).clip(1) - 1
        return np.sqrt(np.take_along_axis(sums, last, axis=1) / room[last])


class LeastMedian(Loss):
    """Rousseeuw's least median of squares."""

    is_smooth = False
    error_factor = None  # its error does not shrink as the square root of the rows

    def total(self, residuals: Floats) -> Floats:
        medians = np.median(residuals * residuals, axis=1)
        return np.where(np.isfinite(residuals).all(axis=1), medians, np.nan)

    def reweigh(self, residuals: Floats) -> Floats:
        """Refit the better half of the rows, as least trimmed squares does."""
        sizes, half = abs(residuals), residuals.shape[1] // 2
        return (sizes <= np.partition(sizes, half, axis=1)[:, half, None]).astype(float)
