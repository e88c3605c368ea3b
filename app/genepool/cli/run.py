"""The command that runs one job file."""

import os
from pathlib import Path
from typing import Annotated

import typer

from genepool.cli.command import options
from genepool.cli.terminal import Exit, explaining_errors, refuse

app = typer.Typer()

JobFile = Annotated[Path, typer.Argument(metavar="JOB.json")]
Read = Annotated[
    list[str] | None,
    typer.Option(
        metavar="OPTION=VALUE",
        help='How to read a "@file" dataset, such as decimal=comma or format=tsplib.',
    ),
]


@app.command()
def run(
    path: JobFile,
    arguments: options.Arguments = None,
    database: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Keep the job in this SQLite file. The same job in the same file goes on where "
            "it stopped.",
        ),
    ] = None,
    read: Read = None,
    parallel: options.Parallel = None,
    timeout: options.Timeout = None,
    scratch: options.Scratch = False,
    keep: options.Keep = None,
    template: options.Templates = None,
    copy: options.Copies = None,
) -> None:
    """Run a job and print its result: at GENEPOOL_URL if that is set, or else right here."""
    from genepool.cli.job_file import read_job, upload_options
    from genepool.cli.running import Errand

    is_remote = bool(os.environ.get("GENEPOOL_URL"))
    if is_remote and database:
        refuse(Exit.BAD_INPUT, "--database is for a job that runs here, and GENEPOOL_URL is set")
    command = options.CommandOptions(
        arguments or [], parallel, timeout, scratch, keep, template or [], copy or []
    )
    if not arguments and (parallel or timeout or command.needs_folders):
        refuse(Exit.BAD_INPUT, "These options are for a command, which goes last, after --")
    errand = Errand(path, read_job(path), upload_options(read), command if arguments else None)
    with explaining_errors():
        code = errand.run_remotely() if is_remote else errand.run_embedded(database)
    raise typer.Exit(code)
