"""Follows a job on stderr, and reports how it ended."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from genepool.answers import ACTIVE, Status
from genepool.cli.terminal import Exit, harmless, print_json, say
from genepool.client import Job, UnavailableError
from genepool.client.job import is_going

Show = Callable[[Status, str | None], None]

_POLL_SECONDS = 0.25
_SECONDS_BETWEEN_LINES = 5
_BAR_WIDTH = 16


def follow(job: Job, gives_up: Callable[[], bool] = lambda: False) -> Status:
    """Show progress until the job ends or needs its user, through any outage of the service."""
    status, console = job.status(), Console(stderr=True)
    with _bar(console) if console.is_interactive else _lines() as show:
        trouble = status.error
        while is_going(status) and not gives_up():
            warn(job, status, console)
            show(status, trouble)
            try:
                time.sleep(0 if status.status in ACTIVE and not trouble else _POLL_SECONDS)
                status = job.status(wait=_POLL_SECONDS)
                trouble = status.error
            except UnavailableError as error:
                trouble = str(error)
    return status


def warn(job: Job, status: Status, console: Console | None = None) -> None:
    """Print the warnings that have not been shown. A console keeps them above its bar."""
    for warning in job.new_warnings(status):
        line = Text(harmless(f"Warning: {warning}"), "yellow")
        (console or Console(stderr=True)).print(line, soft_wrap=True)


def conclude(job: Job) -> Exit:
    """Print the result on stdout and a summary on stderr."""
    result = job.result()
    status = result.job
    print_json({"job": None} | result.model_dump(mode="json", exclude_unset=True))
    warn(job, status)
    reason = f" ({status.stop_reason})" if status.stop_reason else ""
    say(f"{status.status.capitalize()}{reason}: {_tally(status)}, seed {job.spec()['seed']}")
    if status.error:
        say(status.error)
    if status.probing and not is_going(status):
        say("The endpoint has never given a score, so this command does not wait for it")
    if status.feasible is False:
        say("No candidate met the constraints. The result is the one that breaks them least")
    return {"succeeded": Exit.SUCCEEDED, "failed": Exit.FAILED}.get(status.status, Exit.STOPPED)


def best_of(status: Status) -> str:
    if status.front_size:
        best = f"front of {status.front_size}"
    else:
        best = "none" if status.best_fitness is None else f"{status.best_fitness:.8g}"
    return best + (" (infeasible)" if status.feasible is False else "")


def _tally(status: Status) -> str:
    failures = f" ({status.failures:,} failed)" if status.failures else ""
    return f"best {best_of(status)}, {status.evaluations:,} evaluations{failures}"


def _line(status: Status) -> str:
    outlook: str = status.status
    if status.eta_seconds is not None:
        outlook = f"ETA {timedelta(seconds=round(min(status.eta_seconds, 1e9)))}"
    return f"{status.progress:4.0%} {outlook}, {_tally(status)}"


@contextmanager
def _bar(console: Console) -> Iterator[Show]:
    def show(status: Status, trouble: str | None) -> None:
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(1, status.progress, _BAR_WIDTH), Text(_line(status)))
        notes = [Text(harmless(trouble), "yellow")] if trouble else []
        live.update(Group(row, *notes), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield show


@contextmanager
def _lines() -> Iterator[Show]:
    """For a log file: a line now and then, and whenever the trouble changes."""
    due_at, last_trouble = 0.0, None

    def show(status: Status, trouble: str | None) -> None:
        nonlocal due_at, last_trouble
        if trouble and trouble != last_trouble:
            say(trouble)
        if time.monotonic() >= due_at:
            say(_line(status))
            due_at = time.monotonic() + _SECONDS_BETWEEN_LINES
        last_trouble = trouble

    yield show
