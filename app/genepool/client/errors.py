"""What the client raises."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from genepool.answers import FieldProblem

if TYPE_CHECKING:
    from genepool.client.job import JobResult


class GenepoolError(Exception):
    """The base of the client's errors."""


class UnavailableError(GenepoolError):
    """The service could not be reached, or stayed too busy, through every retry."""


class ApiError(GenepoolError):
    """The service refused a request. For a 422, `errors` names the fields."""

    def __init__(self, status: int, detail: str, errors: Sequence[FieldProblem] = ()) -> None:
        super().__init__(status, detail, errors)
        self.status, self.detail, self.errors = status, detail, errors

    def __str__(self) -> str:
        return f"{self.detail} (HTTP {self.status})"


class JobError(GenepoolError):
    """A job failed or was paused. `result` has its status and its best so far."""

    def __init__(self, result: "JobResult") -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        job = self.result.job
        return f"Job {job.id} {job.status}" + (f": {job.error}" if job.error else "")
