"""A job's secrets. Its stored spec has only their masks, and so can be read without the key."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from genepool.black_box.secrets import MASK, mask_url
from genepool.black_box.settings import Http
from genepool.spec.definition import Job
from genepool.store.cipher import Cipher
from genepool.store.tables import secrets


class LostKeyError(Exception):
    """A job cannot go on without secrets that another key has encrypted."""


def store(connection: Connection, job: int, spec: Job, cipher: Cipher) -> None:
    """Store the secrets that the spec holds. Those that it has only the masks of stay."""
    values = _by_field(spec)
    masked = [field for field, value in values.items() if MASK in value]
    rows = [
        {"job": job, "field": field, "token": cipher.encrypt(value)}
        for field, value in values.items()
        if field not in masked
    ]
    connection.execute(secrets.delete().where(secrets.c.job == job, secrets.c.field.not_in(masked)))
    if rows:
        connection.execute(secrets.insert(), rows)


def reveal(connection: Connection, job: int, spec: Job, cipher: Cipher) -> Job:
    """Return the spec with its secrets, but for those that another key has encrypted."""
    if not _by_field(spec):
        return spec
    rows = connection.execute(select(secrets).where(secrets.c.job == job))
    opened = {row.field: cipher.decrypt(row.token) for row in rows}
    return _with_values(spec, {field: text for field, text in opened.items() if text is not None})


def advice_on_lost(spec: Job, part: str) -> str | None:
    """Say which secrets of a revealed spec's `fitness` or `webhook` are still masked, if any."""
    values = _by_field(spec)
    lost = [field for field in values if field.startswith(part) and MASK in values[field]]
    if not lost:
        return None
    return (
        f"The secret key that encrypted {', '.join(lost)} is missing. Give `resume` their values,"
        " or restart the service with the former GENEPOOL_SECRET_KEY or key file"
    )


def _by_field(spec: Job) -> dict[str, str]:
    values: dict[str, str] = {}
    if isinstance(http := spec.fitness, Http):
        values |= _secret_url("fitness.url", http.url)
        values |= {f"fitness.headers.{name}": value for name, value in http.headers.items()}
    if webhook := spec.webhook:
        values |= _secret_url("webhook.url", webhook.url)
        values |= {"webhook.secret": webhook.secret} if webhook.secret else {}
    return values


def _secret_url(field: str, url: str) -> dict[str, str]:
    return {field: url} if MASK in mask_url(url) else {}


def _with_values(spec: Job, values: Mapping[str, str]) -> Job:
    fitness, webhook = spec.fitness, spec.webhook
    if isinstance(fitness, Http):
        headers = {
            name: values.get(f"fitness.headers.{name}", mask)
            for name, mask in fitness.headers.items()
        }
        fitness = fitness.replace(url=values.get("fitness.url", fitness.url), headers=headers)
    if webhook:
        webhook = webhook.replace(
            url=values.get("webhook.url", webhook.url),
            secret=values.get("webhook.secret", webhook.secret),
        )
    return spec.replace(fitness=fitness, webhook=webhook)
