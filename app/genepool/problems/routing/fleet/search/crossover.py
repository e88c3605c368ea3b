"""Selective route exchange (Nagata and Kobayashi, 2010), for vehicles of several kinds."""

import numpy as np

from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.jit.rng import numpy_generator
from genepool.problems.routing.fleet.search.layout import Plan


def split_routes(plan: Plan, row: Genes) -> list[Genes]:
    """Return each vehicle's stops and reloads."""
    ends = np.flatnonzero(row >= plan.routes["start"][0])
    return [row[first:end] for first, end in zip((0, *ends[:-1] + 1), ends, strict=True)]


def join_routes(plan: Plan, routes: list[Genes]) -> Genes:
    starts = plan.routes["start"]
    parts = [part for pair in zip(routes, starts[:, None], strict=True) for part in pair]
    used = np.concatenate(parts).astype(np.uint16)
    return np.concatenate((used, np.setdiff1d(np.arange(starts[0], dtype=np.uint16), used)))


def vehicle_of(plan: Plan, row: Genes) -> Indices:
    """Return each node's vehicle, or the number of vehicles for one that is left out."""
    vehicles = np.empty(len(row), np.int64)
    vehicles[row] = (row >= plan.routes["start"][0]).cumsum()
    return vehicles


def exchange_routes(plan: Plan, mother: Genes, father: Genes, rng: Rng) -> Genes:
    """Put adjacent routes of the father in place of the mother's that are most like them.

    The stops that only the replaced routes had are left out, to be inserted again.
    """
    generator, stops = numpy_generator(rng), len(plan.near)
    routes, donors = split_routes(plan, mother), split_routes(plan, father)
    own, theirs = vehicle_of(plan, mother), vehicle_of(plan, father)
    used = sum(len(route) > 0 for route in donors)
    wanted = generator.integers(1, max(used // 2, 1), endpoint=True)
    chosen, seen = [int(theirs[generator.integers(stops)])], 0
    while seen < len(chosen) < wanted:
        members = np.flatnonzero(theirs[:stops] == chosen[seen])
        adjacent = dict.fromkeys(theirs[plan.near[members, :8].T.ravel()].tolist())
        chosen, seen = list(dict.fromkeys([*chosen, *adjacent])), seen + 1
    chosen = [number for number in chosen[:wanted] if number < len(routes)]
    is_given = np.isin(theirs, chosen)
    shared = np.bincount(own[:stops], is_given[:stops], len(routes) + 1)[:-1]
    sizes = np.bincount(own[:stops], minlength=len(routes) + 1)[:-1]
    likeness = np.where(sizes > 0, shared / np.maximum(sizes, 1), 0.3)
    routes = [route[~is_given[route]] for route in routes]
    for number in chosen:
        same_kind = np.flatnonzero(plan.routes["kind"] == plan.routes["kind"][number])
        replaced = same_kind[likeness[same_kind].argmax()]
        routes[replaced], likeness[replaced] = donors[number], -1.0
    return join_routes(plan, routes)
