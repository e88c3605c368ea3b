"""Runs the manual's examples. A block is left out if `<!-- not run -->` stands above it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs.generate import PAGE, Reference
from genepool.cli.job_file import with_upload
from genepool.client import Client
from tests.support.deployment import clean_environment, kill_group
from tests.support.manual import NOT_RUN, PAGES, ROOT, anchors, blocks, name_of, relative_links
from tests.support.servers import free_port, require_program

SERVICE, ENDPOINT = "127.0.0.1:8000", "127.0.0.1:9000"
SHELL = ("sh", "bash", "shell")
OUT_OF_BOUNDS = re.compile(
    rf"://(?!{re.escape(SERVICE)}|{re.escape(ENDPOINT)})"
    r"|(^|[;&|] *)(make|docker|git|pip|uv|sudo) |genepool (serve|worker)|-m benchmarks",
    re.MULTILINE,
)


def pages_with(*languages):
    found = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", found, ids=name_of)


def script_of(page, *languages):
    """Join the blocks so that each keeps its line numbers, which errors then show."""
    script = ""
    for block in blocks(page, *languages):
        found = OUT_OF_BOUNDS.search(block.code)
        assert not found, f"Line {block.line}: a block with {found[0]!r} needs {NOT_RUN}"
        script += "\n" * (block.line - script.count("\n")) + block.code
    return script


def jobs_on(page):
    found = [block.code for block in blocks(page, "json") if block.code.startswith("{")]
    return [json.loads(code) for code in found if re.search(r'"fitness":\s*{\s*"type"', code)]


@pytest.fixture
def run_as_reader(embedded, tmp_path):
    """Runs a script in a folder with the examples, where the manual's addresses are the test's."""
    for program in ("curl", "jq"):
        require_program(program)
    addresses = {SERVICE: f"127.0.0.1:{embedded.port}", ENDPOINT: f"127.0.0.1:{free_port()}"}

    def readdressed(content):
        for written, real in addresses.items():
            content = content.replace(written.encode(), real.encode())
        return content

    def run(command, script):
        for file in shutil.copytree(ROOT / "examples", tmp_path / "examples").rglob("*"):
            if file.is_file():
                file.write_bytes(readdressed(file.read_bytes()))
        (tmp_path / ".venv").symlink_to(sys.prefix)
        (tmp_path / ".curlrc").write_text("fail-with-body\nshow-error\n")
        (tmp_path / "script").write_bytes(readdressed(script.encode()))
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        own = {"PATH": path, "CURL_HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}
        with (log := tmp_path / "output").open("w") as output:
            process = subprocess.Popen(
                [*command, "script"],
                cwd=tmp_path,
                env=clean_environment(url=embedded.api.url) | own,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            assert process.wait() == 0, log.read_text()[-3000:]
        finally:
            kill_group(process)
        return log.read_text()

    return run


@pages_with(*SHELL)
def test_shell_examples_run(run_as_reader, page):
    script = "trap 'echo Failed at line $LINENO' ERR" + script_of(page, *SHELL)
    output = run_as_reader(["bash", "-e", "-o", "pipefail"], script)
    # jq prints null for a field that is not there, and a failed job is still a 200.
    assert not re.search(r'^null$|"status": ?"failed"', output, re.MULTILINE), output[-3000:]


@pages_with("python")
def test_python_examples_run(run_as_reader, page):
    assert "Traceback" not in run_as_reader([sys.executable], script_of(page, "python"))


@pytest.mark.parametrize("page", list(filter(jobs_on, PAGES)), ids=name_of)
def test_job_definitions_are_valid(embedded, page):
    client = Client(embedded.api.url)
    for definition in jobs_on(page):
        spec = client.validate(with_upload(definition, ROOT / "examples", client, {}))
        assert spec["fitness"]["type"] == definition["fitness"]["type"]


def test_the_simulator_example_finds_a_good_yield(run_as_reader):
    job_file = ROOT / "examples/simulator/job.json"
    assert json.loads(job_file.read_text()) in jobs_on(ROOT / "docs/how-to/black-box.md")
    script = """exec 3< <(python examples/simulator/simulator.py); read -r <&3
    genepool run examples/simulator/job.json 2>/dev/null"""
    best = json.loads(run_as_reader(["bash", "-e"], script))["best"]
    assert best["feasible"] and best["fitness"] > 0.75


def test_the_curl_example_nears_the_minimum(run_as_reader):
    best = json.loads(run_as_reader(["bash", "-e"], "examples/ask-and-tell.sh"))
    assert best["x"] == pytest.approx([1, -2], abs=0.5)


def test_relative_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in relative_links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target.resolve())):
                broken.append(f"{name_of(page)}: {link}")
    assert not broken, "\n".join(broken)


def test_the_reference_is_current():
    is_current = PAGE.read_text(encoding="utf-8") == Reference().text()
    assert is_current, "Run `python -m docs.generate`"
