"""Uploaded datasets, named by their content."""

import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, and_, func, select, tuple_

from genepool.data.dataset import Dataset, Datasets
from genepool.store.database import Database, insert
from genepool.store.dataset_format import read_dataset
from genepool.store.tables import dataset_uses, datasets, job_datasets

_NAMED_IN_SPEC = re.compile(r'"dataset":"([0-9a-f]{24})"')
_USERS = select(func.count()).where(
    job_datasets.c.project == dataset_uses.c.project,
    job_datasets.c.dataset == dataset_uses.c.dataset,
)
_USES_OF = and_(
    dataset_uses.c.project == datasets.c.project, dataset_uses.c.dataset == datasets.c.id
)


class Packed(NamedTuple):
    id: str
    format: str
    content: bytes


def renew_dataset(connection: Connection, project: str, identifier: str) -> bool:
    """Note that the dataset is wanted, and return whether it is stored. This also locks it."""
    this = (dataset_uses.c.project == project, dataset_uses.c.dataset == identifier)
    renewal = dataset_uses.update().where(*this).values(used_at=time.time())
    return connection.execute(renewal).rowcount > 0


def save_dataset(connection: Connection, project: str, packed: Packed) -> None:
    now, dialect = time.time(), connection.dialect.name
    row = packed._asdict() | {"project": project, "created_at": now}
    new = insert(dialect, datasets).on_conflict_do_nothing()
    if dialect == "sqlite":  # it would make three copies of a parameter
        row["content"] = func.zeroblob(len(packed.content))
        if (inserted := connection.execute(new.values(row))).rowcount:
            driver: Any = connection.connection.driver_connection
            with driver.blobopen(datasets.name, "content", inserted.lastrowid) as blob:
                blob.write(packed.content)
    else:
        connection.execute(new, row)
    use = {"project": project, "dataset": packed.id, "used_at": now}
    connection.execute(insert(dialect, dataset_uses).on_conflict_do_nothing(), use)


def link_datasets(connection: Connection, project: str, job: int, spec: str) -> None:
    """Keep the datasets that a spec names for as long as its job is stored."""
    for identifier in sorted(set(_NAMED_IN_SPEC.findall(spec))):
        if renew_dataset(connection, project, identifier):
            link = {"job": job, "project": project, "dataset": identifier}
            connection.execute(job_datasets.insert(), link)


def list_datasets(
    connection: Connection, project: str, after: tuple[float, str] | None, limit: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Return them newest first, without their content."""
    order = (datasets.c.created_at, datasets.c.id)
    query = (
        select(*order, datasets.c.format, dataset_uses.c.used_at)
        .add_columns(func.length(datasets.c.content).label("bytes"))
        .add_columns(_USERS.scalar_subquery().label("jobs"))
        .join_from(datasets, dataset_uses, _USES_OF)
        .where(datasets.c.project == project, *([tuple_(*order) < after] if after else []))
    )
    newest_first = query.order_by(*(column.desc() for column in order))
    return connection.execute(newest_first.limit(limit)).all()


def count_users(connection: Connection, project: str, identifier: str) -> int:
    this = (job_datasets.c.project == project, job_datasets.c.dataset == identifier)
    return connection.execute(select(func.count()).where(*this)).scalar_one()


def delete_dataset(connection: Connection, project: str, identifier: str) -> None:
    this = (datasets.c.project == project, datasets.c.id == identifier)
    connection.execute(datasets.delete().where(*this))


def delete_unused_before(connection: Connection, moment: float, limit: int) -> int:
    unused = (dataset_uses.c.used_at < moment, _USERS.scalar_subquery() == 0)
    some = select(dataset_uses).where(*unused).limit(limit).with_for_update(skip_locked=True)
    found = connection.execute(some).all()
    for each in found:
        delete_dataset(connection, each.project, each.dataset)
    return len(found)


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
