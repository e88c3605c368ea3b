"""Encrypts the secrets that the first release stored as plain text."""

from collections.abc import Callable
from functools import cache
from typing import Any

import sqlalchemy as sa
from alembic import op
from pydantic_core import from_json, to_json

from genepool.black_box.secrets import MASK, mask_url
from genepool.store.cipher import Cipher

_SPECS = sa.table("specs", sa.column("job"), sa.column("spec"))
_JOBS = sa.table("jobs", sa.column("number"), sa.column("fitness_type"), sa.column("has_webhook"))
_SECRETS = sa.table("secrets", sa.column("job"), sa.column("field"), sa.column("token"))
_EVALUATIONS = sa.table("evaluations", *map(sa.column, ("run", "number", "poll_url")))


def upgrade(load_cipher: Callable[[], Cipher]) -> None:
    """The key is loaded, and perhaps made, only if there is something to encrypt."""
    op.create_table(
        "secrets",
        sa.Column("job", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job"], ["jobs.number"], name="secrets_job_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job", "field", name="secrets_pkey"),
    )
    secret_key = op.create_table(
        "secret_key",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("contested", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="secret_key_pkey"),
    )
    connection = op.get_bind()

    @cache
    def cipher() -> Cipher:
        loaded = load_cipher()
        connection.execute(secret_key.insert(), {"id": 1, "fingerprint": loaded.fingerprint})
        return loaded

    _encrypt_specs(connection, lambda text: cipher().encrypt(text))
    _encrypt_poll_urls(connection, lambda text: cipher().encrypt(text))


def _encrypt_specs(connection: sa.Connection, encrypt: Callable[[str], str]) -> None:
    calls_out = sa.or_(_JOBS.c.fitness_type == "http", _JOBS.c.has_webhook)
    for job in connection.execute(sa.select(_JOBS.c.number).where(calls_out)).scalars().all():
        this = _SPECS.c.job == job
        spec = from_json(connection.execute(sa.select(_SPECS.c.spec).where(this)).scalar_one())
        for field, value in _take_secrets(spec).items():
            row = {"job": job, "field": field, "token": encrypt(value)}
            connection.execute(_SECRETS.insert(), row)
        connection.execute(_SPECS.update().where(this).values(spec=to_json(spec).decode()))


def _encrypt_poll_urls(connection: sa.Connection, encrypt: Callable[[str], str]) -> None:
    columns = _EVALUATIONS.c
    polled = connection.execute(sa.select(_EVALUATIONS).where(columns.poll_url.is_not(None))).all()
    for run, number, url in polled:
        this = (columns.run == run, columns.number == number)
        connection.execute(_EVALUATIONS.update().where(*this).values(poll_url=encrypt(url)))


def _take_secrets(spec: dict[str, Any]) -> dict[str, str]:
    """Put masks in their place, and return them by field."""
    taken = {}
    for name in ("fitness", "webhook"):
        part = spec.get(name) or {}
        if "url" in part and MASK in (masked := mask_url(part["url"])):
            taken[f"{name}.url"], part["url"] = part["url"], masked
        if part.get("secret"):
            taken[f"{name}.secret"], part["secret"] = part["secret"], MASK
        for header, value in part.get("headers", {}).items():
            taken[f"{name}.headers.{header}"], part["headers"][header] = value, MASK
    return taken
