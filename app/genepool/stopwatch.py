"""A run's running time, which leaves out compiling."""

from time import perf_counter
from typing import Any

from numba.core import event


class _CompileTimer(event.Listener):  # type: ignore[misc]
    """Adds up the time under numba's compiler lock, which covers loading from its cache too."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._depth = 0
        self._since = 0.0

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._since = perf_counter()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds += perf_counter() - self._since


_compiling = _CompileTimer()
event.register("numba:compiler_lock", _compiling)


class Stopwatch:
    def __init__(self, seconds: float) -> None:
        self._latest = seconds
        self._offset: float | None = None
        self.set_running(True)

    def read(self) -> float:
        if self._offset is not None:
            now = perf_counter() - _compiling.seconds + self._offset
            if now > self._latest:  # another thread's compiling is subtracted only when it ends
                self._latest = now
        return self._latest

    def set_running(self, running: bool) -> None:
        seconds = self.read()
        self._offset = seconds - perf_counter() + _compiling.seconds if running else None
