"""Real Redis and PostgreSQL servers on loopback, each in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.api import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def require_program(name, *folders):
    """Return a program's path. Without it the test is skipped, except in CI."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Server:
    """Usable as a context manager. `stop` and `start` keep its port and its data."""

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="genepool-"))
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(30)

    def _launch(self, command, is_up, error, **options):
        def answers():
            try:
                return is_up()
            except error:
                assert self.process.poll() is None, (self.folder / "log").read_text()

        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self.folder, **options
            )
        eventually(answers)


class Redis(Server):
    def __init__(self):
        self.program = require_program("redis-server")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis(port=self.port, retry=None)

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._launch(command, self.client.ping, redis.ConnectionError)


class Postgres(Server):
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(require_program("initdb", *debian)).resolve().parent
        super().__init__()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        create = [self.programs / "initdb", "-D", "data", "-U", "genepool", "-A", "trust", "-N"]
        subprocess.run(
            [*create, "-E", "UTF8"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )
        self._databases = 0

    def url(self, name="postgres"):
        return f"postgresql://genepool@127.0.0.1:{self.port}/{name}"

    def start(self):
        command = [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-k", ""]
        command += ["-p", str(self.port), "-N", "200"]
        self._launch(
            command, lambda: self._execute("SELECT 1"), psycopg.OperationalError, user=self.user
        )

    def new_database(self, name=None):
        self._databases += 1
        name = name or f"test{self._databases}"
        self._execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            return connection.execute(statement)
