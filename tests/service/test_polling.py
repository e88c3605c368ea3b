"""A client that polls with the latest `updated_at` that it has seen misses no change."""

from genepool.store import jobs
from genepool.store.database import Database
from genepool.store.status import update_job

JOB = {"fitness": {"type": "onemax", "length": 4}, "stop": {"generations": 0}}


def latest(*pages):
    return max((item["updated_at"] for page in pages for item in page["items"]), key=in_order)


def in_order(stamp):
    return stamp.removesuffix("Z")


def extend(job):
    job.post("resume", {"stop": {"generations": 1}})
    job.wait()


def test_a_change_to_an_earlier_page_is_not_hidden_by_one_to_a_later(api):
    older, newer = (api.run(JOB | {"tags": ["paged"]}) for _ in range(2))
    query = "/v1/jobs?tag=paged&changed_after=2000-01-01T00:00:00Z&limit=1"
    first = api.get(query)
    extend(newer)
    extend(older)
    second = api.get(f"{query}&after={first['next']}")
    assert [page["items"][0]["id"] for page in (first, second)] == [newer.id, older.id]
    polled = api.get(f"/v1/jobs?tag=paged&changed_after={latest(first, second)}")
    assert [(item["id"], item["generation"]) for item in polled["items"]] == [
        (newer.id, 1),
        (older.id, 1),
    ]


def test_a_slow_commit_is_not_hidden_by_a_later_and_quicker_one(celery):
    api, database = celery.api, Database(celery.environment["GENEPOOL_DATABASE_URL"])
    slow, quick = (api.run(JOB | {"tags": ["overtaken"]}) for _ in range(2))
    with database.write() as connection:
        update_job(connection, jobs.find_job(connection, "default", slow.id, lock=True), name="new")
        extend(quick)
        seen = api.get("/v1/jobs?tag=overtaken")
    database.engine.dispose()
    polled = api.get(f"/v1/jobs?tag=overtaken&changed_after={latest(seen)}")
    assert "new" in [item["name"] for item in polled["items"]]
