"""Keeps the intermediate scores of open entries, and has them judged. The job must be locked."""

import math
from collections.abc import Iterator, Sequence

import orjson
from sqlalchemy import Connection, select, text

from genepool.black_box import pruning
from genepool.black_box.pruning import MOST_RIVALS, Trial
from genepool.black_box.replies import Reply
from genepool.engine.core.task import Outcome, Task
from genepool.engine.runs.revision import misfits
from genepool.store import ledger
from genepool.store.ledger import IS_OPEN, OUTCOME, Entry, Mark
from genepool.store.tables import IS_CACHED, evaluations

_FEWEST_OF_A_RUN = 20


def note(connection: Connection, entry: Entry, step: float, score: float) -> bool:
    """Store a score, and return whether the trial has reached a rung with it."""
    before = orjson.loads(entry.steps or "[]")
    curve = pruning.extend(before, step, score)
    ledger.update(connection, entry, steps=orjson.dumps(curve).decode())
    return pruning.has_new_rung(before, curve)


def judge(
    connection: Connection, task: Task, runs: Sequence[int], run: int, number: int
) -> Reply | None:
    """Return the result of a trial that is not worth finishing. All runs' trials are its rivals."""
    entry = ledger.find(connection, run, number)
    assert entry is not None
    if task.noisy and _is_repeat(connection, entry):
        return None  # it measures a finalist, whose mean must not lose its bad trials
    rivals = list(_rivals(connection, task, runs, entry))
    return pruning.judge(orjson.loads(entry.steps), rivals, float(task.signs[0]))


def _rivals(
    connection: Connection, task: Task, runs: Sequence[int], judged: Entry
) -> Iterator[Trial]:
    columns = evaluations.c
    reported = select(columns.number, columns.x, columns.steps, IS_OPEN, OUTCOME).where(
        columns.steps.is_not(None),
        columns.source_run.is_(None),
        columns.mark.is_distinct_from(Mark.WITHDRAWN.value),
    )
    most = max(math.ceil(MOST_RIVALS / len(runs)), _FEWEST_OF_A_RUN)
    for run in runs:
        latest = reported.where(columns.run == run).order_by(columns.number.desc()).limit(most)
        for number, x, steps, is_open, outcome in connection.execute(latest).all():
            result = None if is_open else Outcome(*orjson.loads(outcome))
            trial = pruning.as_rival(orjson.loads(steps), result, task.tolerance)
            if trial is None or (run, number) == (judged.run, judged.number):
                continue
            # A record from outside the space would stop every trial that can be the answer.
            if trial.final is None or not misfits(task, {number: x.encode()}):
                yield trial


def _is_repeat(connection: Connection, entry: Entry) -> bool:
    same = select(evaluations.c.number).where(evaluations.c.digest == entry.digest)
    is_waiting = (evaluations.c.run == entry.run) & IS_OPEN & (evaluations.c.number != entry.number)
    return any(
        connection.execute(same.where(condition).limit(1)).first()
        for condition in (text(IS_CACHED), is_waiting)
    )
