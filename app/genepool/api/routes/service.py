"""The service itself: its catalogue and its health."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from genepool.answers import Answer
from genepool.jobs.storage import Space
from genepool.spec.catalog import Entry, catalog
from genepool.store import presence

router = APIRouter(tags=["Service"])


class Health(Answer):
    status: Literal["ok"]


class Readiness(Health):
    workers: dict[str, int]
    """The live worker processes, by queue. Jobs are accepted even with none."""


@router.get("/v1/catalog")
def get_catalog() -> dict[str, list[Entry]]:
    """List every encoding, fitness, algorithm and operator, with its settings."""
    return catalog()


@router.get("/healthz")
async def check_liveness() -> Health:
    """Answer as long as the process works."""
    return Health(status="ok")


@router.get("/readyz")
def check_readiness(request: Request) -> Readiness:
    """Answer 503 unless the database and the broker can be reached, and there is space."""
    service = request.app.state.service
    with service.database.read() as connection:
        workers = presence.count_alive(connection)
    if not service.notifier.is_reachable():
        raise HTTPException(503, "The broker is unreachable")
    if shortage := Space.read(service).shortage(None):
        raise HTTPException(503, f"{shortage} Jobs are paused until some is freed")
    service.reserve.fill()
    return Readiness(status="ok", workers=workers)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Report to Prometheus. The figures cover all projects."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)
