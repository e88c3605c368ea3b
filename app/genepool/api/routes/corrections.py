"""Corrections to a black box's results."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Header, Response
from pydantic import Field

from genepool.answers import Added, Evaluation
from genepool.api.bodies import JsonRoute, json_answer
from genepool.api.caller import Caller
from genepool.engine.core.parts import Settings
from genepool.jobs import corrections
from genepool.jobs.corrections import Correction, Unplanned
from genepool.jobs.exchange import MAX_BATCH
from genepool.store.status import describe

router = APIRouter(prefix="/v1/jobs/{id}/evaluations", tags=["Corrections"], route_class=JsonRoute)


class Additions(Settings):
    results: list[Unplanned] = Field(max_length=MAX_BATCH)


@router.put("/{evaluation}", response_model=Evaluation)
async def replace_evaluation(
    caller: Caller, id: str, evaluation: str, correction: Correction
) -> Response:
    """Replace a result, and keep the earlier one on record. An ended job may then go on."""
    job, replaced = await asyncio.to_thread(
        corrections.replace, caller.service, caller.project, id, evaluation, correction
    )
    await caller.until_revised(job)
    return json_answer(replaced)


@router.delete("/{evaluation}", response_model=Evaluation)
async def withdraw_evaluation(caller: Caller, id: str, evaluation: str) -> Response:
    """Make a result count for nothing, and keep it on record. Its budget stays spent."""
    job, withdrawn = await asyncio.to_thread(
        corrections.withdraw, caller.service, caller.project, id, evaluation
    )
    await caller.until_revised(job)
    return json_answer(withdrawn)


@router.post("", response_model=Added)
async def add_evaluations(
    caller: Caller,
    id: str,
    additions: Additions,
    idempotency_key: Annotated[
        str | None,
        Header(max_length=255, description="Repeating a request with its key adds nothing."),
    ] = None,
) -> Response:
    """Add results that the search did not ask for: all of them, or none. They spend no budget."""
    job, ids = await asyncio.to_thread(
        corrections.add, caller.service, caller.project, id, additions.results, idempotency_key
    )
    return json_answer(describe(await caller.until_revised(job)) | {"ids": ids})
