"""The parts of a bound formula, each of which computes its value for many candidates at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from genepool.engine.arrays import Flags, Floats

Step = Callable[[Floats], Floats]
"""From a row of numbers for each candidate, to an array that broadcasts to a row for each."""


@dataclass(frozen=True)
class Operand:
    run: Step
    length: int | None = None
    """The entries of a list, or None for one number."""
    constant: bool = False
    whole: bool = False
    truth: bool = False
    """Whether it is a condition: 1 or 0, or NaN where that is unknown."""
    labels: Sequence[Any] | None = None
    """What its numbers stand for, if they are positions among labels that are not all numbers."""
    items: Sequence[Any] | None = None
    """What its entries stand for, if it is a subset's flags."""
    forced: Sequence[str] = ()
    """The items that such a subset always holds, and has no flags for."""
    present: Callable[[Floats], Flags] | None = None
    """Which entries exist, if it is a list of varying length."""

    @property
    def value(self) -> Floats:
        assert self.constant
        return self.run(np.empty((1, 0)))


def constant(value: float | Floats) -> Operand:
    """Return a number, or for an array of one dimension, a list."""
    numbers = np.asarray(value, float)
    fixed = numbers[None] if numbers.ndim else numbers
    length = len(numbers) if numbers.ndim else None
    return Operand(lambda _: fixed, length, constant=True, whole=bool((numbers % 1 == 0).all()))


def loci(span: slice, *, is_list: bool, **traits: Any) -> Operand:
    """Return the variable that these columns of the candidates' numbers hold."""
    return Operand(
        lambda rows: rows[:, span], span.stop - span.start if is_list else None, **traits
    )


def derived(run: Step, sources: Sequence[Operand], length: int | None, **traits: Any) -> Operand:
    """Return the result of a step, computed once and for all if no candidate can change it."""
    result = Operand(run, length, constant=all(each.constant for each in sources), **traits)
    if not result.constant:
        return result
    fixed = result.value
    fixed = fixed.reshape(()) if length is None else fixed
    return replace(result, run=lambda _: fixed)


def elementwise(function: Callable[..., Floats], operands: Sequence[Operand]) -> Step:
    steps = [operand.run for operand in operands]
    if len(steps) == 1:
        only = steps[0]
        return lambda rows: function(only(rows))
    return lambda rows: function(*[step(rows) for step in steps])


def in_turn(first: Operand, rest: Sequence[tuple[Callable[..., Floats], Operand]]) -> Step:
    """Return the step that folds operands in from the left, in a loop, however many they are."""
    start, steps = first.run, [(function, operand.run) for function, operand in rest]

    def run(rows: Floats) -> Floats:
        result = start(rows)
        for function, step in steps:
            result = function(result, step(rows))
        return result

    return run
