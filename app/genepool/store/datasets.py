"""Uploaded datasets, named by their content."""

import time

from sqlalchemy import Connection, select

from genepool.data.dataset import Dataset, Datasets
from genepool.store.database import Database, insert
from genepool.store.dataset_format import dump_dataset, identify, read_dataset
from genepool.store.tables import datasets


def save_dataset(database: Database, project: str, file_format: str, dataset: Dataset) -> str:
    content = dump_dataset(dataset)
    row = {
        "project": project,
        "id": identify(dataset),
        "format": file_format,
        "created_at": time.time(),
        "content": content,
    }
    with database.write() as connection:
        connection.execute(insert(connection.dialect.name, datasets).on_conflict_do_nothing(), row)
    return str(row["id"])


def load_dataset(
    connection: Connection, project: str, identifier: str
) -> tuple[str, Dataset] | None:
    """Return the dataset's format and content."""
    query = select(datasets).where(datasets.c.project == project, datasets.c.id == identifier)
    row = connection.execute(query).first()
    return (row.format, read_dataset(row.content)) if row else None


def datasets_of(database: Database, project: str) -> Datasets:
    def find(identifier: str) -> Dataset | None:
        with database.read() as connection:
            found = load_dataset(connection, project, identifier)
        return found[1] if found else None

    return find
