"""Uploaded datasets, named by their content."""

import dataclasses
import hashlib
import time
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from genepool.data.dataset import Dataset, Datasets
from genepool.data.readers.tsplib import TsplibInstance
from genepool.data.table import Table
from genepool.engine.core.packing import pack, unpack
from genepool.store.database import Database, insert
from genepool.store.tables import datasets

FORMAT = 1

# Each kind's stored name, its class, and the stored names of its fields, in the class's order.
_KINDS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "Table": (Table, ("names", "values", "written", "row_numbers", "notes")),
    "TsplibInstance": (TsplibInstance, ("name", "weight_type", "table", "display")),
}


def dump_dataset(dataset: Any) -> bytes:
    [(name, keys)] = [
        (name, keys) for name, (kind, keys) in _KINDS.items() if type(dataset) is kind
    ]
    values = [getattr(dataset, field.name) for field in dataclasses.fields(dataset)]
    return pack(FORMAT, {"@state": name, **dict(zip(keys, values, strict=True))})


def read_dataset(stored: bytes) -> Dataset:
    tree = unpack(FORMAT, stored)
    kind, keys = _KINDS[tree["@state"]]
    values = (tree[key] for key in keys)
    # Kernels are compiled for arrays that are aligned and can be written to.
    dataset: Dataset = kind(*(v.copy("K") if isinstance(v, np.ndarray) else v for v in values))
    return dataset


def save_dataset(database: Database, project: str, file_format: str, dataset: Dataset) -> str:
    content = dump_dataset(dataset)
    row = {
        "project": project,
        "id": hashlib.sha256(content).hexdigest()[:24],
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
