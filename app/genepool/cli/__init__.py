"""The `genepool` command. Commands import what they need, so that the light ones start quickly."""

import os
import sys

import typer

from genepool.cli import datasets, jobs, keys, run, service
from genepool.cli.terminal import Exit, say
from genepool.spec.errors import PluginError

app = typer.Typer(
    help="Runs genetic-algorithm optimization jobs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(run.app)
app.add_typer(service.app)
app.add_typer(jobs.app, name="jobs")
app.add_typer(datasets.app, name="datasets")
app.add_typer(keys.app, name="keys")


def main() -> None:
    # Each worker has one core, and a result must not depend on how many threads BLAS found.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    try:
        app()
    except PluginError as error:
        say(f"Error: {error}")
        sys.exit(Exit.FAILED)
