"""The commands that look at and control the jobs of a running service."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from genepool.cli.terminal import explaining_errors, harmless, print_json

if TYPE_CHECKING:
    from genepool.answers import Status
    from genepool.client import Client

app = typer.Typer(help="Look at and control the jobs at GENEPOOL_URL.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID")]
Total = typer.Option(help="A new total, which can extend an ended job.")

_COLUMNS = ("ID", "STATUS", "DONE", "EVALUATIONS", "BEST", "CREATED", "NAME")


class State(StrEnum):
    queued = "queued"
    running = "running"
    paused = "paused"
    succeeded = "succeeded"
    failed = "failed"
    cancelled = "cancelled"


@app.command("list")
def list_jobs(
    status: Annotated[list[State] | None, typer.Option(help="Any of these.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="All of these.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=sys.maxsize)] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole statuses.")] = False,
) -> None:
    """List jobs, newest first."""
    wanted: Any = status or ()
    with _client() as client:
        found = list(islice(client.jobs(status=wanted, tag=tag or ()), limit))
    if as_json:
        print_json([each.model_dump(mode="json") for each in found])
        return
    rows = [_COLUMNS, *map(_row, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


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
def export(
    job_id: Id,
    part: Annotated[
        Literal["history", "evaluations", "result", "spec"], typer.Argument()
    ] = "history",
    run: Annotated[int, typer.Option(min=0, help="Whose history.")] = 0,
) -> None:
    """Print the history or the evaluations as CSV, or the result or the spec as JSON."""
    with _client() as client:
        job = client.job(job_id)
        if part == "spec":
            print_json(job.spec())
        elif part == "result":
            print_json(job.result().model_dump(mode="json", exclude_unset=True))
        elif sys.stdout.isatty():
            for line in b"".join(job.csv(part, run=run)).splitlines():
                typer.echo(harmless(line.decode()))
        else:
            sys.stdout.buffer.writelines(job.csv(part, run=run))


@contextmanager
def _client() -> Iterator["Client"]:
    from genepool.client import Client

    with explaining_errors(), Client(retries=2) as client:
        yield client


def _print(status: "Status") -> None:
    print_json(status.model_dump(mode="json"))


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
