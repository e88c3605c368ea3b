"""Comparisons of whole populations, member by member."""

from typing import Any

from genepool.engine.arrays import Flags
from genepool.engine.core.population import Population, beats


def outdo(challengers: Population, holders: Population) -> Flags:
    """Return whether each challenger is better than its holder, or than the only one."""
    on_arrays: Any = getattr(beats, "py_func", beats)
    return on_arrays(challengers.violation, challengers.cost, holders.violation, holders.cost)
