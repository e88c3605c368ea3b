"""The OpenAPI document, in a form that client generators take with their defaults."""

import json
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

from genepool.answers import Problem
from genepool.api import errors
from genepool.api.shapes import ResultReport, WebhookEvent

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"


def document(app: FastAPI) -> Schema:
    """Return FastAPI's document, with this service's own errors, keys, reports and webhooks."""
    for route in app.routes:
        if isinstance(route, APIRoute):
            route.operation_id = route.name
    described = get_openapi(
        title=app.title,
        summary=app.summary,
        version=app.version,
        routes=app.routes,
        separate_input_output_schemas=False,
    )
    schemas = described["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    content = {errors.MEDIA_TYPE: {"schema": _add(schemas, Problem)}}
    for operations in described["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {
                "4XX": {"description": "The request was refused", "content": content},
                "503": {"description": "The database or the broker is down", "content": content},
                "507": {"description": "The disk or a quota is full", "content": content},
            }
    report = [_add(schemas, ResultReport), {"type": "null"}]
    schemas["Result"]["properties"]["report"]["anyOf"] = report
    described["webhooks"] = {"job": {"post": _webhook(_add(schemas, WebhookEvent))}}
    for schema in schemas.values():
        _describe_defaults(schema)
    described["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    described["security"] = [{"key": []}, {}]
    return described


def _add(schemas: Schema, shape: type) -> Schema:
    """Add a type that no route names, and return a reference to it."""
    schema = TypeAdapter(shape).json_schema(ref_template=_REFERENCE)
    for name, each in (schema.pop("$defs", {}) | {shape.__name__: schema}).items():
        schemas.setdefault(name, each)
    return {"$ref": _REFERENCE.format(model=shape.__name__)}


def _webhook(event: Schema) -> Schema:
    return {
        "operationId": "job_event",
        "summary": "A job has ended or paused",
        "description": "Posted to the job's `webhook`, and signed as Standard Webhooks describes.",
        "requestBody": {"required": True, "content": {"application/json": {"schema": event}}},
        "responses": {"2XX": {"description": "Delivered. After any other answer it is sent again"}},
    }


def _describe_defaults(schema: Schema) -> None:
    """Put optional fields' defaults into words.

    openapi-typescript takes a field with a `default` for required, and openapi-python-client
    drops a type whose default is an object.
    """
    for name, field in schema.get("properties", {}).items():
        if name not in schema.get("required", ()):
            default = field.pop("default", None)
            if default not in (None, [], {}):
                note = f"Default: `{json.dumps(default)}`."
                field["description"] = f"{field.get('description', '')} {note}".strip()
