import json
from concurrent.futures import ThreadPoolExecutor

import urllib3

from tests.support.jobs import external_job, sphere

IN_STEP = external_job({"generations": 5}, asynchronous=False)


def listen(job, headers=None):
    """Connect now, and return the events as they come: name, id and data."""
    pool = urllib3.PoolManager(timeout=120)
    url = f"{job.api.url}{job.path}/events"
    response = pool.request("GET", url, headers=headers, preload_content=False)
    assert response.headers["Content-Type"].startswith("text/event-stream")

    def events():
        with response:
            lines = (line.decode().partition(": ")[2].strip() for line in response)
            for name, identifier, data, _ in zip(*[lines] * 4, strict=False):
                yield name, identifier, json.loads(data)

    return events()


def rows(events):
    return [row for name, _, data in events if name == "history" for row in data["items"]]


def score(job, until):
    while not until(job.status()):
        candidates = job.post("ask", {"count": 10, "wait": 0.2})["candidates"]
        job.post(
            "tell", {"results": [each | {"fitness": sphere(each["x"])} for each in candidates]}
        )


def has_ended(status):
    return status["status"] == "succeeded"


def test_a_broken_stream_resumes_with_no_gap_and_no_repeat(api):
    job, first = api.submit(IN_STEP), []
    stream = listen(job)
    score(job, lambda status: status["generation"] >= 1)
    while not rows(first):
        first.append(next(stream))
    stream.close()
    rest = listen(job, {"Last-Event-ID": first[-1][1]})
    score(job, has_ended)
    rest = list(rest)
    assert rows(rest)
    assert rows(first + rest) == job.items("history")
    assert rest[-1] == ("status", "5", job.last)


def test_two_hundred_listeners_each_get_everything(api):
    job = api.submit(IN_STEP)
    streams = [listen(job) for _ in range(200)]
    with ThreadPoolExecutor(200) as pool:
        heard = pool.map(list, streams)
        score(job, has_ended)
    history = job.items("history")
    assert all((rows(events), events[-1][2]) == (history, job.last) for events in heard)


def test_a_stream_ends_when_its_job_is_deleted(embedded):
    job = embedded.api.submit(IN_STEP)
    stream = listen(job)
    assert next(stream)[0] == "status"
    embedded.api.request("DELETE", job.path)
    assert rows(stream) == []
