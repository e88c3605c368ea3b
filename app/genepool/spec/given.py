"""Warns of `initial` and `evaluated` rows that will not count as the user may expect."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson

from genepool.engine.arrays import Genes, Indices
from genepool.engine.core.task import Outcome, Task

_ROWS_NAMED = 5
_CONSTRAINTS_NAMED = 5
_CHARACTERS_QUOTED = 80


def warn_of_given_rows(task: Task, formulas: Sequence[str]) -> Iterator[str]:
    """Yield a few sentences, however many rows there are."""
    if task.initial:
        fate = "is not sent to the black box" if task.is_black_box else "cannot be the answer"
        yield from _breaches(task, "initial", np.concatenate(task.initial), formulas, fate)
    if task.evaluated:
        genes = np.concatenate([row for row, _ in task.evaluated])
        yield from _breaches(task, "evaluated", genes, formulas, "cannot be the answer")
        yield from _contradictions(task, genes)


def _breaches(
    task: Task, field: str, genes: Genes, formulas: Sequence[str], fate: str
) -> Iterator[str]:
    broken = ~(task.constraints(task.encoding.values(genes)) <= 0)
    own = ["the problem's own constraint"] * (broken.shape[1] - len(formulas))
    names = [*own, *(f"the constraint {_shortened(formula)!r}" for formula in formulas)]
    columns = np.flatnonzero(broken.any(axis=0))
    for column in columns[:_CONSTRAINTS_NAMED]:
        rows = np.flatnonzero(broken[:, column])
        verb = "breaks" if len(rows) == 1 else "break"
        yield f"{_listed(field, rows)} {verb} {names[column]}. Such a row {fate}."
    if len(others := columns[_CONSTRAINTS_NAMED:]):
        rows = np.flatnonzero(broken[:, others].any(axis=1))
        yield f"Other constraints, {len(others)} in all, are broken by {_listed(field, rows)}."


def _contradictions(task: Task, genes: Genes) -> Iterator[str]:
    if task.noisy:
        return
    first_results: dict[bytes, Outcome] = {}
    differing = []
    for index, (x, (_, outcome)) in enumerate(zip(task.decode(genes), task.evaluated, strict=True)):
        if first_results.setdefault(orjson.dumps(x), outcome) != outcome:
            differing.append(index)
    if differing:
        advice = " Set `noisy` if results scatter." if task.is_black_box else ""
        yield (
            f"The result in {_listed('evaluated', np.array(differing))} differs from an earlier "
            f"one for the same candidate. The better of them counts towards the answer.{advice}"
        )


def _listed(field: str, rows: Indices) -> str:
    named = [f"{field}[{row}]" for row in rows[:_ROWS_NAMED]]
    if len(rows) > _ROWS_NAMED:
        named.append(f"{len(rows) - _ROWS_NAMED:,} more")
    return " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))


def _shortened(formula: str) -> str:
    half = _CHARACTERS_QUOTED // 2
    return formula if len(formula) <= 2 * half else f"{formula[:half]} ... {formula[-half:]}"
