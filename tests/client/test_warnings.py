"""A job's warnings, in the service, the command line and the client."""

import json

import pytest
from typer.testing import CliRunner

from genepool.cli import app
from genepool.cli.progress import follow
from genepool.client import Client

PLACES = b"Round \x1b[2J[red]7\n\nname,x,y\na,0,0\nb,4,0\nc,4,3\nTotal,0,3\n"


def tour(dataset):
    return {"fitness": {"type": "tsp", "dataset": dataset}, "stop": {"generations": 1}}


def test_an_uploads_notes_are_in_the_status(api):
    upload = api.post("/v1/datasets?format=table", PLACES)
    job = api.run(tour(upload["id"]))
    assert job.last["warnings"] == upload["notes"] != []
    assert job.result()["best"]["fitness"] == 14


@pytest.mark.parametrize("command", [["run"], ["jobs", "submit"]])
def test_a_command_prints_each_warning_once_and_as_text(embedded, tmp_path, monkeypatch, command):
    monkeypatch.setattr("genepool.cli.running.Interruption.listen", lambda self: None)
    (tmp_path / "places.csv").write_bytes(PLACES)
    (file := tmp_path / "job.json").write_text(json.dumps(tour("@places.csv")))
    runner = CliRunner(env={"GENEPOOL_URL": embedded.api.url})
    done = runner.invoke(app, [*command, str(file)])
    assert done.exit_code == 0 and done.stderr.count("Warning: Left out row 1") == 1
    assert "[red]7" in done.stderr and "\x1b" not in done.stderr
    assert "There are warnings" in runner.invoke(app, ["jobs", "list"]).stderr


def test_a_warning_that_comes_while_a_job_runs_is_printed_then(embedded, monkeypatch, capsys):
    with Client(embedded.api.url) as client:
        job = client.submit(tour(client.upload(PLACES).id))
        ended = job.wait()
    running = [{"status": "running", "warnings": each} for each in ([], ["Late"], ["Late"])]
    statuses = iter([*(ended.model_copy(update=each) for each in running), ended])
    monkeypatch.setattr(job, "status", lambda wait=0: next(statuses))
    follow(job)
    assert capsys.readouterr().err.count("Warning: Late") == 1


def test_the_client_logs_each_warning_once(embedded, caplog):
    with Client(embedded.api.url) as client:
        upload = client.upload(PLACES)
        job = client.submit(tour(upload.id))
        job.wait()
        assert job.finish().job.warnings == upload.notes
    assert caplog.messages == [f"Job {job.id}: {note}" for note in upload.notes]
