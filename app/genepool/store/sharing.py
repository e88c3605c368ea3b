"""Lets a job's runs pay once for a candidate that several of them propose.

Each run still numbers the candidate and spends its own budget on it, so that its history does not
depend on which run came first. But a later run's entry is a copy: it names its source, is never
sent or handed out, and gets the source's result. All of this happens under the job's lock.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, and_, bindparam, func, or_, select, text

from genepool.store import leases, ledger
from genepool.store.bulk import among
from genepool.store.ledger import IS_OPEN, OF_RUN, Entry
from genepool.store.status import JobRow, is_live
from genepool.store.tables import IS_CACHED, evaluations, runs

Key = tuple[int, int]
"""An entry's run and number."""

_SOURCE = ("source_run", "source_number")
_IS_ORIGINAL = evaluations.c.source_run.is_(None)
_IN_RUNS = among(evaluations.c.run, "runs")
_RUNS = select(runs.c.id, runs.c.stop_reason).where(runs.c.job == bindparam("job"))
_ORIGINALS = select(evaluations.c.run, evaluations.c.number, evaluations.c.x).where(_IS_ORIGINAL)
_OPEN_ORIGINALS = _ORIGINALS.where(_IN_RUNS, IS_OPEN, among(evaluations.c.digest + 0, "digests"))
_FINISHED_ORIGINALS = _ORIGINALS.where(among(evaluations.c.digest, "digests"), text(IS_CACHED))
_TAKEN_OVER = select(evaluations).where(
    OF_RUN, IS_OPEN, _IS_ORIGINAL, among(evaluations.c.number + 0, "numbers")
)

_source = evaluations.alias("source")
_IS_ABANDONED = and_(
    or_(_source.c.deferred, among(_source.c.run + 0, "ended")),
    func.coalesce(_source.c.leased_until, 0) <= bindparam("now"),
)
_IS_SETTLED = (
    select(or_(_source.c.finished_at.is_not(None), _IS_ABANDONED))
    .where(_source.c.run == evaluations.c.source_run)
    .where(_source.c.number == evaluations.c.source_number)
    .scalar_subquery()
)
_READY_COPIES = (
    select(*(evaluations.c[name] for name in ("run", "number", *_SOURCE)))
    .where(_IN_RUNS, IS_OPEN, ~_IS_ORIGINAL, ~evaluations.c.deferred, _IS_SETTLED)
    .order_by(evaluations.c.run, evaluations.c.number)
)


def link(connection: Connection, job: int, run: int, issued: Mapping[int, bytes]) -> set[int]:
    """Make copies of the new entries that another run has too, and return their numbers."""
    others = {each.id for each in connection.execute(_RUNS, {"job": job})} - {run}
    digests = ledger.digests(others, issued.values())
    sources = {}
    for query in (_OPEN_ORIGINALS, _FINISHED_ORIGINALS):
        for entry in connection.execute(query, {"runs": others, "digests": digests}):
            if entry.run in others:
                sources[entry.x.encode()] = entry.run, entry.number
    copies = [(number, *sources[x]) for number, x in issued.items() if x in sources]
    ledger.update_open(connection, run, _SOURCE, copies)
    return {number for number, *_ in copies}


def settle(connection: Connection, job: JobRow) -> int:
    """Give waiting copies their results, or their turn if the source's run will not score it.

    Return how many runs need a worker for that.
    """
    if job.run_count == 1:
        return 0
    all_runs = connection.execute(_RUNS, {"job": job.number}).all()
    ended = {run.id for run in all_runs if run.stop_reason}
    wanted = {"runs": {run.id for run in all_runs} - ended, "ended": ended, "now": time.time()}
    copies_of: dict[Key, list[Key]] = defaultdict(list)
    for run, number, source_run, source_number in connection.execute(_READY_COPIES, wanted).all():
        copies_of[source_run, source_number].append((run, number))
    results: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
    for (run, number), copies in copies_of.items():
        source = ledger.find(connection, run, number)
        assert source is not None
        if source.finished_at is None:
            _hand_over(connection, (run, number), copies[0], [each.id for each in all_runs])
            continue
        result = [getattr(source, column) for column in ledger.RESULT]
        for copy_run, copy_number in copies:
            results[copy_run].append((copy_number, *result))
            if source.proposed or source.replaced or source.steps:
                _copy_record(connection, source, (copy_run, copy_number))
    for run, rows in results.items():
        ledger.update_open(connection, run, ledger.RESULT, rows)
    # A run that calls an endpoint stays loaded and looks for itself, unless the job has stopped.
    may_sleep = job.fitness_type == "external" or not is_live(job)
    return leases.wake_up(connection, job.number) if copies_of and may_sleep else 0


def taken_over(connection: Connection, run: int, copies: Collection[int]) -> Sequence[Entry]:
    """Return those of a run's former copies that it now has to score itself."""
    return connection.execute(_TAKEN_OVER, {"of_run": run, "numbers": copies}).all()


def _copy_record(connection: Connection, source: Entry, key: Key) -> None:
    copy = ledger.find(connection, *key)
    assert copy is not None
    columns = ledger.moved(copy, source.x) | {"replaced": source.replaced, "steps": source.steps}
    if source.mark == ledger.Mark.WITHDRAWN:
        columns |= {"mark": source.mark, "digest": source.digest}
    ledger.update(connection, copy, **columns)


def _hand_over(connection: Connection, old: Key, new: Key, all_runs: list[int]) -> None:
    """Make a copy the source of the other copies, and of its former source."""
    follows_old = and_(evaluations.c.source_run == old[0], evaluations.c.source_number == old[1])
    update = evaluations.update().where(evaluations.c.run.in_(all_runs), IS_OPEN, follows_old)
    connection.execute(update.values(source_run=new[0], source_number=new[1]))
    ledger.update_open(connection, old[0], _SOURCE, [(old[1], *new)])
    ledger.update_open(connection, new[0], _SOURCE, [(new[1], None, None)])
