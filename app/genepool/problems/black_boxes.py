"""Fitness that lives outside the service."""

from typing import Annotated, Literal

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import AfterValidator, Field, JsonValue

from genepool.problems.fitness import MAX_CONCURRENCY, BlackBox
from genepool.problems.secrets import SecretHeaders, SecretUrl


def _check_path(path: str) -> str:
    try:
        jmespath.compile(path)
    except (JMESPathError, RecursionError) as error:
        raise ValueError(f"Not a JMESPath expression: {error}") from None
    return path


JmesPath = Annotated[str, Field(max_length=500), AfterValidator(_check_path)]
Timeout = Annotated[float, Field(gt=0, le=7 * 86_400)]


class Http(BlackBox):
    """Your HTTP endpoint scores each candidate."""

    type: Literal["http"] = "http"
    url: SecretUrl
    """Where candidates are posted. Its credentials and query values are kept secret."""
    headers: SecretHeaders = Field(default_factory=dict)
    """Sent with every call. The values are kept secret."""
    batch_size: int = Field(1, ge=1, le=10_000)
    """How many candidates one call may carry."""
    timeout_seconds: Timeout = 600
    """How long one request may take."""
    retries: int = Field(3, ge=0, le=100)
    """How often a failed call is repeated before its candidate has no score."""
    rate_limit: float | None = Field(None, ge=1e-6, le=1e6)
    """The most calls per second, over all runs."""
    pool: str | None = Field(None, min_length=1, max_length=100)
    """Jobs of a project that name the same pool share its smallest `concurrency`."""
    body: JsonValue = None
    """A JSON template for the request, in which the values "$x" and "$x.name" are replaced."""
    fitness_path: JmesPath | None = None
    """A JMESPath to the number in the reply, or to an object with `fitness`."""


class External(BlackBox):
    """You score the candidates, through the job's `ask` and `tell` routes."""

    type: Literal["external"] = "external"
    concurrency: int = Field(4, ge=1, le=MAX_CONCURRENCY)
    """How many candidates you expect to score at once. It is a hint: you may ask for more."""
    asynchronous: bool = True
    """Whether a new candidate is bred the moment a result arrives, so that a slow or lost one
    holds up no one. The run then depends on the order of arrival."""
