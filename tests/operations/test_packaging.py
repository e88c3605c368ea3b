"""The wheel, built from the files that the Dockerfile copies and installed on its own."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.deployment import Deployment
from tests.support.servers import require_program

ROOT = Path(__file__).parents[2]


def copy_as_the_dockerfile_does(destination):
    admitted = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    lines = re.findall(r"^COPY ([^-].*) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    destination.mkdir()
    for name in " ".join(lines).split():
        assert name in admitted
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
            ROOT / name, destination / name
        )


def test_the_wheel_runs_a_job_outside_the_checkout(tmp_path):
    program = require_program("uv", Path(sys.executable).parent)
    source, environment = tmp_path / "source", tmp_path / "environment"

    def uv(*arguments):
        subprocess.run([program, "--quiet", *arguments], cwd=source, check=True)

    copy_as_the_dockerfile_does(source)
    uv("build", "--wheel", "--python", sys.executable)
    uv("export", "--frozen", "--no-emit-project", "--no-hashes", "--output-file", "locked.txt")
    uv("venv", "--python", sys.executable, environment)
    [wheel] = source.glob("dist/*.whl")
    uv("pip", "install", "--python", environment, "--constraints", "locked.txt", wheel)
    shutil.rmtree(source)

    [packages] = environment.glob("lib/*/site-packages")
    assert not {"app", "worker", "migrations", "examples"} & {p.name for p in packages.iterdir()}
    with Deployment(tmp_path, workers=1, program=environment / "bin/genepool") as service:
        job = service.api.run(
            {
                "fitness": {"type": "onemax", "length": 20},
                "algorithm": {"type": "generational"},
                "stop": {"generations": 500, "target": 20},
            }
        )
        assert job.result()["best"]["x"] == [1] * 20
        for path in ("/", "/docs", "/dashboard/examples/tour.json"):
            assert service.api.request("GET", path).status == 200
