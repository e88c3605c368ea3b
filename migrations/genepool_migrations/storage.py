"""The part of migration 0002 that keeps account of datasets, sizes, fronts and stamps."""

import re
from typing import Any

import sqlalchemy as sa
from alembic import op


def add_tables() -> None:
    _create_for_jobs(
        "fronts", _required("digest", sa.BigInteger), _required("kept", sa.LargeBinary)
    )
    _create_for_jobs(
        "job_sizes",
        _required("version", sa.BigInteger),
        _required("bytes", sa.BigInteger),
        _required("measurements", sa.BigInteger, server_default=sa.text("0")),
    )
    links = _create_for_jobs(
        "job_datasets", _required("dataset", sa.Text), _required("project", sa.Text), key="dataset"
    )
    op.create_index("job_datasets_by_dataset", "job_datasets", ["project", "dataset"])
    op.create_table(
        "dataset_uses",
        _required("project", sa.Text),
        _required("dataset", sa.Text),
        _required("used_at", sa.Double),
        sa.PrimaryKeyConstraint("project", "dataset", name="dataset_uses_pkey"),
        sa.ForeignKeyConstraint(
            ["project", "dataset"],
            ["datasets.project", "datasets.id"],
            name="dataset_uses_project_fkey",
            ondelete="CASCADE",
        ),
    )
    op.execute("INSERT INTO dataset_uses SELECT project, id, created_at FROM datasets")
    _link_datasets(links)
    op.create_table("latest_stamp", _required("stamp", sa.Double))
    op.execute("INSERT INTO latest_stamp VALUES (0)")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE SEQUENCE latest_horizon")


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _create_for_jobs(name: str, *columns: sa.Column[Any], key: str | None = None) -> sa.Table:
    return op.create_table(
        name,
        _required("job", sa.BigInteger, autoincrement=False),
        *columns,
        sa.PrimaryKeyConstraint("job", *filter(None, [key]), name=f"{name}_pkey"),
        sa.ForeignKeyConstraint(
            ["job"], ["jobs.number"], name=f"{name}_job_fkey", ondelete="CASCADE"
        ),
    )


def _link_datasets(links: sa.Table) -> None:
    connection = op.get_bind()
    spec = sa.text("SELECT spec FROM specs WHERE job = :job")
    for job, project in connection.execute(sa.text("SELECT number, project FROM jobs")).all():
        text = connection.execute(spec, {"job": job}).scalar() or ""
        for dataset in set(re.findall(r'"dataset":"([0-9a-f]{24})"', text)):
            connection.execute(links.insert(), {"job": job, "dataset": dataset, "project": project})
