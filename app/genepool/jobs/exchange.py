"""Ask and tell: callers lease candidates from the ledger and bring back their scores."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from genepool.answers import ACTIVE, RejectionCode
from genepool.black_box.replies import MissingFitnessError, Reply, read_reply
from genepool.jobs.service import ConflictError, Service
from genepool.spelling import suggest
from genepool.store import candidate_leases, leases, ledger, sharing
from genepool.store.slices import run_ids
from genepool.store.status import JobRow

MAX_BATCH = 10_000

_RESULT_FIELDS = {"fitness", "constraints", "equalities", "error"}
_CANDIDATE_ID = re.compile(ledger.ID_PATTERN)

LeaseSeconds = Annotated[float, Field(gt=0, le=30 * 86_400, allow_inf_nan=False)]


class Objection(NamedTuple):
    code: RejectionCode
    reason: str

    def to(self, report: "Report") -> dict[str, str]:
        return {"id": report.id, **self._asdict()}


_UNKNOWN = Objection("unknown_candidate", "No such candidate")
_TOLD_BEFORE = Objection("already_told", "It already has a result, and the first one stays")


class Report(BaseModel):
    """One candidate's result, or with `lease_seconds` alone, a request for more time."""

    # An unknown field is kept, so that its result can be rejected and the others stored.
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    id: str = Field(max_length=100)
    fitness: Any = None
    """A number, a list for several objectives, or null if the candidate has no score."""
    constraints: Any = None
    """Numbers, each of which holds at 0 or less."""
    equalities: Any = None
    """Numbers, each of which holds at 0, within the fitness's `tolerance`."""
    info: Any = None
    """Anything to store with the evaluation."""
    error: Any = None
    """Why the candidate has no score."""
    lease_seconds: LeaseSeconds | None = None


@dataclass(frozen=True)
class Handout:
    job: JobRow
    candidates: list[dict[str, Any]]
    more_is_coming: bool
    """Whether workers have just been asked to keep more candidates ready."""


def ask(
    service: Service, project: str, identifier: str, count: int, lease_seconds: float
) -> Handout:
    candidates: list[dict[str, Any]] = []
    with service.changing(project, identifier) as (connection, job):
        _require_external(job)
        runs = (
            candidate_leases.unfinished_runs(connection, job.number) if job.status in ACTIVE else ()
        )
        if not runs:
            return Handout(job, [], False)
        gave_up, idle = False, sharing.settle(connection, job)  # a source's lease may have ended
        for run in runs:
            if len(candidates) < count:
                grant = candidate_leases.grant(
                    connection, run.id, count - len(candidates), lease_seconds
                )
                gave_up |= grant.gave_up
                candidates += [
                    {"id": ledger.candidate_id(run.position, number), "x": orjson.Fragment(x)}
                    for number, x in grant.candidates.items()
                ]
        demand = math.ceil((count + sum(run.out for run in runs)) / len(runs))
        is_news = gave_up or demand != runs[0].demand
        idle = leases.wake_up(connection, job.number, demand=demand) if is_news else idle
    service.notifier.notify("io", idle)
    return Handout(job, candidates, demand > runs[0].demand)


def tell(
    service: Service, project: str, identifier: str, reports: list[Report]
) -> tuple[JobRow, list[dict[str, str]]]:
    """Store every valid result, and return the job with the reasons for the others."""
    by_run: dict[int, list[tuple[int, Report]]] = defaultdict(list)
    rejected = []
    with service.changing(project, identifier) as (connection, job):
        _require_external(job)
        runs = run_ids(connection, job.number)
        for report in reports:
            parts = _CANDIDATE_ID.fullmatch(report.id)
            if parts and int(parts[1]) < len(runs):
                by_run[runs[int(parts[1])]].append((int(parts[2]), report))
            else:
                rejected.append(_UNKNOWN.to(report))
        for run, numbered in by_run.items():
            rejected += _store(connection, job, run, numbered)
        sharing.settle(connection, job)
        is_news = len(rejected) < len(reports)
        idle = leases.wake_up(connection, job.number, ended_too=True) if is_news else 0
    service.notifier.notify("io", idle)
    return job, rejected


def count_told(service: Service, job: JobRow) -> int:
    """Return how many results are stored, including those that no worker has taken in yet."""
    with service.database.read() as connection:
        runs = run_ids(connection, job.number)
        return sum(ledger.count_finished(connection, run) for run in runs)


def _store(
    connection: Connection, job: JobRow, run: int, reports: list[tuple[int, Report]]
) -> list[dict[str, str]]:
    goal = orjson.loads(job.goal)
    objectives = len(goal) if isinstance(goal, list) else 1
    replies: dict[int, Reply] = {}
    extensions, objections = {}, {}
    for place, (number, report) in enumerate(reports):
        given = {name: value for name, value in report if name in report.model_fields_set}
        if report.model_extra:
            objections[place] = _unknown_field(next(iter(report.model_extra)))
        elif number in replies:
            objections[place] = _TOLD_BEFORE
        elif report.lease_seconds and not given.keys() & _RESULT_FIELDS:
            extensions[number] = report.lease_seconds
        else:
            try:
                replies[number] = read_reply(given, objectives)
            except MissingFitnessError as error:
                objections[place] = Objection("unreadable", f"Unreadable: {error}")
    taken = candidate_leases.extend(connection, run, extensions)
    stored = ledger.record(connection, run, replies)
    late = {number: reply for number, reply in replies.items() if number not in stored}
    taken |= stored | candidate_leases.record_late(connection, job.number, run, late)
    refused = [
        (number, report, objections.get(place, _TOLD_BEFORE))
        for place, (number, report) in enumerate(reports)
        if place in objections or number not in taken
    ]
    issued = ledger.count_issued(connection, run) if refused else 0
    return [
        (objection if number < issued else _UNKNOWN).to(report)
        for number, report, objection in refused
    ]


def _unknown_field(name: str) -> Objection:
    advice = suggest(name, Report.model_fields)
    return Objection("unknown_field", f"There is no field {name[:100]!r}. {advice}")


def _require_external(job: JobRow) -> None:
    if job.fitness_type != "external":
        raise ConflictError("Only a job with external fitness can be asked and told")
