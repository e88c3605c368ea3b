"""Every algorithm that a job can name, in a folder for each family.

A new module here is found without registration.
"""

from typing import TYPE_CHECKING, Any

from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.parts import discover

if TYPE_CHECKING:
    AnyAlgorithm = Algorithm[Any]
else:
    AnyAlgorithm = discover(Algorithm, __name__)
