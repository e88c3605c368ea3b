import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.manual import ROOT
from tests.support.servers import require_program


@pytest.fixture(scope="session")
def with_example(tmp_path_factory):
    """The environment variables under which the example package is installed."""
    target = tmp_path_factory.mktemp("plugin")
    uv = require_program("uv", Path(sys.executable).parent)
    options = ["--quiet", "--offline", "--no-cache", "--no-deps", "--python", sys.executable]
    subprocess.run(
        [uv, "pip", "install", *options, "--target", target, ROOT / "examples/plugin"], check=True
    )
    return {"PYTHONPATH": str(target)}
