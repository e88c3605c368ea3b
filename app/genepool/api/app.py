"""Assembles the application."""

from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.openapi.utils import get_openapi

from genepool.answers import Problem
from genepool.api import errors
from genepool.api.access import AccessMiddleware
from genepool.api.metrics import MetricsMiddleware, new_registry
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
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.watcher = service, Watcher(service.database)
    app.state.metrics = new_registry(service.database)
    for module in (jobs, exchange, corrections, records, events, datasets, service_routes):
        app.router.routes += module.router.routes  # `include_router` would match each path twice
    add_pages(app)
    errors.add_error_handlers(app)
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
    app.openapi = cache(lambda: _document(app))  # type: ignore[method-assign]
    return app


def _document(app: FastAPI) -> dict[str, Any]:
    """Return FastAPI's OpenAPI document, with this service's own errors and keys."""
    document = get_openapi(
        title=app.title,
        summary=app.summary,
        version=app.version,
        routes=app.routes,
        separate_input_output_schemas=False,
    )
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    content = {errors.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {
                "4XX": {"description": "The request was refused", "content": content},
                "503": {"description": "The database or the broker is down", "content": content},
            }
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
    return document
