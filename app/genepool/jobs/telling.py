"""Stores what the callers of `tell` bring back."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field
from sqlalchemy import Connection

from genepool.answers import RejectionCode
from genepool.black_box.replies import MissingFitnessError, Reply, read_step
from genepool.engine.core.parts import FieldError
from genepool.jobs.exchange import LeaseSeconds, require_external
from genepool.jobs.reports import Measurement, Reader
from genepool.jobs.service import Service
from genepool.spelling import suggest
from genepool.store import candidate_leases, leases, ledger, revisions, sharing, steps
from genepool.store.slices import run_ids
from genepool.store.status import JobRow, update_job

_RESULT_FIELDS = {"fitness", "constraints", "equalities", "error", "x"}
_CANDIDATE_ID = re.compile("([0-9]{1,3})-([0-9]{1,15})")


class Report(Measurement):
    """One candidate's result or intermediate score, or with `lease_seconds` alone, more time."""

    # An unknown field is kept, so that its result can be rejected and the others stored.
    model_config = ConfigDict(extra="allow")

    id: str = Field(max_length=100)
    step: Any = None
    """How far the trial has come, such as its epochs. `fitness` is then an intermediate score."""
    lease_seconds: LeaseSeconds | None = None


class Objection(NamedTuple):
    code: RejectionCode
    reason: str

    def to(self, report: Report) -> dict[str, str]:
        return {"id": report.id, **self._asdict()}


_UNKNOWN = Objection("unknown_candidate", "No such candidate")
_TOLD_BEFORE = Objection("already_told", "It already has a result, and the first one stays")


@dataclass
class Receipt:
    job: JobRow
    rejected: list[dict[str, str]] = field(default_factory=list)
    stop: list[str] = field(default_factory=list)
    has_results: bool = False
    has_late_results: bool = False
    """Whether one took the place of a failure that a run had already taken in."""


def tell(service: Service, project: str, identifier: str, reports: list[Report]) -> Receipt:
    """Store every valid result, and return the reasons for the others."""
    by_run: dict[int, list[tuple[int, Report]]] = defaultdict(list)
    with service.changing(project, identifier) as (connection, job):
        require_external(job)
        runs, receipt = run_ids(connection, job.number), Receipt(job)
        for report in reports:
            parts = _CANDIDATE_ID.fullmatch(report.id)
            if parts and int(parts[1]) < len(runs):
                by_run[runs[int(parts[1])]].append((int(parts[2]), report))
            else:
                receipt.rejected.append(_UNKNOWN.to(report))
        reader, idle = Reader(service, connection, job), 0
        for run, numbered in by_run.items():
            _Batch(connection, reader, runs, run, receipt).store(numbered)
        sharing.settle(connection, job)
        if changes := reader.changes():
            receipt.job = update_job(connection, job, **changes)
        if receipt.has_late_results:
            receipt.job, idle = revisions.announce(connection, receipt.job)
        elif receipt.has_results:
            idle = leases.wake_up(connection, job.number, ended_too=True)
    service.notifier.notify("io", idle)
    return receipt


class _Batch:
    """The reports for one run."""

    def __init__(
        self,
        connection: Connection,
        reader: Reader,
        runs: Sequence[int],
        run: int,
        receipt: Receipt,
    ) -> None:
        self._connection, self._reader, self._receipt = connection, reader, receipt
        self._runs, self._run = runs, run
        self._stepped: dict[int, str] = {}
        """The ids of the candidates with an intermediate score."""
        self._at_rung: set[int] = set()
        self._replies: dict[int, Reply] = {}
        self._extensions: dict[int, float] = {}
        self._tried: dict[int, tuple[ledger.Entry, str]] = {}

    def store(self, reports: list[tuple[int, Report]]) -> None:
        objections = [self._read(number, report) for number, report in reports]
        for number in sorted(self._at_rung - self._replies.keys()):
            self._judge(number)
        taken = candidate_leases.extend(self._connection, self._run, self._extensions)
        taken |= self._record() | self._stepped.keys()
        for number, name in self._stepped.items():
            entry = self._find(number)
            if number in self._replies or (entry and (entry.fitness or entry.estimate)):
                self._receipt.stop.append(name)
        refused = [
            (number, report, objection or _TOLD_BEFORE)
            for (number, report), objection in zip(reports, objections, strict=True)
            if objection or number not in taken
        ]
        issued = ledger.count_issued(self._connection, self._run) if refused else 0
        self._receipt.rejected += [
            (objection if number < issued else _UNKNOWN).to(report)
            for number, report, objection in refused
        ]

    def _read(self, number: int, report: Report) -> Objection | None:
        given = report.given()
        if report.model_extra:
            name = next(iter(report.model_extra))
            advice = suggest(name, Report.model_fields)
            return Objection("unknown_field", f"There is no field {name[:100]!r}. {advice}")
        if number in self._replies:
            return _TOLD_BEFORE
        if report.lease_seconds and report.step is None and not given.keys() & _RESULT_FIELDS:
            self._extensions[number] = report.lease_seconds
            return None
        try:
            reply = self._reader.reply(given)
            if report.step is not None:
                return self._read_step(number, report, reply)
            if report.x is not None and (entry := self._find(number)):
                self._tried[number] = entry, self._reader.candidate(report.x, entry)
        except MissingFitnessError as error:
            return Objection("unreadable", f"Unreadable: {error}")
        except FieldError as error:
            path = ".".join(map(str, error.loc))
            return Objection("unreadable", f"Unreadable: {path}: {error.message}")
        self._replies[number] = reply
        return None

    def _read_step(self, number: int, report: Report, reply: Reply) -> Objection | None:
        step, score = read_step(report.step, self._reader.objectives), reply.outcome.fitness
        if report.x is not None:
            raise FieldError("Tell it with the final result", "x")
        if not (entry := self._find(number)):
            return _UNKNOWN
        self._stepped[number] = report.id
        if report.lease_seconds:
            self._extensions[number] = report.lease_seconds
        if not isinstance(score, float):
            self._replies[number] = reply  # it has diverged or failed
        elif entry.finished_at is None and steps.note(self._connection, entry, step, score):
            self._at_rung.add(number)
        return None

    def _judge(self, number: int) -> None:
        task = self._reader.task
        if verdict := steps.judge(self._connection, task, self._runs, self._run, number):
            self._replies[number] = verdict

    def _find(self, number: int) -> ledger.Entry | None:
        return ledger.find(self._connection, self._run, number)

    def _record(self) -> set[int]:
        connection, run = self._connection, self._run
        stored = ledger.record(connection, run, self._replies)
        others = {number: each for number, each in self._replies.items() if number not in stored}
        late = candidate_leases.record_late(connection, run, others)
        self._receipt.has_results |= bool(stored)
        self._receipt.has_late_results |= bool(late)
        for number in self._tried.keys() & (stored | late):
            entry, x = self._tried[number]
            ledger.update(connection, entry, **ledger.moved(entry, x))
        return stored | late
