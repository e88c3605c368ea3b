"""Wakes a worker process with a Celery task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from celery import signals

from genepool.jobs.broker import WAKE_TASK, CeleryBell
from genepool.store.jobs import Queue
from genepool_worker.worker import Worker


@dataclass
class CeleryDriver:
    broker_url: str = field(repr=False)

    @cached_property
    def _bell(self) -> CeleryBell:
        return CeleryBell(self.broker_url)

    def bell(self) -> CeleryBell:
        return self._bell

    def ring_again(self, queue: Queue) -> None:
        if self._bell.backlog(queue) == 0:
            self._bell.ring(queue)

    def listen(self, worker: Worker, wake: Callable[[], None]) -> None:
        celery = self._bell.celery

        def wake_task() -> None:
            wake()

        celery.task(wake_task, name=WAKE_TASK)
        signals.worker_shutting_down.connect(lambda **_: worker.stop(), weak=False)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps the process's own
        # The supervisor gives each process one core's work, so Celery needs no pool of its own.
        celery.Worker(
            queues=[worker.queue],
            pool_cls="solo",
            concurrency=1,
            quiet=True,
            redirect_stdouts=False,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        ).start()
