"""The Python client. Importing it loads nothing of the service or the engine."""

from genepool.client.client import Client
from genepool.client.errors import ApiError, GenepoolError, JobError, UnavailableError
from genepool.client.job import Job, JobResult

__all__ = [
    "ApiError",
    "Client",
    "GenepoolError",
    "Job",
    "JobError",
    "JobResult",
    "UnavailableError",
]
