"""Calls the user's function, and turns what it returns into replies."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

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

    def score(self, candidates: list[Any]) -> list[Reply]:
        """Make one call. A plain function gets one candidate."""
        if self.batch_size is None:
            [x] = candidates
            return [_as_reply(self._call(x))]
        if not self.takes_array:
            return _split(self._call(candidates), len(candidates))
        import numpy as np  # the client loads it for nothing else

        return _split(self._call(np.array(candidates)), len(candidates))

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
