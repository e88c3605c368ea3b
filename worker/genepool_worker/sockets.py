"""Keeps an `io` process's calls within the limit on its open files."""

import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog

_OTHER_FILES = 200
"""For the database, the broker, webhooks and the kernel cache."""
_WANTED_FILES = 2**20

log = structlog.get_logger()


def raise_open_files_limit() -> int:
    """Lift the soft limit, which is often 1,024, as far as allowed, and return it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = _WANTED_FILES if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError, OSError):  # macOS has a ceiling below its hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


class Sockets:
    """A run reserves its sockets for as long as it is loaded, since idle ones stay open."""

    def __init__(self, open_files: int) -> None:
        self.free = max(open_files - _OTHER_FILES, 1)

    @contextmanager
    def reserved(self, wanted: int) -> Iterator[int]:
        """Give as many as are wanted, but always leave some for the next run."""
        granted = min(wanted, max(self.free * 2 // 3, 1))
        if granted < wanted:
            log.warning("the limit on open files lowers a run's concurrency", calls=granted)
        self.free -= granted
        try:
            yield granted
        finally:
            self.free += granted
