"""Suggests what a misspelt name was meant to be."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

LISTED = 12

_REPLY_FIELD_OF = {
    "constraint": "constraints",
    "constraints": "constraints",
    "constraint_values": "constraints",
    "inequality": "constraints",
    "inequalities": "constraints",
    "equality": "equalities",
    "equalities": "equalities",
    "equality_constraints": "equalities",
    "error": "error",
}
_NEAR = 0.85


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the nearest known name, or else with the first few."""
    names = list(known)
    by_lower_case = {each.lower(): each for each in reversed(names)}
    if nearest := get_close_matches(name[:100].lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    more = ", ..." if len(names) > LISTED else ""
    return f"Known names: {', '.join(map(repr, names[:LISTED])) or 'none'}{more}"


def misspelt_field(reply: Mapping[Any, Any]) -> str | None:
    """Name an extra field of a result that seems meant as one that decides whether it counts.

    To ignore it would report a design as feasible, or a failure as a score.
    """
    for name, value in reply.items():
        meant = _resembled_field(str(name)[:100])
        if meant and reply.get(meant) is None and _could_be(meant, value):
            return f"there is no field {name!r}. Did you mean {meant!r}?"
    return None


@lru_cache(maxsize=1000)
def _resembled_field(name: str) -> str | None:
    # The first letter keeps `quality` and `n_constraints` apart from ours.
    rivals = [each for each in _REPLY_FIELD_OF if each[0] == name[:1].lower()]
    nearest = get_close_matches(name.lower(), rivals, n=1, cutoff=_NEAR)
    return _REPLY_FIELD_OF[nearest[0]] if nearest else None


def _could_be(field: str, value: Any) -> bool:
    if isinstance(value, list):
        return any(_could_be(field, each) for each in value if not isinstance(each, list))
    if field == "error":
        return isinstance(value, str | dict | bool) and bool(value)
    return value is not None and not isinstance(value, str | bool)
