"""The travelling salesman problem."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes
from genepool.engine.encoding import Encoding
from genepool.engine.encodings.items import MAX_ITEMS
from genepool.engine.encodings.permutation import Permutation
from genepool.engine.landscape import Landscape
from genepool.engine.metric import EUCLIDEAN, MATRIX, Metric
from genepool.engine.parts import FieldError
from genepool.problems.dataset import Datasets, find_dataset
from genepool.problems.fitness import Problem, fitting_encoding
from genepool.problems.readers.tsplib import TsplibInstance

Length = Annotated[float, Field(ge=-1e100, le=1e100)]


@dataclass(eq=False)
class Tours(Landscape):
    metric: Metric
    closed: bool

    def evaluate(self, values: Genes) -> Floats:
        return self.metric.tour_lengths(values, self.closed)


class Tsp(Problem):
    """The shortest route through every city. Give one of `dataset`, `coordinates` and `matrix`."""

    type: Literal["tsp"] = "tsp"
    dataset: str | None = None
    """The id of an uploaded TSPLIB file."""
    coordinates: list[tuple[Length, Length]] | None = Field(
        None, min_length=1, max_length=MAX_ITEMS
    )
    """A point `[x, y]` in the plane for each city."""
    matrix: list[list[Length]] | None = Field(None, min_length=1)
    """The distance from each city to each. It need not be symmetric."""
    closed: bool = True
    """Whether the route returns to its start."""

    def load(self, encoding: Encoding | None, datasets: Datasets) -> Landscape:
        metric = self._metric(datasets)
        fitting = fitting_encoding(encoding, Permutation(items=len(metric)))
        return Tours(fitting, "minimize", metric, self.closed)

    def _metric(self, datasets: Datasets) -> Metric:
        if [self.dataset, self.coordinates, self.matrix].count(None) != 2:
            raise FieldError("Give exactly one of dataset, coordinates and matrix")
        if self.dataset is not None:
            return find_dataset(datasets, self.dataset, TsplibInstance).metric()
        if self.matrix is None:
            return Metric(EUCLIDEAN, np.array(self.coordinates))
        for index, row in enumerate(self.matrix):
            if len(row) != len(self.matrix):
                raise FieldError(f"Expected {len(self.matrix)} distances", "matrix", index)
        return Metric(MATRIX, np.array(self.matrix))
