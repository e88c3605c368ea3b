from contextlib import ExitStack, closing

import pytest

from tests.support.clock import FakeClock
from tests.support.deployment import Deployment
from tests.support.local import LocalService
from tests.support.servers import Redis


@pytest.fixture(scope="module")
def breakable(request, tmp_path_factory):
    """Gives the module's own service of a mode, with short leases. A test mends what it breaks."""
    started = {}
    with ExitStack() as stack:

        def service(mode):
            if mode not in started:
                settings, servers = {"lease_seconds": 1, "slice_seconds": 0.1}, {}
                settings["max_stored_bytes"] = "1TB"
                if mode == "celery":
                    postgres, broker = request.getfixturevalue("postgres"), Redis()
                    servers = {"postgres": postgres, "broker": stack.enter_context(broker)}
                    # The server takes any password. This one is there to be looked for in logs.
                    url = postgres.new_database().replace("@", ":database-password@")
                    settings |= {"database_url": url, "broker_url": broker.url}
                deployment = Deployment(tmp_path_factory.mktemp(mode), **settings)
                deployment.clock = FakeClock(deployment)
                vars(deployment).update(servers)
                started[mode] = stack.enter_context(deployment)
            return started[mode]

        yield service


@pytest.fixture
def local(request, tmp_path):
    """Makes a service within this process, on SQLite or PostgreSQL."""
    with ExitStack() as stack:

        def make(dialect="sqlite", **settings):
            url = f"sqlite:///{tmp_path / 'local.db'}"
            if dialect == "postgresql":
                url = request.getfixturevalue("postgres").new_database()
            return stack.enter_context(closing(LocalService(url, **settings)))

        yield make
