"""Comparisons of whole populations, member by member."""

from genepool.engine.arrays import Flags
from genepool.engine.population import Population, beats


def outdo(challengers: Population, holders: Population) -> Flags:
    """Return whether each challenger is better than its holder, or than the only one."""
    on_arrays = getattr(beats, "py_func", beats)
    return on_arrays(challengers.violation, challengers.cost, holders.violation, holders.cost)
