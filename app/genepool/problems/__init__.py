"""Every fitness that a job can name. A new module here is found without registration."""

from typing import TYPE_CHECKING

from genepool.engine.parts import discover
from genepool.problems.fitness import Fitness

if TYPE_CHECKING:
    AnyFitness = Fitness
else:
    AnyFitness = discover(__name__, Fitness)
