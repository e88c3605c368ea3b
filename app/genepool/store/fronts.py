"""The front of a job with several runs. Merging is a search's work, so no transaction does it."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import Connection, Row, bindparam, select

from genepool.engine.core.instance import Goal
from genepool.engine.surrogates.importance.total_effects import Effects
from genepool.spec.solutions import RunBest, Solution, best_indices, best_of
from genepool.store.database import Database
from genepool.store.tables import checkpoints, fronts, runs

_BESTS = (
    select(runs.c.position, runs.c.violation, checkpoints.c.best, checkpoints.c.importance)
    .join_from(runs, checkpoints)
    .where(runs.c.job == bindparam("job"))
)


class StoredBest(NamedTuple):
    solutions: str
    violation: float | None
    importance: str | None = None


Stored = Mapping[int, StoredBest]
"""By the run's position."""


class UnmergedFrontError(Exception):
    """A job is about to end, and its runs' fronts have changed since they were merged."""


@dataclass(frozen=True)
class Merged:
    size: int
    basis: list[tuple[Any, ...]]
    """Where the other runs stood."""
    digest: int
    kept: bytes
    """A bit for each of the runs' candidates."""


def basis(rows: Sequence[Row[*tuple[Any, ...]]], own_run: int) -> list[tuple[Any, ...]]:
    others = (row for row in rows if row.id != own_run)
    return [(row.generation, row.evaluations, row.front_size, row.revision) for row in others]


def load(connection: Connection, job: int) -> Stored:
    rows = connection.execute(_BESTS, {"job": job})
    return {row.position: StoredBest(row.best, row.violation, row.importance) for row in rows}


def merge(goal: Goal, stored: Stored, standing: list[tuple[Any, ...]]) -> Merged:
    bests = _parse(stored).values()
    results = [(each["fitness"], run.violation) for run in bests for each in run.solutions]
    is_kept = np.zeros(len(results), bool)
    is_kept[best_indices(goal, results)] = True
    return Merged(int(is_kept.sum()), standing, _digest(stored), np.packbits(is_kept).tobytes())


def save(connection: Connection, job: int, merged: Merged) -> None:
    connection.execute(fronts.delete().where(fronts.c.job == job))
    connection.execute(fronts.insert(), {"job": job, "digest": merged.digest, "kept": merged.kept})


def read(database: Database, job: int, goal: Goal) -> tuple[dict[int, RunBest], list[Solution]]:
    """Return each run's best and the best of those. Only a job that goes on needs a merge here."""
    with database.read() as connection:
        stored = load(connection, job)
        merged = connection.execute(select(fronts).where(fronts.c.job == job)).first()
    bests = _parse(stored)
    if merged is None or merged.digest != _digest(stored):
        return bests, best_of(goal, bests.values())
    solutions = [each for run in bests.values() for each in run.solutions]
    kept = np.flatnonzero(np.unpackbits(np.frombuffer(merged.kept, np.uint8)))
    return bests, [solutions[index] for index in kept]


def _parse(stored: Stored) -> dict[int, RunBest]:
    return {
        position: RunBest(
            orjson.loads(run.solutions),
            run.violation or 0.0,
            [Effects(**each) for each in orjson.loads(run.importance or "[]")],
        )
        for position, run in sorted(stored.items())
    }


def _digest(stored: Stored) -> int:
    digest = 0
    for _, run in sorted(stored.items()):
        digest = zlib.crc32(run.solutions.encode(), digest)
    return digest
