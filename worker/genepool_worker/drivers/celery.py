"""Wakes a worker process with a Celery task."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from celery.worker import state

from genepool.jobs.broker import WAKE_TASK, CeleryNotifier
from genepool.store.jobs import Queue
from genepool_worker.worker import HEARTBEAT_SECONDS, Worker


@dataclass
class CeleryDriver:
    broker_url: str = field(repr=False)

    @cached_property
    def _notifier(self) -> CeleryNotifier:
        return CeleryNotifier(self.broker_url)

    def notifier(self) -> CeleryNotifier:
        return self._notifier

    def ring_again(self, queue: Queue) -> None:
        if self._notifier.backlog(queue) == 0:
            self._notifier.notify(queue)

    def listen(self, worker: Worker, wake: Callable[[], None]) -> None:
        celery = self._notifier.celery

        def wake_task() -> None:
            wake()

        celery.task(wake_task, name=WAKE_TASK)
        threading.Thread(target=_stop_celery_with, args=(worker,), daemon=True).start()
        # Unlike `celery.Worker`, this leaves the process's signal handlers and logs alone.
        # The supervisor gives each process one core's work, so Celery needs no pool of its own.
        celery.WorkController(
            queues=[worker.queue],
            pool_cls="solo",
            concurrency=1,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        ).start()


def _stop_celery_with(worker: Worker) -> None:
    while not worker.is_stopping:
        time.sleep(HEARTBEAT_SECONDS)
    state.should_stop = 0  # the exit code, which Celery's loop looks for
