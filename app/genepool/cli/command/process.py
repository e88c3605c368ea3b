"""Runs programs, each in a process group of its own, so that all it started can be ended."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

_GRACE_SECONDS = 2.0
_OUTPUT_BYTES = 1_000_000
_ERROR_BYTES = 4000


@dataclass(frozen=True)
class Finished:
    code: int | None
    """The exit code, negative for a signal, or None after a time-out."""
    output: str
    errors: str
    """Like `output`, only the end of what was written."""


class AbandonedError(Exception):
    """The user ended the call, which says nothing about its candidate."""


class Processes:
    def __init__(self, environment: Mapping[str, str], timeout: float | None) -> None:
        self._environment, self._timeout = environment, timeout
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock, self._is_abandoned = threading.Lock(), False

    def run(self, arguments: Sequence[str], given: bytes, folder: Path | None) -> Finished:
        # Files, since a pipe blocks a program that ignores it and stays open in one's children.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(given)
            stdin.seek(0)
            with self._lock:
                self._check()
                process = subprocess.Popen(
                    arguments,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=folder,
                    env=self._environment,
                    start_new_session=True,
                )
                self._running.add(process)
            code = self._wait(process)
            self._check()
            return Finished(code, _tail(stdout, _OUTPUT_BYTES), _tail(stderr, _ERROR_BYTES))

    def abandon(self) -> None:
        """End every call under way, and start no other."""
        with self._lock:
            self._is_abandoned, running = True, list(self._running)
        _end(running)

    def _wait(self, process: subprocess.Popen[bytes]) -> int | None:
        try:
            return process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            _end([process])
            process.wait()
            return None
        finally:
            with self._lock:
                self._running.discard(process)

    def _check(self) -> None:
        if self._is_abandoned:
            raise AbandonedError


def _end(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    """Ask first, so that a simulator can give back its licence."""
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        _signal(processes, signal.SIGTERM)
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
    finally:
        _signal(processes, signal.SIGKILL)


def _signal(processes: Sequence[subprocess.Popen[bytes]], number: int) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for zombies
            os.killpg(process.pid, number)


def _tail(file: IO[bytes], size: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
    return file.read(size).decode("utf-8-sig", "replace").replace("\0", "\ufffd").strip()
