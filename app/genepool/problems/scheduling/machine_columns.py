"""Tells which columns of a table of jobs may be something other than a machine's times."""

import re

import numpy as np

from genepool.data.table import Table
from genepool.problems.headings import words_of

_JOB_PROPERTIES = re.compile(
    r"due\w*|deadlines?|date|prio\w*|weights?|importance|urgency|rank|penalty|release\w*|ready"
    r"|arrival|earliest|latest|quantity|qty|amount|count|units|pieces|size|cost|price|profit"
    r"|revenue|value|total|sum|id|index|sku|customer|family|seq|sequence|\w*termin|frist|fällig\w*"
    r"|gewicht|menge|anzahl|stückzahl|summe|gesamt|échéance|délai|poids|plazo|peso|scadenza"
)
_ALONE = re.compile(r"(?:no|nr|number|batch|lot|start|end|day|week|#|[dwr]_?j)\.?", re.I)
"""These could also be part of a machine's name."""
_NUMBERED_MACHINE = re.compile(r"(?:m|mc|machine|maschine|stage|station|op)[ _#-]?\d+\b.*", re.I)


def doubtful_columns(table: Table, headings: list[str]) -> list[str]:
    """Return those that are named like a job's property, stand out, or add up the others."""
    numbered = set(filter(_NUMBERED_MACHINE.fullmatch, headings))
    columns = table.values[[table.index(each) for each in headings]].astype(float)
    is_sum = np.isclose(2 * columns, columns.sum(axis=0), rtol=1e-9, atol=0).all(axis=1)
    is_sum &= min(columns.shape) > 2
    return [
        heading
        for heading, adds_up in zip(headings, is_sum, strict=True)
        if heading not in numbered and (adds_up or len(numbered) > 1 or _is_property(heading))
    ]


def _is_property(heading: str) -> bool:
    return bool(_ALONE.fullmatch(heading)) or any(map(_JOB_PROPERTIES.fullmatch, words_of(heading)))
