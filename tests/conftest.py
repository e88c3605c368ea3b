import gc
import itertools
from contextlib import ExitStack

import pytest

from tests.support.deployment import Deployment
from tests.support.endpoint import Endpoint
from tests.support.servers import Postgres, Redis

MODES = ["embedded", "celery"]


def pytest_collection_modifyitems(items):
    """Start the long tests first, so that no process is left working alone at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("operations", "plugins"))


def pytest_collection_finish():
    gc.freeze()  # compiling makes much garbage, and each collection would walk every import


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """A shared service on SQLite, with default settings."""
    with Deployment(tmp_path_factory.mktemp("embedded")) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def celery(tmp_path_factory, postgres):
    """A shared service on PostgreSQL, Redis and Celery, with short slices and leases."""
    folder, database = tmp_path_factory.mktemp("celery"), postgres.new_database()
    short = {"slice_seconds": 0.03, "lease_seconds": 3}
    with (
        Redis() as broker,
        Deployment(folder, database_url=database, broker_url=broker.url, **short) as deployment,
    ):
        yield deployment


@pytest.fixture(params=MODES)
def mode(request):
    return request.param


@pytest.fixture
def api(request, mode):
    """Each shared service in turn."""
    return request.getfixturevalue(mode).api


@pytest.fixture
def deploy(request, tmp_path):
    """Starts a service of the test's own, for it to configure or to break."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def start(mode="embedded", **settings):
            folder = tmp_path / f"service{next(numbers)}"
            folder.mkdir()
            if mode == "celery":
                settings["database_url"] = request.getfixturevalue("postgres").new_database()
                settings["broker_url"] = stack.enter_context(Redis()).url
            return stack.enter_context(Deployment(folder, **settings))

        yield start


@pytest.fixture
def serve():
    """Starts a fitness endpoint from a handler."""
    with ExitStack() as stack:

        def start(handler):
            endpoint = Endpoint(handler)
            stack.callback(endpoint.close)
            return endpoint

        yield start
