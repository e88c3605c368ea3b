"""The travelling salesman problem."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from genepool.data.dataset import Datasets, find_dataset
from genepool.data.readers.tsplib import TsplibInstance
from genepool.data.table import Table, TableInput
from genepool.engine.algorithms.permutation.eax.algorithm import Eax
from genepool.engine.algorithms.permutation.instances import TourInstance
from genepool.engine.algorithms.permutation.neighbours import NeighbourGraph, build_graph
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.distances import EUCLIDEAN, GLOBE, MATRIX, Metric
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.instance import Evaluate, ProblemInstance, Rows, repair_then_evaluate
from genepool.engine.core.parts import FieldError
from genepool.engine.core.task import Task
from genepool.engine.encodings.items import MAX_ITEMS, Label
from genepool.engine.jit.kernel import lean_kernel
from genepool.engine.jit.loci import rotate_segment
from genepool.problems.fitness import Problem
from genepool.problems.orders import Labels, Number, labels_of, order_encoding, square_matrix
from genepool.problems.routing.places import PlaceColumns, Places
from genepool.spelling import suggest

MAX_CITIES_FROM_START = 3000
"""An open route from a given city is searched on a full matrix."""


@dataclass(eq=False)
class TspInstance(TourInstance):
    drawing: Floats | None
    """A point for each city, as east and north."""

    @property
    def kernel(self) -> Evaluate:
        return self.metric.bind_tour_lengths(self.closed)

    def suggest_algorithm(self, task: Task) -> Eax | None:
        return None if task.formulas else Eax()

    def report(self, values: Genes) -> dict[str, Any]:
        stops, labels = values[0].tolist(), labels_of(self.encoding)
        visits = stops + stops[:1] if self.closed and len(stops) > 1 else stops
        lengths = self.metric.legs(visits)
        legs = zip(pairwise(visits), lengths, accumulate(lengths), strict=True)
        return {
            "route": [labels[stop] for stop in stops],
            "closed": self.closed,
            "length": sum(lengths),
            "unit": "km" if self.metric.kind == GLOBE else None,
            "legs": [
                {"from": labels[origin], "to": labels[end], "distance": length, "total": total}
                for (origin, end), length, total in legs
            ],
            "coordinates": None if self.drawing is None else self.drawing[stops].tolist(),
        }

    def table(self, values: Genes) -> Rows:
        """List the stops in order, each with the distance from the one before."""
        report = self.report(values)
        legs = [{"to": report["route"][0], "distance": 0, "total": 0}, *report["legs"]]
        return [
            {"order": order, "stop": leg["to"], "distance": leg["distance"], "total": leg["total"]}
            for order, leg in enumerate(legs, 1)
        ]


@dataclass(eq=False)
class TspWithStart(TspInstance):
    """Routes that begin in one city."""

    start: int

    @property
    def kernel(self) -> Evaluate:
        return partial(repair_then_evaluate, partial(_turn_to, self.start), super().kernel)

    @cached_property
    def graph(self) -> NeighbourGraph:
        if self.closed:
            return build_graph(self.metric, closed=True)
        # A path from the start is a circuit in which the way back there costs nothing.
        cities = np.arange(len(self.metric), dtype=np.uint16)
        legs = (np.column_stack((np.full_like(cities, city), cities)) for city in cities)
        matrix = np.array([self.metric.tour_lengths(each, closed=False) for each in legs])
        matrix[:, self.start] = 0.0
        return build_graph(Metric(MATRIX, matrix), closed=True)

    def repair(self, genes: Genes, rng: Rng) -> None:
        _turn_to(self.start, genes)

    def improve(self, row: Genes, moves: int, rng: Rng) -> tuple[int, bool]:
        outcome = super().improve(row, moves, rng)
        self.repair(row[None], rng)
        return outcome

    def encode(self, x: Any) -> Genes:
        genes = self.encoding.encode(x)
        if genes[0, 0] != self.start:
            raise FieldError(f"The route must start at {labels_of(self.encoding)[self.start]!r}", 0)
        return genes


class Tsp(PlaceColumns, TableInput, Problem):
    """The shortest route through every city.

    Give one of `dataset` (a TSPLIB file or a table of places), `columns`, `coordinates` and
    `matrix`. Latitudes and longitudes give great-circle distances in kilometres.
    """

    type: Literal["tsp"] = "tsp"
    coordinates: Annotated[list[tuple[Number, Number]], Field(min_length=1)] | None = Field(
        None, max_length=MAX_ITEMS
    )
    """A point `[x, y]` in the plane for each city."""
    matrix: list[list[Number]] | None = Field(None, min_length=1)
    """The distance from each city to each. It need not be symmetric."""
    labels: Labels | None = None
    """A name for each city. By default, a table's own names, or else 0, 1, 2 and so on."""
    closed: bool = True
    """Whether the route returns to its start. An open one may end anywhere."""
    start: Label | None = None
    """The city that the route begins in, as `x` names it. By default, any."""

    def load(self, encoding: Encoding | None, datasets: Datasets) -> ProblemInstance:
        places = self._places(datasets, encoding)
        fitting = order_encoding(encoding, len(places.metric), self.labels or places.names)
        route = places.metric, self.closed, places.drawing
        if self.start is None:
            return TspInstance(fitting, "minimize", *route, notes=places.notes)
        start = self._find_start(labels_of(fitting))
        return TspWithStart(fitting, "minimize", *route, start, notes=places.notes)

    def _find_start(self, labels: list[Any]) -> int:
        if self.start not in labels:
            hint = suggest(str(self.start), map(str, labels))
            raise FieldError(f"There is no city {self.start!r:.80}. {hint}", "start")
        if not self.closed and len(labels) > MAX_CITIES_FROM_START:
            message = f"An open route with a start may have at most {MAX_CITIES_FROM_START} cities"
            raise FieldError(message, "start")
        return labels.index(self.start)

    def _places(self, datasets: Datasets, encoding: Encoding | None) -> Places:
        if [self.dataset, self.columns, self.coordinates, self.matrix].count(None) != 3:
            raise FieldError("Give exactly one of dataset, columns, coordinates and matrix")
        source = self.dataset and find_dataset(datasets, self.dataset, Table, TsplibInstance)
        if isinstance(source, TsplibInstance):
            places = Places(source.metric(), source.drawing())
        elif self.coordinates is not None:
            points = np.array(self.coordinates)
            places = Places(Metric(EUCLIDEAN, points), points)
        elif self.matrix is not None:
            places = Places(Metric(MATRIX, square_matrix(self.matrix, "matrix")), None)
        else:
            table = source.for_job() if isinstance(source, Table) else self.table(datasets)
            return self.read_places(table, encoding)
        self.refuse_columns()
        return places


@lean_kernel
def _turn_to(start: int, routes: Genes) -> None:
    for row in range(len(routes)):
        place = 0
        while routes[row, place] != start:
            place += 1
        if place:
            rotate_segment(routes, row, 0, place, routes.shape[1])
