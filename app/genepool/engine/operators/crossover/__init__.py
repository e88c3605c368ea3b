"""Every crossover that a job can name. A new module here is found without registration."""

from typing import TYPE_CHECKING

from genepool.engine.core.operators import Crossover
from genepool.engine.core.parts import discover

if TYPE_CHECKING:
    AnyCrossover = Crossover
else:
    AnyCrossover = discover(Crossover, __name__)
