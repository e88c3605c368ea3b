"""The commands that look at and control the jobs of a running service."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from genepool.cli.command import options
from genepool.cli.run import JobFile, Read
from genepool.cli.terminal import (
    Exit,
    explaining_errors,
    harmless,
    print_csv,
    print_json,
    refuse,
    say,
)

if TYPE_CHECKING:
    from genepool.answers import Answer, Status
    from genepool.client import Client

app = typer.Typer(
    help="Submit, look at and control the jobs at GENEPOOL_URL.", no_args_is_help=True
)

Id = Annotated[str, typer.Argument(metavar="ID")]
Total = typer.Option(help="A new total, which can extend an ended job.")

_DAY = 86_400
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

    with _client() as client:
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
    with _client() as client:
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
    with _client() as client:
        _print(client.job(job_id).status())


@app.command()
def watch(job_id: Id) -> None:
    """Follow a job, and print its result. Ctrl-C leaves the job running."""
    from genepool.cli.progress import conclude, follow

    with _client() as client:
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
    with _client() as client:
        raise typer.Exit(drive_job(client.job(job_id), command))


@app.command()
def cancel(job_id: Id) -> None:
    """End a job and keep its best so far."""
    with _client() as client:
        _print(client.job(job_id).cancel())


@app.command()
def pause(job_id: Id) -> None:
    """Start no new work on a job until it is resumed."""
    with _client() as client:
        _print(client.job(job_id).pause())


@app.command()
def resume(
    job_id: Id,
    generations: Annotated[int | None, Total] = None,
    evaluations: Annotated[int | None, Total] = None,
    seconds: Annotated[float | None, Total] = None,
) -> None:
    """Go on with a paused job, or extend an ended one."""
    limits = {"generations": generations, "evaluations": evaluations, "seconds": seconds}
    stop = {name: limit for name, limit in limits.items() if limit is not None}
    with _client() as client:
        _print(client.job(job_id).resume(stop=stop))


@app.command()
def ask(
    job_id: Id,
    count: Annotated[int, typer.Option(help="The most candidates to take.")] = 1,
    lease_seconds: Annotated[float, typer.Option(help="How long they are yours.")] = _DAY,
) -> None:
    """Take candidates of an external job to score, and print them as JSON."""
    with _client() as client:
        _print(client.job(job_id).ask(count, lease_seconds=lease_seconds))


# Without this setting, a negative score would be read as an option.
@app.command(context_settings={"ignore_unknown_options": True})
def tell(
    job_id: Id,
    candidate: Annotated[str, typer.Argument(metavar="CANDIDATE", help="Its id.")],
    fitness: Annotated[list[float] | None, typer.Argument(help="One for each goal.")] = None,
    constraint: Annotated[list[float] | None, typer.Option(help="Holds at 0 or less.")] = None,
    equality: Annotated[list[float] | None, typer.Option(help="Holds at 0.")] = None,
    error: Annotated[str | None, typer.Option(help="Why it has no score.")] = None,
) -> None:
    """Store a candidate's score, or with --error, that it has none."""
    if bool(fitness) == bool(error):
        refuse(Exit.BAD_INPUT, "Give either a score or --error")
    score = fitness[0] if fitness and len(fitness) == 1 else fitness or None
    result = {
        "id": candidate,
        "fitness": score,
        "constraints": constraint or None,
        "equalities": equality or None,
        "error": error,
    }
    with _client() as client:
        for rejection in client.job(job_id).tell([result]).rejected:
            refuse(Exit.BAD_INPUT, f"{rejection.id}: {rejection.reason}")


@app.command()
def sheet(
    job_id: Id,
    count: Annotated[
        int | None, typer.Option(help="Take so many new ones, for 30 days. By default, those out.")
    ] = None,
) -> None:
    """Print candidates of an external job as a CSV sheet to fill in."""
    with _client() as client:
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

    with _client() as client:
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
    with _client() as client:
        job = client.job(job_id)
        if part == "spec":
            print_json(job.spec())
        elif part == "result" and not as_csv:
            print_json(job.result().model_dump(mode="json", exclude_unset=True))
        else:
            print_csv(job.csv(part, run=run))


@contextmanager
def _client() -> Iterator["Client"]:
    from genepool.client import Client

    with explaining_errors(), Client(retries=2) as client:
        yield client


def _print(answer: "Answer") -> None:
    print_json(answer.model_dump(mode="json"))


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
