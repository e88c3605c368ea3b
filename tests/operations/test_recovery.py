"""One kind of trouble at a time. test_faults.py mixes them."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest
from sqlalchemy import func, select

from genepool.store.tables import checkpoints, runs
from tests.support.api import eventually
from tests.support.deployment import full_disk, kill_group
from tests.support.endpoint import reply
from tests.support.jobs import BOX, GA, external_job, http_job, sphere

ENDLESS = {"fitness": {"type": "sphere"}, "encoding": BOX | {"length": 500}, "algorithm": GA}
ENDLESS |= {"seed": 1, "stop": {"seconds": 600}}
TINY = ENDLESS | {"stop": {"generations": 3}}


class Gate:
    """An endpoint that holds every call after the first 12 until it is opened."""

    def __init__(self, serve):
        self.opened = threading.Event()
        self.endpoint = serve(self._answer)

    def wait_until_full(self):
        eventually(lambda: len(self.endpoint.calls) == 16, 30)

    async def _answer(self, call):
        if len(self.endpoint.calls) > 12:
            while not self.opened.is_set():
                await asyncio.sleep(0.01)
        return sphere(call.x)


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def assert_unavailable(answer):
    assert (answer.status, answer.headers["Content-Type"]) == (503, "application/problem+json")


def test_a_job_of_many_runs_starves_no_other(api):
    large = api.submit(ENDLESS | {"runs": 100})
    large.until(lambda status: status["evaluations"])
    assert api.run(TINY).last["status"] == "succeeded"
    assert any(run["evaluations"] == 0 for run in large.result()["runs"])  # it went ahead of these
    api.request("DELETE", large.path)


def test_an_unreadable_checkpoint_fails_its_job_and_keeps_the_result(breakable, mode):
    service = breakable(mode)
    job = service.api.run(TINY)
    result, history = job.result(), job.items("history")
    newest = checkpoints.c.run == select(func.max(runs.c.id)).scalar_subquery()
    with service.database.write() as connection:
        state = connection.execute(select(checkpoints.c.state).where(newest)).scalar_one()
        connection.execute(checkpoints.update().where(newest).values(state=state[:-1]))
    job.post("resume", {"stop": {"generations": 6}})
    assert job.wait()["status"] == "failed"
    assert job.last["error"] == "Stored state cannot be read: it is damaged"
    assert (job.result()["best"], job.items("history")) == (result["best"], history)
    assert service.api.request("GET", f"{job.path}/population").status == 409


def test_a_job_that_keeps_killing_its_worker_fails_and_can_be_resumed(breakable, serve):
    service = breakable("embedded")

    def kill_the_workers(call):
        for process in service.worker_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return 1

    endpoint = serve(kill_the_workers)
    job = service.api.run(http_job(endpoint, concurrency=1))
    assert (job.last["status"], len(endpoint.calls)) == ("failed", 5)
    assert job.last["error"] == "Its worker died 5 times in a row without any progress"
    endpoint.handler = lambda call: 1
    job.post("resume")
    assert job.wait()["status"] == "succeeded"


def test_crashes_fail_the_job_that_causes_them_and_not_a_slow_one_beside_it(breakable, serve):
    service, released = breakable("embedded"), threading.Event()

    async def slow(call):
        while not released.is_set():
            await asyncio.sleep(0.02)
        return 1

    def kill_the_workers(call):
        for process in service.worker_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return 1

    innocent = service.api.submit(http_job(endpoint := serve(slow), concurrency=1))
    eventually(lambda: endpoint.calls)
    guilty = service.api.run(http_job(serve(kill_the_workers), concurrency=1))
    assert "died 5 times" in guilty.last["error"]
    released.set()
    assert innocent.wait()["status"] == "succeeded"


def test_a_frozen_worker_is_replaced(breakable):
    service = breakable("embedded")
    service.api.run(TINY)
    frozen = service.worker_processes()
    for process in frozen:
        process.suspend()
    eventually(lambda: len(service.events("killing a frozen worker")) == len(frozen))
    assert service.api.run(TINY).last["status"] == "succeeded"


def test_sigterm_checkpoints_finishes_the_calls_in_flight_and_exits(breakable, mode, serve):
    service, gate = breakable(mode), Gate(serve)
    built_in, called = service.api.submit(ENDLESS), service.api.submit(http_job(gate.endpoint))
    built_in.until(lambda status: status["generation"])
    gate.wait_until_full()
    commands = list(filter(None, (service.server, service.worker)))
    workers = service.worker_processes()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(service.api.request, "GET", f"{built_in.path}?wait=60")
        seen = built_in.last["generation"]
        built_in.until(lambda status: status["generation"] > seen + 2000)  # the wait has begun
        for command in commands:
            command.terminate()
        assert_unavailable(waiting.result())
    gate.opened.set()
    assert [command.wait(30) for command in commands] == [0] * len(commands)
    assert not any(process.is_running() for process in workers)
    with service.database.read() as connection:
        assert connection.execute(select(runs).where(runs.c.leased)).all() == []

    service.start()
    assert built_in.post("cancel")["generation"] > seen
    assert (called.wait()["status"], len(gate.endpoint.calls)) == ("succeeded", 40)


@pytest.mark.parametrize(
    ("mode", "trouble"),
    [("embedded", full_disk), ("celery", lambda service: stopped(service.postgres))],
    ids=["full disk", "database outage"],
)
def test_storage_trouble_gives_503_and_loses_nothing(breakable, mode, trouble, serve):
    service, gate = breakable(mode), Gate(serve)
    api = service.api
    called, asked = api.submit(http_job(gate.endpoint)), api.submit(external_job())
    told = [{"id": asked.post("ask", {"wait": 60})["candidates"][0]["id"], "fitness": -1}]
    gate.wait_until_full()
    stored = len(api.get("/v1/jobs")["items"])
    with trouble(service):
        gate.opened.set()
        eventually(lambda: gate.endpoint.in_flight == 0)
        assert_unavailable(api.request("POST", "/v1/jobs", TINY))
        assert_unavailable(api.request("POST", f"{asked.path}/tell", {"results": told}))
        assert api.request("GET", "/healthz").status == 200
        for path in (called.path, "/readyz"):
            assert api.request("GET", path).status == (503 if service.on_celery else 200)
        threading.Event().wait(1.5)  # past the lease
    assert len(api.get("/v1/jobs")["items"]) == stored
    assert asked.post("tell", {"results": told})["rejected"] == []
    asked.until(lambda status: status["best_fitness"] == -1)
    assert (called.wait()["status"], len(gate.endpoint.calls)) == ("succeeded", 40)
    assert called.timeless_history() == api.run(http_job(gate.endpoint)).timeless_history()
    assert "database-password" not in service.log


def test_a_job_accepted_while_the_broker_is_down_runs_when_it_is_back(breakable):
    service = breakable("celery")
    with stopped(service.broker):
        assert_unavailable(service.api.request("GET", "/readyz"))
        job = service.api.submit(TINY)
    assert job.wait()["status"] == "succeeded"
    assert service.api.get("/readyz")["status"] == "ok"


def test_a_webhook_outlives_the_service(breakable, serve):
    service, receiver = breakable("embedded"), serve(lambda call: reply(503))
    job = service.api.run(TINY | {"webhook": {"url": receiver.url}})
    eventually(lambda: service.events("a webhook failed"))
    threading.Event().wait(0.2)  # or the retry would wait for the attempt's time limit
    kill_group(service.server)
    receiver.calls.clear()
    receiver.handler = lambda call: 1
    service.start()
    assert eventually(lambda: receiver.calls)[0].body["data"]["id"] == job.id


def test_a_worker_that_starts_during_a_database_outage_waits(breakable):
    service = breakable("celery")
    kill_group(service.worker)
    service.postgres.stop()
    try:
        earlier = len(service.log)
        service.start_worker()
        eventually(lambda: "unavailable" in service.log[earlier:] or service.worker.poll())
    finally:
        service.postgres.start()
    assert service.api.run(TINY).last["status"] == "succeeded"
