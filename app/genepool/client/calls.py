"""Calls the user's function, and turns what it returns into replies."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from inspect import isgeneratorfunction
from types import GeneratorType
from typing import Any

from genepool.steps import PRUNED, follow

Function = Callable[[Any], Any]
Catch = type[Exception] | tuple[type[Exception], ...]
Reply = dict[str, Any]

REPLY_KEYS = ("fitness", "constraints", "equalities", "info", "error")


class UnusableResultError(TypeError):
    """The function returned, but no score. `catch` does not cover that."""


@dataclass(frozen=True)
class Calls:
    function: Function
    executor: Executor | None = None
    catch: Catch = ()
    batch_size: int | None = None
    """The most candidates in a call of a vectorized function, or None for a plain one."""
    takes_array: bool = False

    def __post_init__(self) -> None:
        if isgeneratorfunction(self.function) and (self.executor or self.batch_size):
            raise ValueError("A function that yields runs here, one candidate to a call")

    def score(
        self, candidates: list[Any], should_stop: Callable[[float, float], bool]
    ) -> list[Reply | None]:
        """Make one call. A plain function gets one candidate, and has no reply if it is pruned."""
        if self.batch_size is None:
            [x] = candidates
            value = self._call(x)
            value = follow(value, should_stop) if isinstance(value, GeneratorType) else value
            return [None if value is PRUNED else _as_reply(value)]
        if not self.takes_array:
            return [*_split(self._call(candidates), len(candidates))]
        import numpy as np  # the client loads it for nothing else

        return [*_split(self._call(np.array(candidates)), len(candidates))]

    def _call(self, argument: Any) -> Any:
        if self.executor is None:
            return self.function(argument)
        return self.executor.submit(self.function, argument).result()


def _as_reply(value: Any) -> Reply:
    if value is None:
        raise UnusableResultError(
            "The function returned None. For a candidate with no score, return NaN"
        )
    if type(value) is not float and isinstance(value, Mapping):
        return dict(value)
    return {"fitness": value}


def _split(values: Any, count: int) -> list[Reply]:
    """Read a result for each candidate, or a dict that has a row for each under every key."""
    if not isinstance(values, Mapping):
        return [_as_reply(value) for value in _rows(values, count)]
    unknown = dict.fromkeys(key for key in values if key not in REPLY_KEYS)
    columns = {key: _rows(values[key], count) for key in REPLY_KEYS if key in values}
    return [unknown | {key: rows[at] for key, rows in columns.items()} for at in range(count)]


def _rows(values: Any, count: int) -> list[Any]:
    rows = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(rows, list | tuple) or len(rows) != count:
        found = len(rows) if isinstance(rows, list | tuple) else f"a {type(rows).__name__}"
        raise UnusableResultError(f"Expected a result for each of {count} candidates, not {found}")
    return list(rows)
