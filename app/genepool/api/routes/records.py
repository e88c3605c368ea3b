"""A job's result, history, evaluations and population."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from genepool.answers import Evaluation, Generation, Member, Page, Result
from genepool.api.bodies import json_answer, to_json
from genepool.api.caller import Caller
from genepool.api.spreadsheet import csv_lines
from genepool.jobs import records
from genepool.spec.definition import Job
from genepool.store.ledger import ID_PATTERN
from genepool.store.status import JobRow

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Records"])

MAX_PAGE = 10_000

RunNumber = Annotated[int, Query(ge=0, description="Which of the job's runs.")]
After = Annotated[int, Query(ge=-1, le=2**53, description="The `next` of the page before.")]
Limit = Annotated[
    int | None, Query(ge=1, le=MAX_PAGE, description="By default 1,000, and for CSV everything.")
]
Format = Literal["json", "csv"]

_ALSO_CSV: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/csv": {"schema": {"type": "string"}}}}
}


@router.get("/result", response_model=Result)
async def get_result(caller: Caller, id: str) -> Response:
    """Return the best so far, while the job runs and after it has ended in any way."""
    job = await caller.until_tells_count(await caller.fetch(id))
    return await asyncio.to_thread(lambda: json_answer(records.result(caller.service, job)))


@router.get("/history", response_model=Page[Generation], responses=_ALSO_CSV)
def get_history(
    caller: Caller,
    id: str,
    run: RunNumber = 0,
    after: After = -1,
    limit: Limit = None,
    points: Annotated[
        int | None,
        Query(
            ge=2,
            le=MAX_PAGE,
            description="Thin all after `after` to this many, improvements first.",
        ),
    ] = None,
    format: Format = "json",
) -> Response:
    """Return a row for each generation."""
    job = caller.job(id)

    def page(after: int, limit: int) -> records.Page:
        return records.history_page(caller.service, job, run, after, limit, points)

    if format == "json":
        return json_answer(page(after, limit or 1000))
    return _csv(job, "history", page, after, limit, dict.fromkeys(Generation.model_fields))


@router.get("/evaluations", response_model=Page[Evaluation], responses=_ALSO_CSV)
def get_evaluations(
    caller: Caller,
    id: str,
    after: Annotated[str | None, Query(pattern=ID_PATTERN)] = None,
    limit: Limit = None,
    format: Format = "json",
) -> Response:
    """List a black box's finished evaluations, run by run, in the order of their proposal.

    In CSV, a `mixed` encoding's variables get a column each.
    """
    job = caller.job(id)

    def page(after: str | None, limit: int) -> records.Page:
        return records.evaluations_page(caller.service, job, after, limit)

    if format == "json":
        return json_answer(page(after, limit or 1000))
    variables = _variable_names(caller.service.spec(job))
    columns: dict[str, str | None] = {}
    for field in Evaluation.model_fields:
        spread = field == "x" and variables
        columns |= {f"x.{name}": name for name in variables} if spread else {field: None}
    return _csv(job, "evaluations", page, after, limit, columns)


@router.get("/population", response_model=Page[Member])
def get_population(
    caller: Caller, id: str, run: RunNumber = 0, after: After = -1, limit: Limit = None
) -> Response:
    """List a run's members as of its last checkpoint. Long genomes come in shorter pages."""
    return json_answer(
        records.population_page(caller.service, caller.job(id), run, after, limit or 1000)
    )


def _variable_names(spec: Job) -> list[str]:
    return list(getattr(spec.encoding, "variables", ()))


def _csv(
    job: JobRow,
    name: str,
    read_page: Callable[[Any, int], records.Page],
    after: Any,
    limit: int | None,
    columns: dict[str, str | None],
) -> Response:
    """Stream every page. `columns` gives, for a column that holds one, the variable of `x`."""
    first = read_page(after, limit or MAX_PAGE)  # an error here can still become a proper answer
    columns |= {key: None for item in first["items"][:1] for key in item if key != "x"}

    def lines(page: records.Page) -> Iterator[str]:
        yield csv_lines([list(columns)])
        while True:
            items = orjson.loads(to_json(page["items"]))
            yield csv_lines(
                [[_cell(item, *column) for column in columns.items()] for item in items]
            )
            if limit or page["next"] is None:
                return
            page = read_page(page["next"], MAX_PAGE)

    disposition = {"Content-Disposition": f'attachment; filename="{job.id}-{name}.csv"'}
    return StreamingResponse(lines(first), headers=disposition, media_type="text/csv")


def _cell(item: dict[str, Any], column: str, variable: str | None) -> Any:
    return item[column] if variable is None else item["x"].get(variable)
