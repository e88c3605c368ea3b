"""A sheet of candidates: what is handed out, and what is read from it once it is filled in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from genepool.data.table import Table
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.instance import Rows
from genepool.engine.core.parts import FieldError
from genepool.spec.columns import Path, fitness_paths, heading, spread, variable_paths
from genepool.spec.definition import Job
from genepool.spec.tabled_results import family_of, read_candidates, read_numbers
from genepool.spelling import misspelt_field

_AS_TEXT = "#"
"""Keeps a spreadsheet from taking an id such as 1-2 for a date."""
_LIMITS = ("constraints", "equalities")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class SheetRow:
    number: int
    """Its place in the file, from 1."""
    id: str
    """Empty for an unplanned result."""
    fields: dict[str, Any]
    """Those of a tell. There is no `x` if the sheet has no variables."""


def blank_sheet(
    job_id: str, spec: Job, candidates: Sequence[dict[str, Any]], limits: Sequence[Path]
) -> tuple[list[str], Rows]:
    """Return the headings and rows. `limits` are the constraints' and the equalities' columns."""
    variables = variable_paths(spec.encoding)
    columns = map(heading, (*variables, *fitness_paths(spec.goal), *limits))
    rows = [
        {"id": each["id"] if each["id"].startswith("0-") else _AS_TEXT + each["id"]}
        | spread(each, variables)
        | {"job": _AS_TEXT + job_id}
        for each in candidates
    ]
    return ["id", *columns, "error", "note", "job"], rows


def read_sheet(table: Table, job_id: str, spec: Job, *, knows_decimal: bool) -> list[SheetRow]:
    """Return the rows that have a fitness or an error."""
    assert spec.encoding is not None
    if table.has("finished_at") and table.has("replaced"):
        raise FieldError(
            "This is the list of evaluations. Upload a sheet of candidates, or one with only the "
            "columns id, fitness and perhaps the variables"
        )
    if table.alike("job") and table.alike("error"):
        table.index("id")  # a handed-out sheet that has lost it would pass for unplanned results
    scores = [table.names[table.index(heading(path))] for path in fitness_paths(spec.goal)]
    table = table.take(np.flatnonzero([any(row) for row in _texts(table, [*scores, "error"])]))
    if not len(table):
        return []
    groups = {"fitness": scores} | {field: family_of(table, field) for field in _LIMITS}
    own = {name.casefold() for names in groups.values() for name in names}
    own |= {"id", "job", "error", "note", *_LIMITS}
    variables = _variable_columns(table, spec.encoding, own)
    remarks = [n for n in table.names if n.casefold() not in own - {"note"} and n not in variables]
    if slip := misspelt_field(dict.fromkeys(remarks, 0.0)):
        raise FieldError(f"Among the columns, {slip}")
    if not knows_decimal:
        _refuse_doubtful_commas(table, [*variables, *(n for g in groups.values() for n in g)])
    candidates = read_candidates(table, spec.encoding, own) if variables else []
    numbers = {name: read_numbers(table, name) for names in groups.values() for name in names}
    rows = []
    for at, cells in enumerate(_texts(table, ["id", "job", "error", *remarks])):
        number, (name, job, error, *notes) = int(table.row_numbers[at]), cells
        if job and job.removeprefix(_AS_TEXT) != job_id:
            raise refusal(number, "job", "This row was handed out by another job")
        fields = _result(number, error, groups, {each: numbers[each][at] for each in numbers})
        if info := {remark: note for remark, note in zip(remarks, notes, strict=True) if note}:
            fields["info"] = info
        fields |= {"x": candidates[at]} if variables else {}
        rows.append(SheetRow(number, name.removeprefix(_AS_TEXT), fields))
    return rows


def refusal(row: int, column: str, why: str) -> FieldError:
    return FieldError(f"Row {row}, column {column!r}: {why}")


def _texts(table: Table, names: Sequence[str]) -> list[tuple[str, ...]]:
    """Return rows of cells. A column that is not there is empty."""
    blank = [""] * len(table)
    columns = (table.texts(n, allow_empty=True) if table.alike(n) else blank for n in names)
    return list(zip(*columns, strict=True))


def _variable_columns(table: Table, encoding: Encoding, own: set[str]) -> list[str]:
    """Return the headings of all the variables, or of none if the sheet has none."""
    found, missing = [], []
    for name in map(heading, variable_paths(encoding)):
        bare = name.removeprefix("x.")
        may_be_bare = encoding.type == "mixed" and bare.casefold() not in own
        if table.alike(name) or (may_be_bare and table.alike(bare)):
            found.append(table.names[table.index(name if table.alike(name) else bare)])
        else:
            missing.append(name)
    strays = [name for name in table.names if name.startswith("x.") and name not in found]
    if missing and (found or strays):
        raise FieldError(f"There is no column {missing[0]!r}. Keep every variable's, or none")
    return found


def _refuse_doubtful_commas(table: Table, names: Sequence[str]) -> None:
    """The points that were handed out say nothing of what the person who typed 1,234 meant."""
    for name in names:
        values = table.values[table.index(name)]
        for at, text in enumerate(table.texts(name, allow_empty=True)):
            if _THOUSANDS.fullmatch(text) and abs(values[at]) >= 1000:
                why = f"{text!r} may have decimals or a thousands separator. Remove the comma, or "
                raise refusal(table.row_numbers[at], name, why + "write a point in its place")


def _result(
    row: int, error: str, groups: dict[str, list[str]], numbers: dict[str, float | None]
) -> dict[str, Any]:
    if error:
        if any(numbers[name] is not None for name in groups["fitness"]):
            raise refusal(row, "error", "There is a fitness too. Put a remark under 'note'")
        return {"fitness": None, "error": error}
    for name, number in numbers.items():
        if number is None:
            raise refusal(row, name, "This is empty, though the row has a fitness")
    fields = {field: [numbers[name] for name in names] for field, names in groups.items() if names}
    return fields | ({"fitness": fields["fitness"][0]} if len(groups["fitness"]) == 1 else {})
