"""The commands that look at and control the jobs of a running service."""

import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from genepool.cli import evaluations as evaluation_commands
from genepool.cli.command import options
from genepool.cli.remote import Id, connected, from_json_options, print_answer
from genepool.cli.run import JobFile, Read
from genepool.cli.terminal import (
    Exit,
    harmless,
    print_csv,
    print_json,
    refuse,
    say,
)

if TYPE_CHECKING:
    from genepool.answers import Status

app = typer.Typer(
    help="Submit, look at and control the jobs at GENEPOOL_URL.", no_args_is_help=True
)
app.add_typer(evaluation_commands.app)

Total = typer.Option(help="A new total, which can extend an ended job.")

_COLUMNS = ("ID", "STATUS", "DONE", "EVALUATIONS", "BEST", "CREATED", "NAME")


class State(StrEnum):
    queued = "queued"
    running = "running"
    paused = "paused"
    succeeded = "succeeded"
    failed = "failed"
    cancelled = "cancelled"


@app.command()
def submit(path: JobFile, read: Read = None) -> None:
    """Start a job and print its id, without waiting for it."""
    from genepool.cli.job_file import read_job, upload_options, with_upload
    from genepool.cli.progress import warn

    with connected() as client:
        definition = with_upload(read_job(path), path.parent, client, upload_options(read))
        typer.echo((job := client.submit(definition)).id)
        warn(job, job.status())


@app.command("list")
def list_jobs(
    status: Annotated[list[State] | None, typer.Option(help="Any of these.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="All of these.")] = None,
    search: Annotated[str | None, typer.Option(help="Part of a name, tag or id.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=sys.maxsize)] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole statuses.")] = False,
) -> None:
    """List jobs, newest first."""
    wanted: Any = status or ()
    with connected() as client:
        found = list(islice(client.jobs(status=wanted, tag=tag or (), q=search), limit))
    if as_json:
        print_json([each.model_dump(mode="json") for each in found])
        return
    rows = [_COLUMNS, *map(_row, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    if warned := [each.id for each in found if each.warnings]:
        say(f"There are warnings, which `genepool jobs show` prints, on {', '.join(warned)}")


@app.command()
def show(job_id: Id) -> None:
    """Print a job's status as JSON."""
    with connected() as client:
        print_answer(client.job(job_id).status())


@app.command()
def watch(job_id: Id) -> None:
    """Follow a job, and print its result. Ctrl-C leaves the job running."""
    from genepool.cli.progress import conclude, follow

    with connected() as client:
        follow(job := client.job(job_id))
        raise typer.Exit(conclude(job))


@app.command()
def drive(
    job_id: Id,
    arguments: options.Arguments = None,
    parallel: options.Parallel = None,
    timeout: options.Timeout = None,
    scratch: options.Scratch = False,
    keep: options.Keep = None,
    template: options.Templates = None,
    copy: options.Copies = None,
) -> None:
    """Score an external job with a command on this machine, and print its result."""
    from genepool.cli.running import drive_job

    if not arguments:
        refuse(Exit.BAD_INPUT, "Give the command last, after --")
    command = options.CommandOptions(
        arguments or [], parallel, timeout, scratch, keep, template or [], copy or []
    )
    with connected() as client:
        raise typer.Exit(drive_job(client.job(job_id), command))


@app.command()
def cancel(job_id: Id) -> None:
    """End a job and keep its best so far."""
    with connected() as client:
        print_answer(client.job(job_id).cancel())


@app.command()
def pause(job_id: Id) -> None:
    """Start no new work on a job until it is resumed."""
    with connected() as client:
        print_answer(client.job(job_id).pause())


@app.command()
def resume(
    job_id: Id,
    generations: Annotated[int | None, Total] = None,
    evaluations: Annotated[int | None, Total] = None,
    seconds: Annotated[float | None, Total] = None,
    encoding: Annotated[str | None, typer.Option(help="A new space, as JSON.")] = None,
    constraints: Annotated[str | None, typer.Option(help="New formulas, as a JSON list.")] = None,
) -> None:
    """Go on with a paused job, extend an ended one, or change a black box's space."""
    limits = {"generations": generations, "evaluations": evaluations, "seconds": seconds}
    stop = {name: limit for name, limit in limits.items() if limit is not None}
    space = from_json_options(encoding=encoding, constraints=constraints)
    with connected() as client:
        print_answer(client.job(job_id).resume(stop=stop, **space))


@app.command()
def sheet(
    job_id: Id,
    count: Annotated[
        int | None, typer.Option(help="Take so many new ones, for 30 days. By default, those out.")
    ] = None,
) -> None:
    """Print candidates of an external job as a CSV sheet to fill in."""
    with connected() as client:
        print_csv([client.job(job_id).sheet(count)])


@app.command()
def upload(
    job_id: Id,
    file: Annotated[Path, typer.Argument(metavar="SHEET", exists=True, dir_okay=False)],
    read: Read = None,
) -> None:
    """Store a filled-in sheet, CSV or xlsx: all of it, or nothing."""
    from genepool.cli.job_file import upload_options
    from genepool.cli.progress import best_of, warn

    with connected() as client:
        added = (job := client.job(job_id)).upload(file, **upload_options(read))
        warn(job, added)
        say(f"The sheet's {len(added.ids)} results are stored. Best: {best_of(added)}")


@app.command()
def export(
    job_id: Id,
    part: Annotated[
        Literal["history", "evaluations", "result", "spec"], typer.Argument()
    ] = "history",
    run: Annotated[int, typer.Option(min=0, help="Whose history.")] = 0,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the result as a table.")] = False,
) -> None:
    """Print the history or the evaluations as CSV, or the result or the spec as JSON."""
    if as_csv and part == "spec":
        refuse(Exit.BAD_INPUT, "A spec is not a table")
    with connected() as client:
        job = client.job(job_id)
        if part == "spec":
            print_json(job.spec())
        elif part == "result" and not as_csv:
            print_json(job.result().model_dump(mode="json", exclude_unset=True))
        else:
            print_csv(job.csv(part, run=run))


def _row(status: "Status") -> tuple[str, ...]:
    from genepool.cli.progress import best_of

    return (
        status.id,
        status.status,
        f"{status.progress:.0%}",
        f"{status.evaluations:,}",
        best_of(status),
        f"{status.created_at.astimezone():%Y-%m-%d %H:%M}",
        harmless(status.name or ""),
    )
