"""The choice that `auto` makes. Each algorithm then sizes itself from the budget and the slots."""

import math
from typing import Any

from genepool.engine.algorithm import Algorithm
from genepool.engine.algorithms.eax import Eax
from genepool.engine.algorithms.generational import Generational
from genepool.engine.algorithms.guided_annealing import GuidedAnnealing
from genepool.engine.algorithms.memetic import Memetic
from genepool.engine.algorithms.memetic_fit import MemeticFit
from genepool.engine.algorithms.nsga import Nsga2
from genepool.engine.algorithms.portfolio import Portfolio
from genepool.engine.algorithms.screening import Screening
from genepool.engine.algorithms.steady_state import SteadyState
from genepool.engine.crossover.common_items import CommonItems
from genepool.engine.genomes import NUMERIC
from genepool.engine.mutation.exchange import Exchange
from genepool.engine.subset_genomes import SUBSETS
from genepool.engine.task import Task
from genepool.problems.features.landscape import ColumnSubsets


def choose_algorithm(task: Task) -> Algorithm[Any]:
    """Return the algorithm of the first row that applies."""
    kind = task.genome.kind
    unconstrained = task.formulas is None  # incremental moves do not see a job's constraints
    dear = task.is_black_box
    few_evaluations = (task.stop.evaluations or math.inf) <= 5000
    table: list[tuple[bool, Algorithm[Any]]] = [
        (task.objectives > 1, Nsga2(pruning="hypervolume")),
        (MemeticFit.suits(task), MemeticFit()),
        (kind in NUMERIC, Portfolio()),
        (task.noisy, Generational()),
        (unconstrained and Eax.suits(task), Eax()),
        (unconstrained and Memetic.suits(task), Memetic()),
        (isinstance(task.landscape, ColumnSubsets), _column_search(task)),
        (dear and kind == "permutation", GuidedAnnealing()),
        (dear and kind in SUBSETS and few_evaluations, Screening()),
        (dear, SteadyState()),
        (True, Generational(survival="plus")),
    ]
    return next(algorithm for applies, algorithm in table if applies)


def _column_search(task: Task) -> SteadyState:
    return SteadyState(
        population_size=max(200, len(task.initial)),
        children=190,
        duplicates=False,
        crossover=CommonItems(),
        mutation=[Exchange(nearby=0.5)],
    )
