"""The classic test functions of real variables. Each has its minimum, 0, inside its usual box."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes
from genepool.engine.encoding import MAX_LENGTH, Encoding
from genepool.engine.encodings.numbers import Real
from genepool.engine.kernel import inline_kernel, kernel, vector_kernel
from genepool.engine.landscape import Landscape
from genepool.engine.parts import FieldError
from genepool.problems.dataset import Datasets
from genepool.problems.fitness import Problem, fitting_encoding

_SINE_SERIES = tuple(
    (-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11)
)


@dataclass(eq=False)
class FunctionLandscape(Landscape):
    function: Callable[[Genes], Floats]

    def evaluate(self, values: Genes) -> Floats:
        return self.function(values)


class ContinuousFunction(Problem):
    box: ClassVar[tuple[float, float]]
    dimensions: int | None = Field(None, ge=1, le=MAX_LENGTH)
    """The number of variables. An encoding implies it."""

    @abstractmethod
    def function(self, x: Floats) -> Floats: ...

    def load(self, encoding: Encoding | None, datasets: Datasets) -> Landscape:
        dimensions = self.dimensions or (encoding and encoding.dimensions)
        if not dimensions:
            raise FieldError("Give the number of dimensions, or an encoding", "dimensions")
        natural = Real(length=dimensions, low=self.box[0], high=self.box[1])
        fitting = fitting_encoding(encoding, natural, "integer")
        return FunctionLandscape(fitting, "minimize", self.function)


class Sphere(ContinuousFunction):
    """The sum of squares, on -5.12 to 5.12."""

    type: Literal["sphere"] = "sphere"
    box: ClassVar[tuple[float, float]] = (-5.12, 5.12)

    def function(self, x: Floats) -> Floats:
        return sum_squares(x)


class Rastrigin(ContinuousFunction):
    """A bowl with a local minimum near every whole number, on -5.12 to 5.12."""

    type: Literal["rastrigin"] = "rastrigin"
    box: ClassVar[tuple[float, float]] = (-5.12, 5.12)

    def function(self, x: Floats) -> Floats:
        return sum_squares(x) + 20.0 * sum_squares(half_wave(x))


class Rosenbrock(ContinuousFunction):
    """A narrow curved valley with its minimum at all ones, on -5 to 10."""

    type: Literal["rosenbrock"] = "rosenbrock"
    box: ClassVar[tuple[float, float]] = (-5.0, 10.0)

    def function(self, x: Floats) -> Floats:
        return _rosenbrock(x)


class Ackley(ContinuousFunction):
    """A nearly flat, rippled plain with one deep funnel, on -32.768 to 32.768."""

    type: Literal["ackley"] = "ackley"
    box: ClassVar[tuple[float, float]] = (-32.768, 32.768)

    def function(self, x: Floats) -> Floats:
        radius = np.sqrt(sum_squares(x) / x.shape[1])
        ripple = sum_squares(half_wave(x)) / x.shape[1]
        return np.asarray(-20.0 * np.expm1(-0.2 * radius) - math.e * np.expm1(-2.0 * ripple))


class Griewank(ContinuousFunction):
    """A wide bowl with a product of cosines laid over it, on -600 to 600."""

    type: Literal["griewank"] = "griewank"
    box: ClassVar[tuple[float, float]] = (-600.0, 600.0)

    def function(self, x: Floats) -> Floats:
        half_turns = x / (2.0 * math.pi * np.sqrt(np.arange(1, x.shape[1] + 1)))
        cosines = 1.0 - 2.0 * half_wave(half_turns) ** 2
        return np.asarray(sum_squares(x) / 4000.0 + (1.0 - cosines.prod(axis=1)))


class Schwefel(ContinuousFunction):
    """Its minimum, at 420.9687 in every variable, is far from the next best. On -500 to 500."""

    type: Literal["schwefel"] = "schwefel"
    box: ClassVar[tuple[float, float]] = (-500.0, 500.0)

    def function(self, x: Floats) -> Floats:
        sines = half_wave(np.sqrt(np.abs(x)) / math.pi)
        return np.asarray((418.9828872724338 - x * sines).sum(axis=1))


@vector_kernel
def sum_squares(x: Floats) -> Floats:
    totals = np.empty(len(x))
    for row in range(len(x)):
        total = 0.0
        for column in range(x.shape[1]):
            total += x[row, column] ** 2
        totals[row] = total
    return totals


@inline_kernel
def sine_of_half_turns(x: float) -> float:
    """Return sin(pi * x) from its series, which vectorizes where the library's sine does not."""
    nearest = np.rint(x)
    rest = x - nearest
    series = 0.0
    for power in range(len(_SINE_SERIES) - 1, -1, -1):
        series = series * (rest * rest) + _SINE_SERIES[power]
    return float(series * (rest if np.rint(0.5 * nearest) * 2.0 == nearest else -rest))


@kernel
def half_wave(x: Floats) -> Floats:
    """Return sin(pi * x). Since 1 - cos(2 pi x) is twice its square, it serves cosines too."""
    flat, sines = x.reshape(-1), np.empty(x.size)
    for index in range(len(flat)):
        sines[index] = sine_of_half_turns(flat[index])
    return sines.reshape(x.shape)


@vector_kernel
def _rosenbrock(x: Floats) -> Floats:
    totals = np.empty(len(x))
    for row in range(len(x)):
        total = 0.0
        for column in range(x.shape[1] - 1):
            here = x[row, column]
            total += 100.0 * (x[row, column + 1] - here * here) ** 2 + (1.0 - here) ** 2
        totals[row] = total
    return totals
