"""An endpoint, Redis and PostgreSQL, all over TLS with certificates of a private authority."""

import base64
import os
from contextlib import closing

import pytest
from kombu import pools
from kombu.exceptions import OperationalError
from sqlalchemy import exc

from genepool.jobs.broker import WAKE_TASK, CeleryNotifier
from genepool.store.database import Database
from tests.support.api import eventually
from tests.support.authority import Authority
from tests.support.deployment import Deployment
from tests.support.endpoint import Endpoint, reply
from tests.support.jobs import http_job, sphere
from tests.support.servers import Postgres, Redis

CREDENTIALS = "Basic " + base64.b64encode(b"lab:p@ss").decode()


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def broker(authority):
    with Redis(authority) as server:
        yield server


@pytest.fixture(scope="module")
def database_url(authority):
    with Postgres(authority) as server:
        yield f"{server.new_database()}?sslmode=verify-full&sslrootcert={authority.file}"


@pytest.fixture(autouse=True)
def new_connections():
    pools.reset()  # kombu shares them between URLs that differ only in their options


@pytest.fixture
def endpoint(authority):
    def score(call):
        if call.request.headers.get("Authorization") != CREDENTIALS:
            return reply(401)
        return sphere(call.body.get("x", []))

    with closing(Endpoint(score, authority.server_context())) as endpoint:
        endpoint.url = endpoint.url.replace("//", "//lab:p%40ss@")
        yield endpoint


def assert_refused(job, cause):
    """Without a connection the job probes, since a certificate may be renewed."""
    assert job.last["status"] == "paused" and cause in job.last["error"]
    job.post("cancel")


def test_a_job_runs_with_every_connection_verified(
    authority, broker, database_url, endpoint, tmp_path
):
    broker_url = f"{broker.url}?ssl_ca_certs={authority.file}"
    service = Deployment(tmp_path, workers=1, database_url=database_url, broker_url=broker_url)
    service.environment["SSL_CERT_FILE"] = str(authority.file)
    service.environment["GENEPOOL_ALLOWED_TARGETS"] = "127.0.0.1,localhost"
    with service:
        misnamed = endpoint.url.replace("127.0.0.1", "localhost")
        refused = service.api.submit(http_job(endpoint, url=misnamed, retries=0))
        job = service.api.run(http_job(endpoint) | {"webhook": {"url": endpoint.url}})
        assert (job.last["status"], job.last["failures"]) == ("succeeded", 0)
        eventually(lambda: endpoint.calls[-1].body.get("type") == "job.succeeded")
        assert service.api.request("GET", "/readyz").status == 200
        refused.wait()
        assert_refused(refused, "not valid for 'localhost'")


def test_an_endpoint_of_an_unknown_authority_gets_no_credentials(embedded, endpoint):
    assert_refused(embedded.api.run(http_job(endpoint, retries=0)), "certificate verify failed")
    assert endpoint.calls == []


@pytest.mark.parametrize(
    ("host", "query", "is_accepted"),
    [
        ("127.0.0.1", "", False),
        ("localhost", "?ssl_ca_certs={}", False),
        ("127.0.0.1", "?ssl_ca_certs={}&ssl_cert_reqs=CERT_REQUIRED", True),
        ("127.0.0.1", "?ssl_cert_reqs=none", True),
    ],
)
def test_celery_and_readiness_judge_a_certificate_alike(
    authority, broker, host, query, is_accepted
):
    notifier = CeleryNotifier(broker.url.replace("127.0.0.1", host) + query.format(authority.file))
    assert notifier.is_reachable() == is_accepted
    with notifier.celery:
        if is_accepted:
            notifier.celery.send_task(WAKE_TASK, queue="io")
        else:
            with pytest.raises(OperationalError, match="certificate verify failed"):
                notifier.celery.send_task(WAKE_TASK, queue="io")


def test_celerys_own_variables_do_not_replace_the_broker(authority, broker, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL"):
        os.environ[name] = "memory://"
    notifier = CeleryNotifier(f"{broker.url}?ssl_ca_certs={authority.file}")
    before = notifier.backlog("compute")
    with notifier.celery:
        notifier.notify("compute")
    assert notifier.backlog("compute") == before + 1


def test_postgresql_under_another_name_is_refused(database_url):
    with pytest.raises(exc.OperationalError, match="does not match host name"):
        Database(database_url.replace("127.0.0.1", "localhost")).read()
