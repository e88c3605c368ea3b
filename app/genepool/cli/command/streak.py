"""Tells a broken command from one that fails on part of the space."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

UNREADABLE_AT_FIRST = 5
FAILURES_AT_FIRST = 8
FAILURES_LATER = 30


class Streak:
    """Counts the calls in a row that gave no score, over all threads."""

    def __init__(self) -> None:
        self.failures = self.scores = self._under_way = 0
        self._changed = threading.Condition()

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._changed:
            self._under_way += 1
        try:
            yield
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def note_score(self) -> None:
        """Call this inside `call`."""
        with self._changed:
            self.scores, self.failures = self.scores + 1, 0

    def is_hopeless(self, *, is_unreadable: bool) -> bool:
        """Note a failure. Failing is often quicker, so the calls under way have the last word."""
        with self._changed:
            self.failures, scores = self.failures + 1, self.scores
            at_first = UNREADABLE_AT_FIRST if is_unreadable else FAILURES_AT_FIRST
            if self.failures < (FAILURES_LATER if scores else at_first):
                return False
            self._changed.wait_for(lambda: self.scores > scores or not self._under_way)
            return self.scores == scores
