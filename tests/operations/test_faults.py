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
from sqlalchemy import select

from genepool.jobs.broker import CeleryNotifier
from genepool.store.database import OUTAGES
from genepool.store.jobs import QUEUES
from genepool.store.tables import job_sizes, jobs
from tests.support.api import eventually
from tests.support.deployment import full_disk, kill_group
from tests.support.jobs import hostile_jobs, sphere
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


def hostile_neighbour(service, dice):
    api = PatientApi(service.api.url)
    job = api.submit(dice.choice(list(hostile_jobs(service.simulator.url, rows=1000).values())))
    time.sleep(dice.uniform(1, 2))
    assert api.request("DELETE", job.path).status in (204, 404)


def fill_the_storage(service, dice):
    """A job is made to look as large as all the space, until it is deleted."""
    api = PatientApi(service.api.url)
    large = api.run({"fitness": {"type": "onemax", "length": 4}, "stop": {"generations": 0}})
    measured = job_sizes.c.job.in_(select(jobs.c.number).where(jobs.c.id == large.id))

    def is_full():
        with suppress(*OUTAGES), service.database.write() as connection:
            connection.execute(job_sizes.update().where(measured).values(bytes=2 * 10**12))
        return b"storage" in service.api.request("GET", "/readyz").data

    eventually(is_full, 120, 0.1)
    time.sleep(dice.uniform(0.6, 1.5))
    assert api.request("DELETE", large.path).status in (204, 404)


def fail_every_write(service, dice):
    with full_disk(service):
        time.sleep(dice.uniform(0.5, 1.5))


def set_the_clock(service, dice):
    service.clock.offset = 0 if service.clock.offset else -3600


ANYWHERE = [kill_workers, freeze_workers, kill_the_api, kill_a_machine]
ANYWHERE += [hostile_neighbour, fill_the_storage, set_the_clock]
EMBEDDED = [fail_every_write]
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
    service.simulator = serve(lambda call: sphere(call.x))
    api = PatientApi(service.api.url)
    clients = [BuiltInTraffic(api), http := HttpTraffic(api, serve), AskingTraffic(api)]
    faults = deal(ANYWHERE + (ON_CELERY if service.on_celery else EMBEDDED), dice)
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
    count = sum(len(client.jobs) for client in clients)
    assert api.get("/v1/jobs?status=queued&status=running&status=paused")["items"] == []
    assert service.metric("genepool_jobs", status="succeeded") == count
    repeats = http.count_repeats()
    print(
        f"{mode}: {len(faults)} faults, {count} jobs, {repeats} of {len(http.sent)} calls repeated"
    )
