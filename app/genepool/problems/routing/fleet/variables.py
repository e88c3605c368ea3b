"""What a job's constraint formulas can say about a fleet's plan."""

from dataclasses import replace

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.formulas.operands import loci
from genepool.formulas.variables import Variables
from genepool.problems.routing.fleet.model import Model
from genepool.problems.routing.fleet.search.genes import load
from genepool.problems.routing.fleet.search.instance import timetabled
from genepool.problems.routing.fleet.search.layout import NONE

_OF_STOPS = {"vehicle": "route", "order": "position", "begin": "begin"}
_OF_VEHICLES = {"stops": "size", "distance": "distance", "duration": "duration"}
_WHOLE = {"vehicle", "order", "stops"}


def plan_variables(model: Model, encoding: Encoding) -> Variables:
    """Return `x`, the served stops of all vehicles in turn, and lists by stop and by vehicle."""
    plan, labels = timetabled(model.plan), model.source.labels
    count, stops, routes = len(labels), plan.nodes[: len(labels)], plan.routes
    x = loci(slice(0, count), is_list=True, whole=True, labels=labels)
    operands = {"x": replace(x, present=lambda rows: ~np.isnan(rows[:, :count]))}
    spans, width = {}, count
    for name in _OF_STOPS | _OF_VEHICLES:
        length, items = (count, labels) if name in _OF_STOPS else (len(routes), None)
        spans[name], width = slice(width, width + length), width + length
        operands[name] = loci(spans[name], is_list=True, whole=name in _WHOLE, items=items)

    def to_numbers(genes: Genes) -> Floats:
        numbers = np.full((len(genes), width), np.nan)
        for row, out in zip(genes, numbers, strict=True):
            load(plan, row, True)
            is_served, in_turn = stops["route"] != NONE, row[row < count]
            in_turn = in_turn[is_served[in_turn]]
            out[: len(in_turn)] = in_turn
            delays = plan.nodes["waited"][routes["start"]][stops["route"]]
            stops["begin"] += np.maximum(delays - stops["waited"], 0.0)
            for name, field in _OF_STOPS.items():
                out[spans[name]] = np.where(is_served, stops[field], NONE)
            for name, field in _OF_VEHICLES.items():
                out[spans[name]] = np.where(routes["size"] > 0, routes[field], 0)
        return numbers

    return Variables(encoding, operands, to_numbers)
