"""Tells totals, means and the like from data. A label suggests one, and the numbers decide."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal

import numpy as np

from genepool.data.readers.grid import Row
from genepool.engine.arrays import Flags, Floats

_LABELS = {
    "sum": r"(?:grand |sub-? ?|sous-)?tota(?:ls?|le|al)|sum|somme|suma"
    r"|(?:zwischen|gesamt|teil)?summe|gesamt(?:ergebnis)?|ergebnis",
    "mean": r"mean|average|avg|mittelwert|durchschnitt|moyenne",
    "error": r"sem?|st\w*\.? ?err\w*",
    "spread": r"sd|std|st\w*\.? ?dev\w*",
    "relative spread": r"rsd|cv",
    "median": r"median",
    "min": r"min(?:imum)?",
    "max": r"max(?:imum)?",
    "count": r"count|n",
}
_STATISTICS: dict[str, list[Callable[[Floats], float]]] = {
    "sum": [np.sum],
    "mean": [np.mean],
    "error": [lambda x: x.std(ddof=1) / len(x) ** 0.5],
    "spread": [np.std, lambda x: x.std(ddof=1)],
    "relative spread": [lambda x: 100 * x.std(ddof=1) / x.mean()],
    "median": [np.median],
    "min": [np.min],
    "max": [np.max],
    "count": [len],
}
_TOTAL_OR_MEAN = f"(?:{_LABELS['sum']}|{_LABELS['mean']})"
_SUMMARY = re.compile(rf"{_TOTAL_OR_MEAN}\W*(?:\(.*\))?", re.I)
_STATISTIC = re.compile(rf"(?:{'|'.join(_LABELS.values())})\W*(?:\(.*\))?", re.I)
# A group's name may stand beside the word, as in "North Total".
_CANDIDATE = re.compile(rf"{_STATISTIC.pattern}$|(?:.*\W)?{_TOTAL_OR_MEAN}\b", re.I)
_ALSO_NAMES = ("min", "max", "median", "count")
"""One row of data can equal these, and be called Max, so they count only beside another."""
_ROUNDING_SHARE = 0.02
_LEVELS = 50
"""How many groups a total may span, short of all."""
_WORK = 300_000_000
_WORK_PER_COMPARISON = 2000


def label_of(row: Row) -> str:
    first = row[0] or next((cell for cell in row if cell != ""), "")
    return first[:60] if isinstance(first, str) else ""


def is_summary_label(label: str) -> bool:
    return bool(_SUMMARY.fullmatch(label))


def is_statistic_label(label: str) -> bool:
    return bool(_STATISTIC.fullmatch(label))


def summary_labels(rows: list[Row], values: Floats) -> dict[int, str]:
    """Return, by position, the labels that suggest a summary. `values` holds the rows' numbers."""
    labels: dict[int, str] = {}
    for at, column in np.argwhere(np.isnan(values)).tolist():
        label = str(rows[at][column])[:60]
        # Further right may stand a remark that merely has the word.
        if _CANDIDATE.match(label) and (label == label_of(rows[at]) or is_summary_label(label)):
            labels.setdefault(at, label)
    return labels


class Summaries:
    """Finds the rows whose numbers are the statistic that their label names, of the rows above."""

    def __init__(self, values: Floats) -> None:
        """`values` has a row for each of the table's columns."""
        self._values = values
        self._is_data = np.ones(values.shape[1], bool)
        self._group_starts: list[int] = []
        self._work_left = _WORK

    @np.errstate(all="ignore")
    def find(self, labels: dict[int, str]) -> Flags:
        """Flag the summaries among the rows that have these labels, by position."""
        for at, label in labels.items():
            statistic = _statistic_named(label)
            if statistic in _ALSO_NAMES and not (at - 1 in labels or at + 1 in labels):
                continue
            if labels.get(at - 1) == label and self._is_data[at - 1]:
                continue  # it is a kind of row, such as total as against free
            if any(self._summarizes(at, start, statistic) for start in self._starts(at)):
                self._is_data[at] = False
                if not self._is_data[at - 1]:
                    self._group_starts.pop()
                self._group_starts.append(at + 1)
        return ~self._is_data

    def _starts(self, at: int) -> Iterator[int]:
        """Give where the rows summed may begin: after an earlier summary, or at the top."""
        starts = [start for start in self._group_starts[-_LEVELS:] if start < at]
        for start in dict.fromkeys([*starts[-1:], 0, *reversed(starts)]):
            if self._work_left > 0:
                yield start

    def _summarizes(self, at: int, start: int, statistic: str) -> bool:
        is_stated = False
        for column in (each.astype(float) for each in self._values[:, start : at + 1]):
            if np.isnan(stated := column[-1]):
                continue
            self._work_left -= len(column) + _WORK_PER_COMPARISON
            above = column[:-1][self._is_data[start:at] & ~np.isnan(column[:-1])]
            if not len(above):
                continue  # as a share of the total, in a column of its own
            if _is_statistic(stated, statistic, above):
                is_stated = True
            elif statistic != "sum" or not _is_mean_in_total(stated, above):
                return False
        return is_stated


def _statistic_named(label: str) -> str:
    return next(
        name for name, words in _LABELS.items() if re.search(rf"\b({words})\b", label, re.I)
    )


def _is_statistic(stated: float, statistic: str, above: Floats) -> bool:
    if statistic == "sum":
        is_whole = not (above % 1).any()
        rounding = (_last_digit(stated) + len(above) * min(map(_last_digit, above[:20]))) / 2
        room = 0.0 if is_whole else min(rounding, _ROUNDING_SHARE * abs(above).sum())
    else:
        room = 0.0 if statistic in ("min", "max", "count") else _last_digit(stated)
    if len(above) < 2 and statistic not in ("sum", "mean"):
        return False
    room += 1e-12 * abs(above).sum()
    return any(abs(stated - compute(above)) <= room for compute in _STATISTICS[statistic])


def _is_mean_in_total(stated: float, above: Floats) -> bool:
    """A row of totals often has the mean of what cannot be added, such as a price."""
    return abs(stated - above.mean()) <= min(_last_digit(stated), _ROUNDING_SHARE * abs(stated))


def _last_digit(number: float) -> float:
    """Return the worth of the last decimal that the number was written with."""
    exponent = Decimal(repr(float(number))).normalize().as_tuple().exponent
    return 10.0 ** min(int(exponent), 0)
