"""A run's running time, which leaves out compiling."""

from time import perf_counter

from genepool.engine.jit.process import compile_timer


class Stopwatch:
    def __init__(self, seconds: float) -> None:
        self._compiling = compile_timer()
        self._latest = seconds
        self._offset: float | None = None
        self.set_running(True)

    def read(self) -> float:
        if self._offset is not None:
            now = perf_counter() - self._compiling.seconds + self._offset
            if now > self._latest:  # another thread's compiling is subtracted only when it ends
                self._latest = now
        return self._latest

    def set_running(self, running: bool) -> None:
        seconds = self.read()
        self._offset = seconds - perf_counter() + self._compiling.seconds if running else None
