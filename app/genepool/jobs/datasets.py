"""Stores, lists and deletes uploaded datasets."""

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
