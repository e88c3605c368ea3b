"""Follows a fitness function that is a generator, and yields its intermediate scores."""

from collections.abc import Callable, Generator
from contextlib import closing
from numbers import Real
from typing import Any

PRUNED = object()


def follow(trial: Generator[Any, None, Any], should_stop: Callable[[float, float], bool]) -> Any:
    """Return the trial's result, or `PRUNED` once `should_stop(step, score)` is true.

    A trial yields a score, whose steps count from 1, or a pair of step and score. Its result is
    what it returns, or else its last score.
    """
    step, score = 0.0, None
    with closing(trial):
        while True:
            try:
                value = next(trial)
            except StopIteration as end:
                return score if end.value is None else end.value
            step, score = _read(value, step + 1)
            if should_stop(step, score):
                return PRUNED


def _read(value: Any, next_step: float) -> tuple[float, float]:
    pair = value if isinstance(value, tuple) else (next_step, value)
    numbers = [each.tolist() if hasattr(each, "tolist") else each for each in pair]
    if len(numbers) != 2 or not all(isinstance(each, Real) for each in numbers):
        raise NotAStepError(f"Yield a score, or a pair of step and score, and not {value!r:.80}")
    return float(numbers[0]), float(numbers[1])


class NotAStepError(TypeError):
    pass
