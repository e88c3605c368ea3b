"""Keeps a set of worker processes alive."""

import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess

import structlog

from genepool.settings import ServiceSettings
from genepool.store.jobs import Queue
from genepool_worker.process import Driver, work

_CHECK_SECONDS = 0.2
_SHUTDOWN_SECONDS = 8

log = structlog.get_logger()


@contextmanager
def supervised(
    settings: ServiceSettings, queues: list[Queue], driver: Driver, log_level: int = logging.INFO
) -> Iterator[None]:
    """Run a process for each entry of `queues` while inside."""
    # A fork server imports the engine once for all, and has none of this process's connections.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([work.__module__, type(driver).__module__])
    stopping = threading.Event()

    def start(queue: Queue) -> BaseProcess:
        process = context.Process(
            target=work, args=(settings, queue, driver, log_level), name=queue
        )
        process.start()
        return process

    thread = threading.Thread(target=_supervise, args=(queues, start, stopping), name="supervisor")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _supervise(
    queues: list[Queue], start: Callable[[Queue], BaseProcess], stopping: threading.Event
) -> None:
    # The block is inherited, so that Ctrl-C spares a process that is still starting.
    resource_tracker.ensure_running()  # starting it later would lift the block
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    processes: list[BaseProcess] = [start(queue) for queue in queues]
    while not stopping.wait(_CHECK_SECONDS):
        for index, process in enumerate(processes):
            if not process.is_alive() and not stopping.is_set():
                log.warning("restarting a worker", queue=queues[index], exit_code=process.exitcode)
                try:
                    processes[index] = start(queues[index])
                except (OSError, EOFError) as error:  # out of memory, or the fork server just died
                    log.warning("cannot start a worker yet", error=str(error))
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _SHUTDOWN_SECONDS
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
