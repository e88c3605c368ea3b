"""Holds a job to a limit on evaluations that has changed since it began."""

from sqlalchemy import Connection

from genepool.spec.budgets import divide
from genepool.store import ledger
from genepool.store.ledger import Entry
from genepool.store.slices import list_runs
from genepool.store.tables import runs


def set_limit(connection: Connection, job: int, limit: int | None) -> None:
    """Give each run of a locked job its budget."""
    all_runs = list_runs(connection, job)
    spent = [max(run.evaluations, ledger.count_finished(connection, run.id)) for run in all_runs]
    out = [sum(map(_is_out, ledger.open_entries(connection, run.id))) for run in all_runs]
    budgets = divide(limit, spent, out) if limit else [None] * len(all_runs)
    for run, budget in zip(all_runs, budgets, strict=True):
        connection.execute(runs.update().where(runs.c.id == run.id).values(budget=budget))
    defer_excess(connection, job)


def defer_excess(connection: Connection, job: int) -> None:
    """Keep the open entries that a budget does not cover from being sent or handed out."""
    for run in list_runs(connection, job):
        entries = sorted(ledger.open_entries(connection, run.id), key=_is_out, reverse=True)
        finished = ledger.count_finished(connection, run.id)
        room = len(entries) if run.budget is None else run.budget - finished
        marks = [(entry.number, int(place >= room)) for place, entry in enumerate(entries)]
        ledger.update_open(connection, run.id, ("deferred",), marks)


def _is_out(entry: Entry) -> bool:
    return entry.leased_until is not None or entry.poll_url is not None
