"""A worker's periodic chores. Every process does them, so none needs a process of its own."""

import itertools
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from genepool.store import clock_changes, leases, presence
from genepool.store.database import OUTAGES
from genepool_worker.worker import Worker

_SWEEP_SECONDS = 0.5
_SWEEPS_PER_ANNOUNCEMENT = 6
_PRESENCE_SECONDS = 10


class Sweeper:
    def __init__(self, worker: Worker, on_overdue: Callable[[], None]) -> None:
        """`on_overdue` is called while a run is due and unclaimed, as after a lost message."""
        self._worker, self._on_overdue = worker, on_overdue
        self._id = secrets.token_hex(8)
        threading.Thread(target=self._sweep_forever, name="sweeper", daemon=True).start()

    def close(self) -> None:
        with suppress(*OUTAGES), self._worker.database.write() as connection:
            presence.withdraw(connection, self._id)

    def _sweep_forever(self) -> None:
        for sweep in itertools.count():
            if self._worker.is_stopping:
                return
            with suppress(*OUTAGES):
                self._sweep(announces=sweep % _SWEEPS_PER_ANNOUNCEMENT == 0)
            time.sleep(_SWEEP_SECONDS)

    def _sweep(self, *, announces: bool) -> None:
        worker = self._worker
        with worker.database.read() as connection:
            overdue = leases.next_due(connection, worker.queue, overdue=_SWEEP_SECONDS)
        if overdue:
            self._on_overdue()
        if announces:
            with worker.database.write() as connection:
                presence.announce(connection, self._id, worker.queue, _PRESENCE_SECONDS)
            clock_changes.reschedule(worker.database, worker.queue, worker.settings.lease_seconds)
