"""Calls a running service over HTTP, as any client would."""

import json
import time

import urllib3

SETTLED = ("succeeded", "failed", "cancelled", "paused")


def eventually(check, seconds=60, interval=0.02):
    """Return the first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "The condition was never met"
        time.sleep(interval)
    return value


class Api:
    def __init__(self, url, key=None):
        self.url = url
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._pool = urllib3.PoolManager(retries=False, timeout=90, maxsize=16)

    def request(self, method, path, body=None, headers=None):
        """Return the response, whatever its status. A body is bytes or a JSON value."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = self.headers | (headers or {})
        return self._pool.request(method, self.url + path, body=content, headers=headers)

    def get(self, path):
        return self._json(self.request("GET", path))

    def post(self, path, body=None):
        return self._json(self.request("POST", path, body))

    def upload(self, content, file_format):
        return self.post(f"/v1/datasets?format={file_format}", content)["id"]

    def submit(self, definition):
        return JobHandle(self, self.post("/v1/jobs", definition))

    def run(self, definition):
        """Submit a job, and return it once it has ended or paused."""
        job = JobHandle(self, self.post("/v1/jobs?wait=60", definition))
        if job.last["status"] not in SETTLED:
            job.wait()
        return job

    @staticmethod
    def _json(response):
        assert response.status < 300, f"{response.status} {response.data.decode()}"
        return response.json()


class JobHandle:
    def __init__(self, api, status):
        self.api = api
        self.id = status["id"]
        self.path = f"/v1/jobs/{self.id}"
        self.last = status
        """The latest status that was read."""

    def status(self, query=""):
        self.last = self.api.get(self.path + query)
        return self.last

    def wait(self, seconds=280):
        eventually(lambda: self.status("?wait=30")["status"] in SETTLED, seconds)
        return self.last

    def until(self, condition, seconds=60):
        eventually(lambda: condition(self.status()), seconds)
        return self.last

    def get(self, part):
        return self.api.get(f"{self.path}/{part}")

    def post(self, action, body=None):
        return self.api.post(f"{self.path}/{action}", body)

    def result(self):
        return self.get("result")

    def items(self, part, query=""):
        """Return every page's items."""
        page = self.get(f"{part}?limit=10000{query}")
        items = page["items"]
        while page["next"] is not None:
            page = self.get(f"{part}?limit=10000{query}&after={page['next']}")
            items += page["items"]
        return items

    def timeless_history(self, run=0):
        return [row | {"seconds": None} for row in self.items("history", f"&run={run}")]
