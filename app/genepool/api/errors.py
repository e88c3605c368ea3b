"""Every error as an RFC 9457 problem."""

import asyncio
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from genepool.data.dataset import UnreadableFileError
from genepool.engine.core.packing import UnreadableStateError
from genepool.engine.core.parts import FieldError
from genepool.jobs.service import ConflictError, NotFoundError, QuotaError
from genepool.jobs.storage import StorageError
from genepool.spec.errors import MissingPluginError
from genepool.spec.shapes import Shapes
from genepool.store.database import OUTAGES, log_outage

MEDIA_TYPE = "application/problem+json"

_MOST_ERRORS = 20
_RETRY = {"Retry-After": "2"}
_STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    MissingPluginError: 409,
    UnreadableStateError: 409,
    UnreadableFileError: 422,
    QuotaError: 429,
    StorageError: 507,
}


def problem(
    status: int,
    detail: str,
    errors: Sequence[dict[str, Any]] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    body |= {"detail": detail} | ({"errors": errors} if errors else {})
    return Response(orjson.dumps(body), status, headers, MEDIA_TYPE)


def outage(error: Exception) -> Response:
    log_outage(error)
    return problem(503, "The database is unavailable or full. Try again", headers=_RETRY)


class ShutdownMiddleware:
    """Ends the requests that are still waiting when the server stops, which would get a 500."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def send_noted(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self._app(scope, receive, send_noted)
        except asyncio.CancelledError:
            if not has_begun:
                answer = problem(503, "The service is stopping. Try again", headers=_RETRY)
                await answer(scope, receive, send)


def add_error_handlers(app: FastAPI) -> None:
    kinds = (RequestValidationError, FieldError, HTTPException, *_STATUSES, *OUTAGES, Exception)
    for kind in kinds:
        app.add_exception_handler(kind, _answer)
    app.add_exception_handler(ClientDisconnect, _hang_up)


async def _hang_up(request: Request, error: Exception) -> Response:
    return Response(status_code=499)  # nginx's code for it, which only the metrics see


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return _bad_fields(_describe_all(request, error))
    if isinstance(error, FieldError):
        return _bad_fields([{"loc": list(error.loc), "msg": error.message}])
    if isinstance(error, HTTPException) and error.status_code == 405:
        return problem(405, error.detail, headers={"Allow": _allowed_methods(request)})
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, OUTAGES):
        return outage(error)
    if type(error) in _STATUSES:
        return problem(_STATUSES[type(error)], str(error))
    return problem(500, "Internal error; see the service's log")


def _allowed_methods(request: Request) -> str:
    """Starlette names only those of the first route with this path."""
    methods = {
        method
        for route in request.app.routes
        if route.matches(request.scope)[0] is not Match.NONE
        for method in getattr(route, "methods", ())
    }
    return ", ".join(sorted(methods or {"GET", "HEAD"}))  # a folder of files lists none


def _bad_fields(errors: list[dict[str, Any]]) -> Response:
    path = ".".join(map(str, errors[0]["loc"])) or "The request"
    more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    return problem(422, f"{path}: {errors[0]['msg']}{more}", errors)


def _describe_all(request: Request, error: RequestValidationError) -> list[dict[str, Any]]:
    """Give each field one error, though pydantic reports every member of a union."""
    field = request.scope["route"].body_field
    shapes = Shapes(field.field_info.annotation if field else Any, error.body)
    by_path: dict[tuple[Any, ...], dict[str, Any]] = {}
    for each in sorted(error.errors()[:_MOST_ERRORS], key=_is_about_shape):
        described = _describe(each, error.body, shapes)
        by_path.setdefault(tuple(described["loc"]), described)
    return list(by_path.values())


def _is_about_shape(error: Mapping[str, Any]) -> bool:
    kind: str = error["type"]
    is_tuple = error.get("ctx", {}).get("field_type") == "Tuple"
    return error["loc"][0] == "body" and (is_tuple or kind.endswith(("_type", "_parsing")))


def _describe(error: Mapping[str, Any], body: Any, shapes: Shapes) -> dict[str, Any]:
    """Word one of pydantic's errors. Its input is left out, since that may be a secret."""
    source, *steps = error["loc"]
    loc = _path_in(body, steps, error["type"] == "missing") if source == "body" else steps
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "union_tag_invalid":
        loc, message = [*loc, "type"], f"Expected one of {error['ctx']['expected_tags']}"
    elif error["type"] == "union_tag_not_found":
        loc, message = [*loc, "type"], f"Field required. {shapes.expected(loc)}"
    elif error["type"] == "extra_forbidden":
        message = shapes.unknown(loc) if source == "body" else "There is no such parameter"
    elif error["type"] == "missing" and source == "body":
        message = f"Field required. {shapes.expected(loc) or ''}".rstrip()
    elif _is_about_shape(error):
        message = shapes.expected(loc) or message
    return {"loc": loc, "msg": message}


def _path_in(value: Any, steps: list[Any], ends_in_missing_field: bool) -> list[Any]:
    """Keep the steps that lead through the request, and drop pydantic's names for union members."""
    path: list[Any] = []
    tagged = None
    for position, step in enumerate(steps, 1):
        if isinstance(value, dict) and value.get("type") == step and value is not tagged:
            tagged = value
        elif _has(value, step):
            path, value = [*path, step], value[step]
        elif ends_in_missing_field and position == len(steps):
            path.append(step)
    return path


def _has(value: Any, step: Any) -> bool:
    if isinstance(value, list):
        return isinstance(step, int) and step < len(value)
    return isinstance(value, dict) and step in value
