"""The search that the problems over a subset suggest."""

from typing import Any

from genepool.engine.algorithms.genetic.steady_state import SteadyState
from genepool.engine.core.task import Task


def without_duplicates(task: Task, size: int, **settings: Any) -> SteadyState:
    """Return a steady-state search that renews nearly all its members in each step."""
    population_size = max(size, len(task.initial))
    children = size - size // 20
    return SteadyState(
        population_size=population_size, children=children, duplicates=False, **settings
    )
