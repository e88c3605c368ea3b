"""The ZDT and DTLZ test problems, whose objectives are all minimized."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats
from genepool.engine.encoding import MAX_LENGTH, Encoding
from genepool.engine.encodings.numbers import Real
from genepool.engine.kernel import kernel, vector_kernel
from genepool.engine.landscape import Landscape
from genepool.engine.pareto.hypervolume import KnownFront
from genepool.engine.parts import FieldError
from genepool.engine.stop import Stop
from genepool.problems.continuous import FunctionLandscape, half_wave, sum_squares
from genepool.problems.dataset import Datasets
from genepool.problems.fitness import Problem, fitting_encoding


@dataclass(eq=False)
class TradeOffLandscape(KnownFront, FunctionLandscape):
    def default_stop(self) -> Stop:
        return Stop(evaluations=min(max(2000 * self.encoding.dimensions, 50_000), 1_000_000))


class TradeOff(Problem):
    dimensions: int | None = Field(None, ge=2, le=MAX_LENGTH)
    """The number of variables. By default the encoding's, or else the problem's usual number."""

    @abstractmethod
    def function(self, x: Floats) -> Floats: ...

    @abstractmethod
    def usual_dimensions(self) -> int: ...

    @abstractmethod
    def reference_point(self) -> list[float]:
        """Return a point a tenth beyond the true front's worst in each objective."""

    def box(self, dimensions: int) -> Real:
        return Real(length=dimensions, low=0, high=1)

    def load(self, encoding: Encoding | None, datasets: Datasets) -> Landscape:
        dimensions = (
            self.dimensions or (encoding and encoding.dimensions) or self.usual_dimensions()
        )
        point = self.reference_point()
        if dimensions < len(point):
            raise FieldError(f"{len(point)} objectives need at least as many", "dimensions")
        fitting = fitting_encoding(encoding, self.box(dimensions))
        return TradeOffLandscape(fitting, ["minimize"] * len(point), self.function, point)


class Zdt(TradeOff):
    variables: ClassVar[int] = 30

    def usual_dimensions(self) -> int:
        return self.variables

    def reference_point(self) -> list[float]:
        return [1.1, 1.1]


class Zdt1(Zdt):
    """Two objectives with a convex front. 30 variables by default."""

    type: Literal["zdt1"] = "zdt1"

    def function(self, x: Floats) -> Floats:
        return _convex(x)


class Zdt2(Zdt):
    """Two objectives with a concave front. 30 variables by default."""

    type: Literal["zdt2"] = "zdt2"

    def function(self, x: Floats) -> Floats:
        return _concave(x[:, 0], 1.0 + 9.0 * _mean_of_rest(x))


class Zdt3(Zdt):
    """Two objectives with a front in five pieces. 30 variables by default."""

    type: Literal["zdt3"] = "zdt3"

    def function(self, x: Floats) -> Floats:
        costs = _convex(x)
        costs[:, 1] -= x[:, 0] * np.sin(10.0 * math.pi * x[:, 0])
        return costs


class Zdt4(Zdt):
    """Two objectives with many false fronts. 10 variables by default."""

    type: Literal["zdt4"] = "zdt4"
    variables: ClassVar[int] = 10

    def box(self, dimensions: int) -> Real:
        rest = dimensions - 1
        return Real(low=[0.0] + [-5.0] * rest, high=[1.0] + [5.0] * rest)

    def function(self, x: Floats) -> Floats:
        first, rest = x[:, 0], 2.0 * x[:, 1:]
        distance = 1.0 + 0.25 * sum_squares(rest) + 20.0 * sum_squares(half_wave(rest))
        return np.column_stack((first, distance - np.sqrt(first * distance)))


class Zdt6(Zdt):
    """Two objectives with a concave front that is hard to cover evenly. 10 variables by default."""

    type: Literal["zdt6"] = "zdt6"
    variables: ClassVar[int] = 10

    def function(self, x: Floats) -> Floats:
        ripple = np.sin(6.0 * math.pi * x[:, 0]) ** 2
        first = 1.0 - np.exp(-4.0 * x[:, 0]) * ripple * ripple * ripple
        return _concave(first, 1.0 + 9.0 * np.sqrt(np.sqrt(_mean_of_rest(x))))


class Dtlz(TradeOff):
    objectives: int = Field(3, ge=2, le=15)
    """The number of objectives."""


class Dtlz1(Dtlz):
    """A flat front, where the objectives sum to 0.5, behind many false ones. By default there are
    four more variables than objectives."""

    type: Literal["dtlz1"] = "dtlz1"

    def usual_dimensions(self) -> int:
        return self.objectives + 4

    def reference_point(self) -> list[float]:
        return [0.55] * self.objectives

    def function(self, x: Floats) -> Floats:
        position, rest = x[:, : self.objectives - 1], x[:, self.objectives - 1 :] - 0.5
        distance = 100.0 * (sum_squares(rest) + 2.0 * sum_squares(half_wave(10.0 * rest)))
        return _fan_out(0.5 * (1.0 + distance), position, 1.0 - position)


class Dtlz2(Dtlz):
    """A front on the unit sphere. By default there are nine more variables than objectives."""

    type: Literal["dtlz2"] = "dtlz2"

    def usual_dimensions(self) -> int:
        return self.objectives + 9

    def reference_point(self) -> list[float]:
        return [1.1] * self.objectives

    def function(self, x: Floats) -> Floats:
        position, rest = x[:, : self.objectives - 1], x[:, self.objectives - 1 :] - 0.5
        # The cosine as a sine is exactly 0 at the bound, where 6e-17 would escape domination.
        cosines, sines = half_wave(0.5 - 0.5 * position), half_wave(0.5 * position)
        return _fan_out(1.0 + sum_squares(rest), cosines, sines)


@vector_kernel
def _mean_of_rest(x: Floats) -> Floats:
    """Return the mean of every variable but the first."""
    means = np.empty(len(x))
    for row in range(len(x)):
        total = 0.0
        for column in range(1, x.shape[1]):
            total += x[row, column]
        means[row] = total / (x.shape[1] - 1)
    return means


@kernel
def _convex(x: Floats) -> Floats:
    costs, means = np.empty((len(x), 2)), _mean_of_rest(x)
    for row in range(len(x)):
        distance = 1.0 + 9.0 * means[row]
        costs[row, 0], costs[row, 1] = x[row, 0], distance - np.sqrt(x[row, 0] * distance)
    return costs


def _concave(first: Floats, distance: Floats) -> Floats:
    return np.column_stack((first, distance - first**2 / distance))


@kernel
def _fan_out(radius: Floats, carried: Floats, closing: Floats) -> Floats:
    """Objective i multiplies the first M - i carried factors and the next closing one."""
    last = carried.shape[1]
    costs = np.empty((len(radius), last + 1))
    for row in range(len(radius)):
        product = radius[row]
        for factor in range(last):
            costs[row, last - factor] = product * closing[row, factor]
            product *= carried[row, factor]
        costs[row, 0] = product
    return costs
