import json
import subprocess

import pytest
from typer.testing import CliRunner

from genepool.cli import app
from tests.support.deployment import GENEPOOL, clean_environment, kill_group


@pytest.fixture
def genepool(embedded, monkeypatch):
    """Runs a command in this process, against the shared service."""
    monkeypatch.setenv("GENEPOOL_URL", embedded.api.url)
    monkeypatch.setattr("genepool.cli.running.Interruption.listen", lambda self: None)
    monkeypatch.setattr("genepool.cli.running._LAST_SLICE_SECONDS", 0)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def save(tmp_path):
    def write(content):
        file = tmp_path / "job.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return file

    return write


@pytest.fixture
def launch(tmp_path):
    """Starts `genepool run` as a terminal would, with its home in the test's folder."""
    started = []

    def start(*arguments, command=("run",), stderr=subprocess.PIPE, **settings):
        home = {"XDG_STATE_HOME": str(tmp_path / "state"), "TERM": "xterm"}
        process = subprocess.Popen(
            [GENEPOOL, *command, *arguments],
            cwd=tmp_path,
            env=clean_environment(**settings) | home,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        kill_group(process)
