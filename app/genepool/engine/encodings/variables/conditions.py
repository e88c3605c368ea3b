"""Which variables exist, given the values of others."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices
from genepool.engine.core.encoding import COUNTLESS
from genepool.engine.core.parts import FieldError, within
from genepool.engine.encodings.variables.variable import Variable

Conditions = dict[str, dict[str, frozenset[float]]]
"""For each variable, the levels that it needs of others, which come before it."""

_MAX_CASES = 2_000


class Switch(NamedTuple):
    """The loci that share one condition."""

    loci: Indices
    needs: list[tuple[int, Floats]]
    """Each other locus that must be active, and a column of the levels that it may have."""

    def apply(self, values: Floats, active: Flags) -> None:
        holds = np.ones(len(values), bool)
        for locus, levels in self.needs:
            holds &= active[:, locus] & (values[:, locus] == levels).any(axis=0)
        active[:, self.loci] = holds[:, None]


def read_conditions(variables: Mapping[str, Variable]) -> Conditions:
    needs = {name: _needs(name, variables) for name in variables}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = error.args[1]
        message = f"The conditions form a cycle: {' -> '.join(cycle)}"
        raise FieldError(message, cycle[0], "when") from None
    return {name: needs[name] for name in order}


def _needs(name: str, variables: Mapping[str, Variable]) -> dict[str, frozenset[float]]:
    needs = {}
    for other, listed in (variables[name].when or {}).items():
        with within(name, "when", other):
            if other not in variables:
                raise FieldError(f"There is no variable named {other!r}")
            needs[other] = frozenset(map(variables[other].level, listed))
    return needs


def find_switches(conditions: Conditions, spans: Mapping[str, slice]) -> list[Switch]:
    """Return one for each different condition, after those that it depends on."""
    switched = defaultdict[Any, list[int]](list)
    for name, needs in conditions.items():
        switched[tuple(needs.items())] += range(spans[name].start, spans[name].stop)
    return [
        Switch(np.array(loci), [(spans[name].start, np.vstack([*each])) for name, each in needs])
        for needs, loci in switched.items()
        if needs
    ]


def check_presence(
    x: Mapping[str, Any], variables: Mapping[str, Variable], conditions: Conditions
) -> None:
    """Check that a user's candidate has exactly the variables whose conditions hold."""
    for name, needs in conditions.items():
        is_active = not needs or all(
            other in x and variables[other].level(x[other]) in levels
            for other, levels in needs.items()
        )
        if is_active != (name in x):
            inactive = "Must be left out, since its `when` does not hold"
            raise FieldError(inactive if name in x else "Required", name)


def count_combinations(variables: Mapping[str, Variable], conditions: Conditions) -> int:
    """Count the candidates a variable at a time, by which later variables they switch off."""
    cases: Counter[frozenset[str]] = Counter([frozenset()])
    for name in _depth_first(conditions):
        effects = _effects(name, variables[name].count(), conditions)
        absent = Counter([frozenset(other for other in conditions if name in conditions[other])])
        earlier, cases = cases, Counter()
        for off, ways in earlier.items():
            for also_off, values in (absent if name in off else effects).items():
                cases[(off | also_off) - {name}] += ways * values
            if len(cases) > _MAX_CASES:
                return COUNTLESS  # the run then finds out by itself when nothing is left
        if cases.total() >= COUNTLESS:
            return COUNTLESS
    return cases.total()


def _effects(name: str, count: int, conditions: Conditions) -> Counter[frozenset[str]]:
    """Count a variable's values by the set of variables that each switches off."""
    wanted = {other: needs[name] for other, needs in conditions.items() if name in needs}
    listed = frozenset[float]().union(*wanted.values())
    effects = Counter(
        frozenset(other for other in wanted if level not in wanted[other]) for level in listed
    )
    effects[frozenset(wanted)] += count - len(listed)
    return +effects


def _depth_first(conditions: Conditions) -> list[str]:
    """Order the variables so that each follows soon after those it needs: few cases stay open."""
    sorter, order = TopologicalSorter(conditions), []
    sorter.prepare()
    ready = list(sorter.get_ready())
    while ready:
        order.append(ready.pop())
        sorter.done(order[-1])
        ready += sorter.get_ready()
    return order
