"""Hands out sheets of candidates and stores filled-in ones, whole or not at all."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import orjson

from genepool.black_box.replies import MAX_ERROR_LENGTH, Reply
from genepool.data.readers.table import TableOptions, read_table
from genepool.engine.core.instance import Rows
from genepool.engine.core.parts import FieldError
from genepool.jobs.corrections import MAX_CORRECTIONS, Edit, editing
from genepool.jobs.exchange import MAX_BATCH
from genepool.jobs.service import Service
from genepool.spec.columns import heading, list_paths
from genepool.spec.sheet import SheetRow, blank_sheet, read_sheet, refusal
from genepool.spec.stored import require_plugins
from genepool.store import given, leases, ledger, listing, revisions, sharing, slices
from genepool.store.ledger import Entry
from genepool.store.status import JobRow

_COMPARED = ("x", "fitness", "constraints", "equalities", "error")


def sheet_of(
    service: Service, job: JobRow, candidates: Sequence[dict[str, Any]]
) -> tuple[list[str], Rows]:
    """Return a sheet with a column for each constraint that the results so far have had."""
    with service.database.read() as connection:
        runs = slices.run_ids(connection, job.number)
        scored = listing.list_entries(connection, job, runs, "scored", None, 100)
    limits = []
    for name in ("constraints", "equalities"):
        lists = (orjson.loads(getattr(entry, name) or "[]") for entry in scored)
        limits += list_paths(name, max(map(len, lists), default=0))
    return blank_sheet(job.id, service.spec(job), orjson.loads(orjson.dumps(candidates)), limits)


def store_sheet(
    service: Service, job: JobRow, content: bytes, options: TableOptions
) -> tuple[JobRow, list[str]]:
    """Return the job, and the evaluation that holds each filled-in row."""
    spec, table = service.spec(job), read_table(content, options).for_job()
    require_plugins(spec)
    if len(table) > MAX_BATCH:
        raise FieldError(f"A sheet can have at most {MAX_BATCH:,} rows")
    rows = read_sheet(table, job.id, spec, knows_decimal=options.decimal is not None)
    with editing(service, job.project, job.id) as edit:
        for note in table.notes:
            edit.warnings.append(f"In a sheet: {note}")
        upload, idle = _Upload(edit), 0
        ids = upload.store(rows)
        if upload.has_told:
            sharing.settle(edit.connection, edit.job)
            idle = leases.wake_up(edit.connection, job.number, ended_too=True)
    service.notifier.notify("io", idle)
    return edit.job, ids


class _Upload:
    def __init__(self, edit: Edit) -> None:
        self._edit, self.has_told = edit, False

    def store(self, rows: list[SheetRow]) -> list[str]:
        seen: dict[str, int] = {}
        for row in (row for row in rows if row.id):
            if (first := seen.setdefault(row.id, row.number)) != row.number:
                why = f"Row {first} has this id too. Leave a replicate's id empty"
                raise refusal(row.number, "id", why)
            self._store_planned(row)
        added = iter(self._store_unplanned([row for row in rows if not row.id]))
        return [row.id or next(added) for row in rows]

    def _store_planned(self, row: SheetRow) -> None:
        edit = self._edit
        if (entry := edit.find(row.id)) is None:
            raise refusal(row.number, "id", f"The job has no candidate {row.id[:40]!r}")
        x, reply = self._candidate(row, entry), edit.read(row.fields)
        if entry.finished_at is None:
            if edit.job.fitness_type != "external":
                raise refusal(row.number, "id", "The job's endpoint is still scoring this one")
            ledger.record(edit.connection, entry.run, {entry.number: reply})
            ledger.update(edit.connection, entry, **ledger.moved(entry, x))
            self.has_told = True
            return
        present, *earlier = _versions(entry)
        if _says(row, present):
            return
        if any(_says(row, version) for version in earlier):
            edit.warnings.append(
                f"A sheet had an earlier result of {row.id}, whose correction stays"
            )
            return
        if len(earlier) >= MAX_CORRECTIONS:
            raise refusal(row.number, "id", f"It is at the limit of {MAX_CORRECTIONS} corrections")
        kept = {name: present[name] for name in ("constraints", "equalities", "info")}
        for each in revisions.with_copies(edit.connection, entry, edit.runs):
            reply = edit.read(kept | row.fields)
            edit.is_changed |= revisions.replace(edit.connection, each, reply, x)
        edit.warnings.append(f"A sheet replaced the result of {row.id}")

    def _store_unplanned(self, rows: list[SheetRow]) -> list[str]:
        """Match each row with one that an earlier upload has added, or else add it."""
        if not rows:
            return []
        edit, count = self._edit, given.count(self._edit.connection, self._edit.runs[0])
        by_x = defaultdict(list)
        for entry in listing.list_entries(edit.connection, edit.job, edit.runs, None, None, count):
            for version in _versions(entry):
                by_x[orjson.dumps(version["x"])].append((entry, version))
        numbers: dict[int, int] = {}
        matched: set[int] = set()
        new: dict[int, tuple[bytes, Reply]] = {}
        for row in rows:
            x = self._candidate(row, None).encode()
            same = (e for e, said in by_x[x] if e.number not in matched and _says(row, said))
            if entry_before := next(same, None):
                numbers[row.number] = entry_before.number
                matched.add(entry_before.number)
            else:
                new[row.number] = x, edit.read(row.fields)
        for number, (x, _) in new.items():
            for entry, _ in by_x[x] if not edit.reader.task.noisy else ():
                if entry.number not in matched and entry.mark != ledger.Mark.WITHDRAWN:
                    name = ledger.candidate_id(0, entry.number)
                    why = f"{name} has another result for this. To correct that, write its id here"
                    raise refusal(number, "id", why)
        numbers |= zip(new, edit.add(list(new.values()), None), strict=True)
        return [ledger.candidate_id(0, numbers[row.number]) for row in rows]

    def _candidate(self, row: SheetRow, entry: Entry | None) -> str:
        x = row.fields.get("x")
        if x is None and entry is None:
            raise refusal(row.number, "id", "A row with no id needs a column for each variable")
        try:
            restored = _unrounded(x, orjson.loads(entry.x)) if entry else x
            return self._edit.reader.candidate(restored, entry)
        except FieldError as error:
            raise refusal(row.number, heading(error.loc), error.message) from None


def _versions(entry: Entry) -> list[dict[str, Any]]:
    """Return what an entry holds, and then all that it held before."""
    present = orjson.loads(orjson.dumps(listing.describe_result(entry)))
    return [present, *orjson.loads(entry.replaced or "[]")]


def _says(row: SheetRow, result: dict[str, Any]) -> bool:
    said = row.fields | {"error": row.fields.get("error", "")[:MAX_ERROR_LENGTH] or None}
    return all(
        _unrounded(said[name], result[name]) == result[name] for name in _COMPARED if name in said
    )


def _unrounded(cell: Any, stored: Any) -> Any:
    """Undo a spreadsheet's rounding: Excel saves about ten digits, or nine decimals, in CSV."""
    if isinstance(cell, dict) and isinstance(stored, dict):
        return {name: _unrounded(value, stored.get(name)) for name, value in cell.items()}
    if isinstance(cell, list) and isinstance(stored, list) and len(cell) == len(stored):
        return list(map(_unrounded, cell, stored))
    if isinstance(cell, float) and isinstance(stored, float) and not stored.is_integer():
        is_shortened = abs(stored) >= 1e-4 and cell == round(stored, 9)
        return stored if is_shortened or math.isclose(cell, stored, rel_tol=1e-9) else cell
    return cell
