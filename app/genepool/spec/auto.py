"""The choice that `auto` makes."""

from typing import Any

from genepool.engine.algorithm import Algorithm
from genepool.engine.algorithms.generational import Generational
from genepool.engine.task import Task


def choose_algorithm(task: Task) -> Algorithm[Any]:
    return Generational(survival="replace" if task.noisy else "plus")
