"""The choice that `auto` makes. Each algorithm then sizes itself from the budget and the slots."""

import math
from typing import Any

from genepool.engine.algorithms.continuous.portfolio import Portfolio
from genepool.engine.algorithms.genetic.generational import Generational
from genepool.engine.algorithms.genetic.screening import Screening
from genepool.engine.algorithms.genetic.steady_state import SteadyState
from genepool.engine.algorithms.linkage.gomea import Gomea
from genepool.engine.algorithms.multiobjective.nsga import Nsga2, Nsga3
from genepool.engine.algorithms.permutation.guided_annealing import GuidedAnnealing
from genepool.engine.algorithms.surrogate_assisted.pareto import can_model
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.task import Task
from genepool.engine.encodings.genomes import NUMERIC
from genepool.engine.encodings.subset_genomes import SUBSETS


def choose_algorithm(task: Task) -> Algorithm[Any]:
    """Return the problem's own suggestion, or else the algorithm of the first row that applies."""
    suggestion = task.instance.suggest_algorithm(task) if task.instance else None
    if suggestion and suggestion.suits(task):
        return suggestion
    kind, expensive = task.genome.kind, task.is_black_box
    budget = task.stop.evaluations or math.inf
    modelled = can_model(task) and (task.stop.evaluations or 0) <= 2000
    table: list[tuple[bool, Algorithm[Any]]] = [
        (task.objectives > 6, Nsga3(surrogate=modelled)),
        (task.objectives > 1, Nsga2(pruning="hypervolume", surrogate=modelled)),
        (kind in NUMERIC, Portfolio()),
        (task.noisy, Generational()),
        (expensive and kind == "permutation", GuidedAnnealing()),
        (expensive and kind in SUBSETS and budget <= 5000, Screening()),
        (kind == "bits" and budget >= task.genome.length / 8, Gomea()),
        (expensive, SteadyState()),
        (True, Generational(survival="plus")),
    ]
    return next(algorithm for applies, algorithm in table if applies)
