"""Prometheus metrics: this process's requests, and the whole service's state from the database."""

import time
from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from genepool.answers import JobState
from genepool.store import jobs, leases, outbox, presence
from genepool.store.database import OUTAGES, Database
from genepool.store.jobs import QUEUES


class _StoreCollector(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = self._read()
        except OUTAGES:
            gauges = []
        yield GaugeMetricFamily(
            "genepool_database_up", "Whether the database answers", bool(gauges)
        )
        yield from gauges

    def _read(self) -> list[GaugeMetricFamily]:
        with self._database.read() as connection:
            statuses = dict.fromkeys(get_args(JobState), 0) | jobs.count_by_status(connection)
            workers = dict.fromkeys(QUEUES, 0) | presence.count_alive(connection)
            due = dict.fromkeys(QUEUES, 0) | leases.count_due(connection)
            webhooks = outbox.count_waiting(connection)
        return [
            _gauge("genepool_jobs", "Stored jobs", "status", statuses),
            _gauge("genepool_workers", "Live worker processes", "queue", workers),
            _gauge("genepool_runs_waiting", "Runs that wait for a worker", "queue", due),
            GaugeMetricFamily("genepool_webhooks_waiting", "Undelivered webhooks", webhooks),
        ]


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def new_registry(database: Database) -> CollectorRegistry:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_StoreCollector(database))
    ProcessCollector(registry=registry)
    return registry


class MetricsMiddleware:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._durations = Histogram(
            "genepool_request_seconds",
            "The time until an answer begins, waits included",
            ["route", "status"],
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        def observe(status: int) -> None:
            route = getattr(scope.get("route"), "name", "other")
            self._durations.labels(route, status).observe(time.perf_counter() - started)

        async def send_observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                observe(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, send_observed)
        except Exception:
            observe(500)  # that answer is sent further out
            raise
