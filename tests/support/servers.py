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
    """With an `authority`, it speaks only TLS."""

    def __init__(self, authority=None):
        self.program = require_program("redis-server")
        super().__init__()
        self.url = f"{'rediss' if authority else 'redis'}://127.0.0.1:{self.port}/0"
        self._options, tls = f"--port {self.port}", {}
        if authority:
            authority.write_certificate(self.folder / "tls.pem")
            self._options = f"--port 0 --tls-port {self.port} --tls-auth-clients no"
            self._options += " --tls-cert-file tls.pem --tls-key-file tls.pem"
            tls = {"ssl_ca_certs": str(authority.file)}
        self.client = redis.Redis.from_url(self.url, retry=None, **tls)

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--save", "", *self._options.split()]
        self._launch(command, self.client.ping, redis.ConnectionError)


class Postgres(Server):
    """With an `authority`, it offers TLS."""

    def __init__(self, authority=None):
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
        self._databases, self._options = 0, ""
        if authority:
            authority.write_certificate(certificate := self.folder / "data/tls.pem")
            if self.user:
                shutil.chown(certificate, self.user)
            self._options = "-l --ssl_cert_file=tls.pem --ssl_key_file=tls.pem"

    def url(self, name="postgres"):
        return f"postgresql://genepool@127.0.0.1:{self.port}/{name}"

    def start(self):
        command = [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-k", ""]
        command += ["-p", str(self.port), "-N", "200", *self._options.split()]
        self._launch(
            command, lambda: self._execute("SELECT 1"), psycopg.OperationalError, user=self.user
        )

    def new_database(self, name=None, options=""):
        self._databases += 1
        name = name or f"test{self._databases}"
        self._execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            return connection.execute(statement)
