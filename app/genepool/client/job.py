"""One job on the service."""

import math
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from genepool.answers import (
    ACTIVE,
    Added,
    Asked,
    Evaluation,
    EvaluationStatus,
    Generation,
    Member,
    Page,
    Result,
    Status,
    Told,
)
from genepool.client.calls import Calls, Catch, Function
from genepool.client.errors import JobError, UnavailableError
from genepool.client.scoring import LEASE_SECONDS, RETRY_SECONDS, Scoring
from genepool.client.transport import Transport, log

_LONG_POLL_SECONDS = 30
_PAGE = 10_000
_ARRAYS = ("binary", "integer", "real")


class JobResult(Result):
    """The best so far, with the job's status."""

    job: Status


def is_going(status: Status) -> bool:
    """Whether the job will move on without its user.

    An endpoint that has never given a score is more likely a wrong URL than an outage.
    """
    return status.status in ACTIVE or (status.probing and status.evaluations > status.failures)


class Job:
    """A handle that holds no state of the job, so every method asks the service."""

    def __init__(self, transport: Transport, id: str) -> None:
        self.id = id
        self._transport = transport
        self._path = f"/v1/jobs/{quote(id, safe='')}"
        self._shown: set[str] = set()

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def status(self, wait: float = 0) -> Status:
        """With `wait`, answer when the job ends or pauses, or after so many seconds (up to 60)."""
        return self._transport.call(Status, "GET", self._path, query={"wait": wait or None})

    def new_warnings(self, status: Status) -> list[str]:
        """Return those of the status's warnings that this handle has not given or logged."""
        new = [warning for warning in status.warnings if warning not in self._shown]
        self._shown.update(new)
        return new

    def wait(self, timeout: float | None = None) -> Status:
        """Return once the job has ended or needs its user, or raise `TimeoutError`.

        It sits out an outage of the service or of the job's endpoint, and logs the job's warnings.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        longest = 0  # the first answer comes at once, so that warnings do not wait for the end
        while True:
            try:
                status = self.status(min(max(deadline - time.monotonic(), 0), longest))
                longest = _LONG_POLL_SECONDS
                self._log_warnings(status)
                if not is_going(status):
                    return status
                is_idle = status.status not in ACTIVE
            except UnavailableError as error:
                log.warning("%s. Still waiting for job %s", error, self.id)
                is_idle = True
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"Job {self.id} has not ended after {timeout:g} s")
            time.sleep(min(RETRY_SECONDS, left) if is_idle else 0)

    def result(self) -> JobResult:
        """Return the best so far, whatever the job's status."""
        status = self.status()  # first, so that a job seen to have ended has its final result
        result = self._transport.document("GET", f"{self._path}/result")
        return JobResult.model_validate({"job": status} | result)

    def finish(self, timeout: float | None = None) -> JobResult:
        """Wait, and return the result. Raise `JobError` if the job failed or was paused."""
        self.wait(timeout)
        result = self.result()
        if result.job.status in ("failed", "paused"):
            raise JobError(result)
        return result

    def spec(self) -> dict[str, Any]:
        return self._transport.document("GET", f"{self._path}/spec")

    def history(
        self, *, run: int = 0, after: int | None = None, points: int | None = None
    ) -> Iterator[Generation]:
        """Give every generation so far, or with `points`, about that many for a plot."""
        return self._transport.items(
            Page[Generation],
            f"{self._path}/history",
            run=run,
            after=after,
            points=points,
            limit=_PAGE,
        )

    def evaluations(self, status: EvaluationStatus | None = None) -> Iterator[Evaluation]:
        """Give a black box's evaluations, by default all but the pending ones.

        A list of them fits a job's `evaluated`.
        """
        path = f"{self._path}/evaluations"
        return self._transport.items(Page[Evaluation], path, status=status, limit=_PAGE)

    def population(self, *, run: int = 0) -> Iterator[Member]:
        return self._transport.items(Page[Member], f"{self._path}/population", run=run, limit=_PAGE)

    def csv(
        self, records: Literal["result", "history", "evaluations"], *, run: int = 0
    ) -> Iterator[bytes]:
        """Give the answer or the records as a CSV file, in pieces. Only the history is by run."""
        return self._transport.chunks(f"{self._path}/{records}", format="csv", run=run)

    def cancel(self) -> Status:
        return self._transport.call(Status, "POST", f"{self._path}/cancel")

    def pause(self) -> Status:
        return self._transport.call(Status, "POST", f"{self._path}/pause")

    def resume(self, **changes: Any) -> Status:
        """Go on with the job. `stop={"evaluations": 500}` sets a new total, and so extends it."""
        return self._transport.call(Status, "POST", f"{self._path}/resume", changes)

    def delete(self) -> None:
        self._transport.send("DELETE", self._path)

    def ask(self, count: int = 1, *, wait: float = 10, lease_seconds: float = 300) -> Asked:
        wanted = {"count": count, "wait": wait, "lease_seconds": lease_seconds}
        return self._transport.call(Asked, "POST", f"{self._path}/ask", wanted)

    def tell(self, results: Iterable[Mapping[str, Any]]) -> Told:
        """Store results such as `{"id": ..., "fitness": 1.5}`. Look at the answer's `rejected`."""
        return self._transport.call(Told, "POST", f"{self._path}/tell", {"results": list(results)})

    def add(self, results: Iterable[Mapping[str, Any]]) -> Added:
        """Store results that the search did not ask for, such as `{"x": ..., "fitness": 1.5}`."""
        body, key = {"results": list(results)}, {"Idempotency-Key": str(uuid.uuid4())}
        return self._transport.call(Added, "POST", f"{self._path}/evaluations", body, headers=key)

    def sheet(self, count: int | None = None) -> bytes:
        """Take candidates for 30 days, as CSV to fill in. Without a count, give those now out."""
        if count is None:
            query = {"status": "pending", "format": "csv"}
            return self._transport.send("GET", f"{self._path}/evaluations", query=query).data
        wanted = {"count": count, "wait": 60}
        return self._transport.send(
            "POST", f"{self._path}/ask", wanted, query={"format": "csv"}
        ).data

    def upload(self, sheet: str | os.PathLike[str] | bytes, **options: str | int) -> Added:
        """Store a filled-in sheet, CSV or xlsx, by its path or content: all of it, or nothing."""
        content = sheet if isinstance(sheet, bytes) else Path(sheet).read_bytes()
        path = f"{self._path}/evaluations"
        return self._transport.call(Added, "POST", path, content, query=options)

    def correct(self, evaluation: str, **result: Any) -> Evaluation:
        """Replace fields of a result, as with `fitness=78.5`. The earlier ones stay on record."""
        return self._transport.call(Evaluation, "PUT", self._evaluation(evaluation), result)

    def withdraw(self, evaluation: str) -> Evaluation:
        return self._transport.call(Evaluation, "DELETE", self._evaluation(evaluation))

    def drive(
        self,
        function: Function,
        *,
        parallel: int = 1,
        executor: Executor | None = None,
        catch: Catch = (),
        vectorized: bool = False,
        lease_seconds: float = LEASE_SECONDS,
    ) -> JobResult:
        """Score this external job's candidates until it ends. See `Client.minimize`."""
        if parallel < 1:
            raise ValueError("`parallel` must be at least 1")
        spec = self._spec_after_any_outage()
        fitness = spec["fitness"]
        batch_size = math.ceil(fitness.get("concurrency", 1) / parallel) if vectorized else None
        calls = Calls(function, executor, catch, batch_size, spec["encoding"]["type"] in _ARRAYS)
        # Only a search that waits for whole batches is the same however many candidates are out.
        may_stock = parallel == 1 and not (vectorized or fitness.get("asynchronous"))
        Scoring(self, calls, lease_seconds, may_stock=may_stock).run(parallel)
        return self.finish()

    def _spec_after_any_outage(self) -> dict[str, Any]:
        while True:
            try:
                self._log_warnings(self.status())
                return self.spec()
            except UnavailableError as error:
                log.warning("%s. Trying again", error)
                time.sleep(RETRY_SECONDS)

    def _evaluation(self, id: str) -> str:
        return f"{self._path}/evaluations/{quote(id, safe='')}"

    def _log_warnings(self, status: Status) -> None:
        for warning in self.new_warnings(status):
            log.warning("Job %s: %s", self.id, warning)
