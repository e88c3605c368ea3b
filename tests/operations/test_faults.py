"""Seeded faults on real processes, with every kind of job in flight.

By default each kind of fault strikes once. `make faults` deals many more.
"""

import itertools
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from genepool.jobs.broker import CeleryNotifier
from genepool.store.jobs import QUEUES
from tests.support.api import eventually
from tests.support.deployment import kill_group
from tests.support.traffic import AskingTraffic, BuiltInTraffic, HttpTraffic, PatientApi

FAULTS = int(os.environ.get("FAULTS", 0))
SEED = int(os.environ.get("FAULT_SEED", 1))


def signal_some_workers(service, dice, how):
    workers = eventually(service.worker_processes)
    chosen = [each for each in workers if dice.random() < 0.5] or workers[:1]
    signal_all(chosen, how)
    return chosen


def signal_all(processes, how):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)


def kill_workers(service, dice):
    signal_some_workers(service, dice, signal.SIGKILL)


def freeze_workers(service, dice):
    frozen = signal_some_workers(service, dice, signal.SIGSTOP)
    time.sleep(dice.uniform(1.6, 2.2))  # a lease lasts 1 s
    signal_all(frozen, signal.SIGCONT)


def kill_the_api(service, dice):
    """Embedded, this orphans the workers, which must checkpoint and go."""
    service.server.kill()
    service.server.wait()
    service.start_server()


def kill_a_machine(service, dice):
    kill_group(service.worker or service.server)
    (service.start_worker if service.on_celery else service.start_server)()


def restart_postgres(service, dice):
    restart(service.postgres, dice, dice.choice([signal.SIGINT, signal.SIGQUIT]))  # or crash


def restart_redis(service, dice):
    restart(service.broker, dice, signal.SIGKILL)


def restart(server, dice, how):
    server.stop(how)
    time.sleep(dice.uniform(0, 1.5))
    server.start()


def flush_redis(service, dice):
    for _ in range(50):
        service.broker.client.flushall()
        time.sleep(0.01)


def repeat_messages(service, dice):
    for queue in QUEUES:
        CeleryNotifier(service.broker.url).notify(queue, dice.randint(10, 50))


ANYWHERE = [kill_workers, freeze_workers, kill_the_api, kill_a_machine]
ON_CELERY = [restart_postgres, restart_redis, flush_redis, repeat_messages]


def deal(kinds, dice):
    decks = (dice.sample(kinds, len(kinds)) for _ in itertools.count())
    return list(itertools.islice(itertools.chain.from_iterable(decks), FAULTS or len(kinds)))


def wait_for_progress(clients, flows):
    for client, flow, mark in zip(clients, flows, [c.position() for c in clients], strict=True):
        eventually(lambda: flow.done() or client.position() > mark, 120, 0.05)  # noqa: B023
        assert not flow.done(), flow.result()


@pytest.mark.timeout(300 + 30 * FAULTS)
def test_no_fault_loses_work_or_changes_a_history(breakable, mode, serve):
    service, dice, done = breakable(mode), random.Random(SEED), threading.Event()
    if service.on_celery:
        service.launch("worker", "--queue", "io")  # to take over from a frozen one
    api = PatientApi(service.api.url)
    clients = [BuiltInTraffic(api), http := HttpTraffic(api, serve), AskingTraffic(api)]
    faults = deal(ANYWHERE + ON_CELERY * service.on_celery, dice)
    with ThreadPoolExecutor() as pool:
        flows = [pool.submit(client.flow, done) for client in clients]
        try:
            for number, fault in enumerate(faults):
                if number % 4 != 3:  # every fourth strikes before the service has recovered
                    wait_for_progress(clients, flows)
                    http.note_what_is_stored()
                time.sleep(dice.uniform(0, 0.3))
                print(number, fault.__name__, flush=True)
                first = len(http.jobs) - 1
                fault(service, dice)
                http.faults.update(job.id for job in http.jobs[first:])
        finally:
            done.set()
    for flow in flows:
        flow.result()
    jobs = sum(len(client.jobs) for client in clients)
    assert api.get("/v1/jobs?status=queued&status=running&status=paused")["items"] == []
    assert service.metric("genepool_jobs", status="succeeded") == jobs
    repeats = http.count_repeats()
    print(
        f"{mode}: {len(faults)} faults, {jobs} jobs, {repeats} of {len(http.sent)} calls repeated"
    )
