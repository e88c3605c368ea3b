"""Clients that keep one job each in flight through any fault, and check every job that ends."""

import asyncio
import itertools
import time
from collections import Counter, defaultdict

import urllib3

from tests.support.api import SETTLED, Api, JobHandle, eventually
from tests.support.jobs import GA, external_job, http_job, sphere

CONCURRENCY = 4


def has_settled(status):
    return status["status"] in SETTLED and "once there is space" not in (status["error"] or "")


class PatientApi(Api):
    """Repeats a request after a broken connection, a 503 or a 507, as a client should."""

    def request(self, *arguments, **options):
        def attempt():
            try:
                answer = Api.request(self, *arguments, **options)
            except urllib3.exceptions.HTTPError:
                return None
            return None if answer.status in (503, 507) else [answer]

        return eventually(attempt, 120, 0.1)[0]


class Traffic:
    """Submits its definitions in turn, each as soon as the one before has ended."""

    def __init__(self, api, definitions):
        self.api, self.definitions = api, definitions
        self.keys = (f"{type(self).__name__}-{number}" for number in itertools.count())
        self.jobs = []
        self.expected = [self._run(definition) for definition in definitions]

    def flow(self, done):
        for definition, expected in itertools.cycle(
            zip(self.definitions, self.expected, strict=True)
        ):
            assert self._run(definition) == expected, self.jobs[-1].id
            if done.is_set():
                return

    def position(self):
        """Return something that grows with all stored progress."""
        count = len(self.jobs)
        return count, self.api.get(self.jobs[count - 1].path)["evaluations"]

    def attend(self, job):
        job.status("?wait=5")

    def _run(self, definition):
        once = {"Idempotency-Key": next(self.keys)}
        job = JobHandle(self.api, self.api.request("POST", "/v1/jobs", definition, once).json())
        self.jobs.append(job)
        eventually(lambda: self.attend(job) or has_settled(job.last), 280, 0.005)
        assert job.last["status"] == "succeeded", job.last
        histories = [job.timeless_history(run) for run in range(definition.get("runs", 1))]
        return histories, job.result()


class BuiltInTraffic(Traffic):
    def __init__(self, api):
        job = {"fitness": {"type": "sphere", "dimensions": 1000}, "stop": {"generations": 300}}
        job |= {"seed": 1, "algorithm": GA | {"population_size": 200}}
        super().__init__(api, [job, job | {"runs": 3, "migration": {"interval": 50}}])


class HttpTraffic(Traffic):
    def __init__(self, api, serve):
        self.sent = defaultdict(list)
        self.stored_by = {}
        self.faults = Counter()
        job = http_job(serve(self._score), {"evaluations": 300}, concurrency=CONCURRENCY)
        super().__init__(api, [job])

    def note_what_is_stored(self):
        job = self.jobs[-1]
        for item in job.items("evaluations"):
            self.stored_by.setdefault((job.id, item["id"]), time.monotonic())

    def count_repeats(self):
        """Check that only calls in flight were repeated, and return how many."""
        repeats = Counter()
        for key, calls in self.sent.items():
            assert len({(str(c.x), c.request.headers["Idempotency-Key"]) for c in calls}) == 1
            assert calls[-1].at < self.stored_by.get(key, float("inf")), key
            repeats[key[0]] += len(calls) - 1
        assert all(count <= CONCURRENCY * self.faults[job] for job, count in repeats.items())
        return repeats.total()

    async def _score(self, call):
        self.sent[call.body["job_id"], call.body["id"]].append(call)
        await asyncio.sleep(0.02)
        return sphere(call.x)


class AskingTraffic(Traffic):
    def __init__(self, api):
        self.told = set()
        super().__init__(api, [external_job({"evaluations": 100}, asynchronous=False)])

    def attend(self, job):
        asked = job.post("ask", {"count": 3, "wait": 1, "lease_seconds": 2})["candidates"]
        keys = {(job.id, candidate["id"]) for candidate in asked}
        assert not keys & self.told, "An acknowledged result was lost"
        time.sleep(0.03)
        results = [{"id": each["id"], "fitness": sphere(each["x"])} for each in asked]
        job.last = job.post("tell", {"results": results})
        self.told |= keys
