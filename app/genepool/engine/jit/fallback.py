"""What only adds speed may fail, with a new numba or a read-only disk, and the engine goes on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_reported: set[str] = set()


@contextmanager
def falling_back(consequence: str) -> Iterator[None]:
    """Skip the rest of a block that fails, and log the consequence once."""
    try:
        yield
    except Exception as error:
        if consequence not in _reported:
            _reported.add(consequence)
            logging.getLogger(__name__).warning("%s: %r", consequence, error)
