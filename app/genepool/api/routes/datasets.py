"""Uploaded files."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from genepool.answers import Page, StoredDataset, Upload
from genepool.api.bodies import json_answer, read_body
from genepool.api.caller import Caller
from genepool.data.readers.formats import Format, read_file
from genepool.data.readers.table import TableOptions
from genepool.jobs import datasets as uploads
from genepool.jobs.service import NotFoundError
from genepool.store import datasets
from genepool.store.dataset_format import dump_dataset, identify
from genepool.store.datasets import Packed

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"])

_RAW_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class UploadOptions(TableOptions):
    format: Format = Field(description="A table is a CSV, TSV or xlsx file.")


@router.post(
    "",
    status_code=201,
    response_model=Upload,
    openapi_extra={"requestBody": {"required": True, "content": _RAW_FILE}},
)
async def upload_dataset(
    caller: Caller, request: Request, options: Annotated[UploadOptions, Query()]
) -> Response:
    """Read the file in the body, and show what was read. The same content gets the same id."""
    # Each stage lets go of the one before, so that the file is in memory in two forms at most.
    body = [await read_body(request, caller.service.settings.max_dataset_bytes)]

    def save() -> Response:
        dataset = read_file(body.pop(), options.format, options)
        name = identify(dataset)
        summary = {"id": name, "format": options.format} | dataset.summary()
        packed = Packed(name, options.format, dump_dataset(dataset))
        del dataset
        uploads.save(caller.service, caller.project, packed)
        return json_answer(summary, 201, {"Location": f"/v1/datasets/{name}"})

    return await asyncio.to_thread(save)


@router.get("", response_model=Page[StoredDataset])
def list_datasets(
    caller: Caller,
    after: Annotated[str | None, Query(pattern=r"^[0-9]{1,12}\.[0-9]{1,9}-[0-9a-f]{24}$")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Response:
    """List the datasets, newest first."""
    return json_answer(uploads.page(caller.service, caller.project, after, limit))


@router.get("/{id}", response_model=Upload)
def get_dataset(caller: Caller, id: str) -> Response:
    """Show what was read from an uploaded file."""
    with caller.service.database.read() as connection:
        found = datasets.load_dataset(connection, caller.project, id)
    if found is None:
        raise NotFoundError("No such dataset")
    return json_answer({"id": id, "format": found[0]} | found[1].summary())


@router.delete("/{id}", status_code=204)
def delete_dataset(caller: Caller, id: str) -> None:
    """Remove a dataset. While a stored job uses it, the answer is 409."""
    uploads.delete(caller.service, caller.project, id)
