"""What `resume` can change about a job's outbound calls: to its endpoint and to its webhook."""

from typing import Any

from pydantic import Field, JsonValue
from sqlalchemy import Connection

from genepool.black_box.secrets import SecretHeaders, SecretUrl, is_same_address
from genepool.black_box.settings import Http, JmesPath, Timeout
from genepool.engine.core.parts import FieldError, Settings, within
from genepool.jobs.service import ConflictError, Service
from genepool.spec.definition import Job, Webhook
from genepool.store import jobs, secrets


class EndpointChanges(Settings):
    url: SecretUrl | None = None
    """The same address, with other credentials or another query."""
    headers: SecretHeaders = Field(default_factory=dict)
    """Replace the headers of the same names."""
    timeout_seconds: Timeout = 600
    fitness_path: JmesPath | None = None
    body: JsonValue = None


class WebhookChanges(Webhook):
    """New secrets for the job's webhook."""

    url: SecretUrl | None = None  # type: ignore[assignment]
    """The same address, with other credentials or another query."""


def change_endpoint(fitness: Any, changes: EndpointChanges) -> Any:
    for name in changes.model_fields_set & EndpointChanges.model_fields.keys():
        if not isinstance(fitness, Http):
            raise FieldError("Only a job with http fitness has this setting", name)
        value = getattr(changes, name)
        if name == "url":
            value = _new_url(fitness.url, value)
        if name == "headers":
            replaced = {header.lower() for header in value}
            value = {k: v for k, v in fitness.headers.items() if k.lower() not in replaced} | value
        fitness = fitness.replace(**{name: value})
    return fitness


def change_webhook(webhook: Webhook | None, changes: WebhookChanges) -> Webhook | None:
    if not changes.model_fields_set:
        return webhook
    with within("webhook"):
        if webhook is None:
            raise FieldError("The job has no webhook")
        secret = changes.secret if "secret" in changes.model_fields_set else webhook.secret
        return webhook.replace(url=_new_url(webhook.url, changes.url), secret=secret)


def store_outbound(
    service: Service, connection: Connection, job: int, before: Job, after: Job
) -> None:
    """Store a changed spec's new secrets, and refuse it if its endpoint would still lack some."""
    secrets.store(connection, job, after, service.cipher)
    revealed = secrets.reveal(connection, job, after, service.cipher)
    if advice := secrets.advice_on_lost(revealed, "fitness"):
        raise ConflictError(advice)
    old, new = before.fitness, after.fitness
    if isinstance(old, Http) and isinstance(new, Http) and old.body_digest() != new.body_digest():
        jobs.keep_first_body(connection, job, old.body_digest())


def _new_url(old: str, new: str | None) -> str:
    # Or whoever may resume a job could have its headers, which nobody can read, sent to them.
    if new and not is_same_address(old, new):
        raise FieldError("Only its credentials and its query can change", "url")
    return new or old
