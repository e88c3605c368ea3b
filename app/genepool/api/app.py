"""Assembles the application."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from genepool.api import errors
from genepool.api.access import AccessMiddleware
from genepool.api.admission import AdmissionMiddleware
from genepool.api.metrics import MetricsMiddleware, new_registry
from genepool.api.openapi import document
from genepool.api.pages import add_pages
from genepool.api.routes import corrections, datasets, events, exchange, jobs, records
from genepool.api.routes import service as service_routes
from genepool.api.watcher import Watcher
from genepool.jobs.service import Service


def create_app(service: Service, *, on_loopback: bool) -> FastAPI:
    app = FastAPI(
        title="Genepool",
        summary="Runs genetic-algorithm optimization jobs",
        version=version("genepool"),
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
    )
    app.state.service, app.state.watcher = service, Watcher(service.database)
    app.state.metrics = new_registry(service.database)
    for module in (jobs, exchange, corrections, records, events, datasets, service_routes):
        app.router.routes += module.router.routes  # `include_router` would match each path twice
    add_pages(app)
    errors.add_error_handlers(app)
    service.reserve.fill()
    app.add_middleware(AdmissionMiddleware, settings=service.settings)
    app.add_middleware(errors.ShutdownMiddleware)
    app.add_middleware(AccessMiddleware, service=service, on_loopback=on_loopback)
    if origins := service.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["ETag", "Location", "Retry-After"],
        )
    app.add_middleware(MetricsMiddleware, registry=app.state.metrics)
    app.openapi = cache(lambda: document(app))  # type: ignore[method-assign]
    return app
