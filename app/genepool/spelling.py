"""Suggests what a misspelt name was meant to be."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED = 12


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the nearest known name, or else with the first few."""
    names = list(known)
    by_lower_case = {each.lower(): each for each in reversed(names)}
    if nearest := get_close_matches(name[:100].lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    more = ", ..." if len(names) > LISTED else ""
    return f"Known names: {', '.join(map(repr, names[:LISTED])) or 'none'}{more}"
