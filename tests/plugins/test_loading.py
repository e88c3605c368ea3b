"""A plug-in that cannot work stops every start, with the cause."""

import gc
import subprocess
from typing import Literal

import pytest

from genepool import plugin
from genepool.engine.algorithms.genetic.generational import Generational
from genepool.spec import definition, plugins
from genepool.spec.errors import PluginError
from tests.support.deployment import GENEPOOL, clean_environment

CLASH = """
from typing import Literal
from genepool.plugin import ArrayFitness

class Mine(ArrayFitness):
    type: Literal["sphere"] = "sphere"
    def evaluate(self, x): ...
"""


@pytest.mark.parametrize(
    ("command", "source", "cause"),
    [
        (["serve", "--port", "0"], CLASH, "acme.Mine has the type 'sphere', and so does genepool."),
        (["worker"], "\nimport absent", "No module named 'absent' ({}, line 2)"),
        (["run", "job.json"], "def (", "'acme' (acme) failed to load: SyntaxError"),
    ],
    ids=["serve", "worker", "run"],
)
def test_a_command_refuses_to_start(tmp_path, command, source, cause):
    (tmp_path / "acme.py").write_text(source)
    (metadata := tmp_path / "acme-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[genepool.plugins]\nacme = acme\n")
    (tmp_path / "job.json").write_text('{"fitness": {"type": "sphere"}}')
    environment = clean_environment() | {"PYTHONPATH": str(tmp_path)}
    ended = subprocess.run(
        [GENEPOOL, *command], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ended.returncode == 1 and "Traceback" not in ended.stderr
    assert cause.format(tmp_path / "acme.py") in ended.stderr


def refusal(base, name="mine", annotation=None, **members):
    namespace = {"__annotations__": {"type": annotation or Literal[name]}, "type": name}
    part = type("Mine", (base,), {"__module__": __name__} | namespace | members)
    try:
        plugins._check(part)
    except PluginError as error:
        return str(error)
    finally:
        del part
        gc.collect()  # or other tests would find it among the parts


def test_an_incomplete_part_is_named_with_what_it_lacks():
    def bind(self, genome): ...

    assert "must define bind" in refusal(plugin.Mutation)
    assert "`fits`" in refusal(plugin.Mutation, bind=bind)
    assert "must name itself" in refusal(plugin.Removal, annotation=str, bind=bind)
    assert "must be a fitness, an algorithm or an operator" in refusal(plugin.Real)
    assert "and so does" in refusal(plugin.Removal, "worst", bind=bind)
    assert "built in" in refusal(Generational, definition.Auto().type)
    assert "Mine" not in str(plugins.plugin_parts())
