import json
import time

import pytest

from genepool.store.tables import jobs
from tests.support.api import eventually
from tests.support.jobs import external_job

TINY = {"fitness": {"type": "onemax", "length": 4}, "algorithm": {"type": "generational"}}
TINY |= {"stop": {"generations": 1}}
DAY = 86_400


@pytest.fixture
def service(request, mode):
    return request.getfixturevalue(mode)


def age(service, job, seconds):
    """Move a job's times into the past."""
    times = {name: jobs.c[name] - seconds for name in ("created_at", "updated_at", "finished_at")}
    with service.database.write() as connection:
        connection.execute(jobs.update().where(jobs.c.id == job.id).values(times))


def test_metrics_count_jobs_workers_and_requests(service):
    def counts():
        return (
            service.metric("genepool_jobs", status="succeeded"),
            service.metric("genepool_request_seconds_count", route="submit_job", status="202"),
        )

    service.wait_for_workers()
    before = counts()
    service.api.run(TINY)
    assert counts() == (before[0] + 1, before[1] + 1)
    assert service.metric("genepool_workers", queue="compute") == 2
    assert service.metric("genepool_database_up") == 1


def test_the_log_is_json_lines_that_name_the_job(service):
    job = service.api.run(TINY)
    lines = [line for line in service.log.splitlines() if not line.startswith("Genepool is at")]
    records = [json.loads(line) for line in lines]
    assert all({"event", "level", "timestamp"} <= record.keys() for record in records)
    told = [record["event"] for record in records if record.get("job_id") == job.id]
    assert told == ["job running", "job succeeded"]


def test_a_job_says_so_while_no_worker_is_alive(deploy):
    service = deploy("celery", workers=0)
    job, asked = service.api.submit(TINY), service.api.submit(external_job())
    for each in (job, asked):
        age(service, each, 10)
    assert service.api.get("/readyz") == {"status": "ok", "workers": {}}
    assert service.metric("genepool_runs_waiting", queue="compute") == 1
    assert job.status()["error"] == "No worker is alive for the compute queue"
    assert job.last["status"] == "queued"

    service.worker = service.launch("worker", "--queue", "io")
    asked.until(lambda status: (status["status"], status["error"]) == ("running", None))
    errors = [status["error"] for status in service.api.get("/v1/jobs")["items"]]
    assert errors == [None, job.last["error"]]


def test_retention_deletes_only_jobs_that_ended_long_ago(deploy, embedded):
    service = deploy(workers=1, retention_days=30)
    old, recent = service.api.run(TINY), service.api.run(TINY)
    unfinished, by_default = service.api.submit(external_job()), embedded.api.run(TINY)
    age(embedded, by_default, 1000 * DAY)
    aged_at = time.monotonic()
    for job, days in ((recent, 29), (unfinished, 31), (old, 31)):
        age(service, job, days * DAY)
    eventually(lambda: service.api.request("GET", old.path).status == 404)
    assert [job["id"] for job in service.api.get("/v1/jobs")["items"]] == [unfinished.id, recent.id]
    time.sleep(max(aged_at + 3.5 - time.monotonic(), 0))  # a whole round of chores
    assert by_default.status()["status"] == "succeeded"
