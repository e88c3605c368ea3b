import asyncio
import json
import os
import pty
import signal
from contextlib import suppress

import pytest

from tests.support.endpoint import reply

SPHERE = {"seed": 1, "fitness": {"type": "sphere", "dimensions": 2}, "stop": {"generations": 5}}
SPACE = {"goal": "minimize", "encoding": {"type": "real", "length": 2, "low": -1, "high": 1}}
EXTERNAL = SPACE | {"fitness": {"type": "external"}}
TRICKY = "[red]Zürich\x1b[2J\x9b\u202e\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_job_file_as_editors_save_it(genepool, save, encoding):
    text = json.dumps(SPHERE | {"name": "Zürich"}, indent=2, ensure_ascii=False)
    done = genepool("run", save(text.replace("\n", "\r\n").encode(encoding)))
    assert done.exit_code == 0 and "Succeeded (generations)" in done.stderr
    result = json.loads(done.stdout)
    assert result["job"]["name"] == "Zürich" and len(result["best"]["x"]) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\r\n"seed": 1\r\n"name": "a"}', "line 3, column 1"),
        (b'{\n"name": "Z\xfcrich"}', "line 2: This is not UTF-8"),
        (b"", "found the end of the file"),
        (b"[]", "A job is a JSON object"),
        (b"[" * 100_000, "recursion"),
        (b'{"seed": 1, "seed": 2}', '"seed" appears twice'),
        (SPHERE | {"seed": -1, "stpo": {}}, "stpo: There is no such field"),
        ({"fitness": {"type": "tsp", "dataset": "@gone.tsp"}}, "gone.tsp: No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_job_file_gets_its_cause(genepool, save, content, message):
    done = genepool("run", save(content))
    assert (done.exit_code, done.stdout) == (2, "") and message in done.stderr


def test_a_dataset_is_found_beside_the_job_file(genepool, save, tmp_path):
    (tmp_path / "places.csv").write_text("x,y\n0,0\n3,0\n3,4\n99,99\n")
    file = save({"fitness": {"type": "tsp", "dataset": "@places.csv"}, "stop": {"generations": 1}})
    assert json.loads(genepool("run", file, "--read", "last_row=4").stdout)["best"]["fitness"] == 12


@pytest.mark.parametrize(("status", "code"), [(404, 1), (400, 3)])
def test_the_exit_code_tells_a_failure_from_a_pause(genepool, save, serve, status, code):
    endpoint = serve(lambda call: reply(status, TRICKY))
    done = genepool("run", save(SPACE | {"fitness": {"type": "http", "url": endpoint.url}}))
    assert done.exit_code == code and json.loads(done.stdout)["best"] is None
    assert r"[red]Zürich\u001b[2J\u009b\u202e" in done.stderr


def test_the_jobs_commands(genepool, embedded):
    job = embedded.api.run(SPHERE | {"name": TRICKY, "tags": ["commands"]})
    _, row = genepool(
        "jobs", "list", "--tag", "commands", "--status", "succeeded"
    ).stdout.splitlines()
    assert row.startswith(job.id) and row.endswith(r"[red]Zürich\u001b[2J\u009b\u202e\u000a")
    shown = genepool("jobs", "show", job.id).stdout
    assert json.loads(shown)["name"] == TRICKY and shown.replace("\n", "").isprintable()
    genepool("jobs", "resume", job.id, "--generations", 7)
    assert json.loads(genepool("jobs", "watch", job.id).stdout)["job"]["generation"] == 7
    assert len(genepool("jobs", "export", job.id).stdout.splitlines()) == 9
    assert json.loads(genepool("jobs", "export", job.id, "spec").stdout) == job.get("spec")
    waiting = embedded.api.submit(EXTERNAL)
    for command, status in [("pause", "paused"), ("cancel", "cancelled")]:
        assert json.loads(genepool("jobs", command, waiting.id).stdout)["status"] == status
    assert genepool("jobs", "watch", waiting.id).exit_code == 3
    missing = genepool("jobs", "show", "nothing")
    assert (missing.exit_code, missing.stderr) == (1, "Error: No such job\n")


def test_ask_and_tell_from_the_command_line(genepool, save):
    job = genepool("jobs", "submit", save(EXTERNAL | {"stop": {"evaluations": 2}})).stdout.strip()
    first, second = (json.loads(genepool("jobs", "ask", job).stdout)["candidates"][0] for _ in "12")
    assert genepool("jobs", "tell", job, first["id"]).exit_code == 2
    assert genepool("jobs", "tell", job, first["id"], -1.5, "--constraint", -2).exit_code == 0
    repeat = genepool("jobs", "tell", job, first["id"], 7)
    assert repeat.exit_code == 2 and "already has a result" in repeat.stderr
    assert genepool("jobs", "tell", job, second["id"], "--error", "spilt").exit_code == 0
    result = json.loads(genepool("jobs", "watch", job).stdout)
    assert result["best"] == {
        "x": first["x"],
        "fitness": -1.5,
        "feasible": True,
        "constraints": [-2],
    }
    assert result["job"]["failures"] == 1


def test_ctrl_c_on_a_terminal_cancels_and_prints_the_best(embedded, launch, save):
    screen, terminal = pty.openpty()
    file = save(SPHERE | {"stop": {"seconds": 200}, "fitness": {"type": "onemax", "length": 50}})
    process = launch(file, stderr=terminal, url=embedded.api.url)
    os.close(terminal)
    shown = b""
    while b"ETA" not in shown:
        shown += os.read(screen, 10_000)
    os.killpg(process.pid, signal.SIGINT)
    with suppress(OSError):
        while chunk := os.read(screen, 10_000):
            shown += chunk
    os.close(screen)
    result = json.loads(process.communicate()[0])
    assert (process.returncode, result["job"]["status"]) == (130, "cancelled")
    assert result["best"]["fitness"] == sum(result["best"]["x"]) and b"\x1b[2K" in shown


def test_an_embedded_run_pays_for_no_call_twice(launch, save, serve, tmp_path):
    async def score(call):
        if len(endpoint.calls) == 3:
            os.killpg(first.pid, signal.SIGINT)
        if len(endpoint.calls) >= 3 and first.returncode is None:
            await asyncio.sleep(1)  # so that a call is in flight when the job is cancelled
        return sum(call.x)

    endpoint = serve(score)
    fitness = {"type": "http", "url": endpoint.url, "concurrency": 1}
    file = save(SPACE | {"fitness": fitness, "stop": {"evaluations": 8}})
    first = launch(file, database_url="sqlite:///other.db")
    output, messages = first.communicate()
    assert first.returncode == 130 and "Traceback" not in messages
    assert json.loads(output)["best"]["fitness"] == min(sum(call.x) for call in endpoint.calls)
    assert len(endpoint.calls) < 8 and not list(tmp_path.glob("*.db"))
    assert [each.suffix for each in (tmp_path / "state/genepool").iterdir()] == [".db"]

    save(SPACE | {"fitness": fitness | {"headers": {"Key": "new"}}, "stop": {"evaluations": 9}})
    second = launch(file, *messages.split()[-2:])
    assert json.loads(second.communicate()[0])["job"]["evaluations"] == len(endpoint.calls) == 9
    assert (second.returncode, endpoint.calls[-1].request.headers["Key"]) == (0, "new")


def test_an_embedded_job_calls_its_webhook_and_leaves_nothing(launch, save, serve, tmp_path):
    listener = serve(lambda call: {})
    file = save(SPHERE | {"webhook": {"url": listener.url}})
    process = launch(file)
    assert json.loads(process.communicate()[0])["job"]["status"] == "succeeded"
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [file]
    assert [call.body["type"] for call in listener.calls] == ["job.succeeded"]
