"""Stores, lists and deletes uploaded datasets."""

from typing import Any

from genepool.answers import StoredDataset
from genepool.jobs.service import ConflictError, NotFoundError, Service
from genepool.jobs.storage import free_space, require_space
from genepool.store import datasets
from genepool.store.datasets import Packed


def save(service: Service, project: str, packed: Packed) -> None:
    with service.database.write() as connection:
        if datasets.renew_dataset(connection, project, packed.id):
            return
    require_space(service, project, len(packed.content))
    with service.database.write() as connection:
        datasets.save_dataset(connection, project, packed)


def page(service: Service, project: str, after: str | None, limit: int) -> dict[str, Any]:
    moment, _, identifier = (after or "").partition("-")
    with service.database.read() as connection:
        last = (float(moment), identifier) if after else None
        rows = datasets.list_datasets(connection, project, last, limit + 1)
    items = [
        StoredDataset.model_validate(row, from_attributes=True).model_dump() for row in rows[:limit]
    ]
    if len(rows) <= limit:
        return {"items": items, "next": None}
    return {"items": items, "next": f"{rows[limit - 1].created_at!r}-{rows[limit - 1].id}"}


def delete(service: Service, project: str, identifier: str) -> None:
    def delete_unused() -> None:
        with service.database.write() as connection:
            if not datasets.renew_dataset(connection, project, identifier):
                raise NotFoundError("No such dataset")
            if users := datasets.count_users(connection, project, identifier):
                raise ConflictError(
                    f"Stored jobs use this dataset, {users} in all. Delete them first"
                )
            datasets.delete_dataset(connection, project, identifier)

    free_space(service, delete_unused)
