"""From a row of genes to a plan and back."""

from genepool.engine.arrays import Genes
from genepool.engine.jit.kernel import inner_kernel, lean_kernel
from genepool.problems.routing.fleet.search.layout import NONE, Plan
from genepool.problems.routing.fleet.search.removal import evict_misfits
from genepool.problems.routing.fleet.search.routes import (
    equip_reload,
    keep,
    link,
    refresh,
    settle,
    tally,
)


@lean_kernel
def load(plan: Plan, row: Genes, mend: bool) -> int:
    """Make the plan that of a row, and return how many of its stops are misfits.

    Those are left out. With `mend`, the routes are then priced without them.
    """
    nodes, terms = plan.nodes, plan.terms[0]
    number = reloads = misfits = 0
    last = plan.routes[0].start
    for locus in range(len(row)):
        at = int(row[locus])
        if at < terms.first_start:
            nodes[at].route = NONE
        if number == len(plan.routes):
            continue
        route = plan.routes[number]
        if at >= terms.first_start:
            link(nodes, plan.network, terms, last, route.end)
            number, reloads, last = number + 1, 0, route.start + 1
            continue
        if at >= terms.stops:
            if reloads == route.max_reloads or nodes[at].reload_place >= route.reload_places:
                continue
            reloads += 1
            equip_reload(nodes[at], route)
        link(nodes, plan.network, terms, last, at)
        nodes[at].route, last = number, at
    if not mend:
        reprice(plan)
    for number in range(len(plan.routes)):
        misfits += evict_misfits(plan, number)
    settle(plan, misfits >= 0)
    if mend:
        reprice(plan)
    return misfits


@inner_kernel
def reprice(plan: Plan) -> None:
    """Work out every route and the running totals afresh, and accept them."""
    nodes, terms = plan.nodes, plan.terms[0]
    terms.cost, terms.forgone, terms.missing = 0.0, 0.0, 0
    for kind in range(3):
        terms.broken[kind] = 0
    for stop in range(terms.stops):
        if nodes[stop].route == NONE:
            terms.forgone += nodes[stop].prize
            terms.missing += nodes[stop].required
    for number in range(len(plan.routes)):
        route = plan.routes[number]
        refresh(nodes, route, terms, plan.windows)
        keep(nodes, route)
        tally(route, terms, 1)
    for kind in range(len(plan.kinds)):
        plan.kinds[kind].spare = plan.kinds[kind].first


@inner_kernel
def store(plan: Plan, row: Genes) -> None:
    nodes, terms, locus = plan.nodes, plan.terms[0], 0
    for number in range(len(plan.routes)):
        route = plan.routes[number]
        at = nodes[route.start].next
        while at != route.end:
            row[locus], locus, at = at, locus + 1, nodes[at].next
        row[locus], locus = route.start, locus + 1
    for at in range(terms.first_start):
        if nodes[at].route == NONE:
            row[locus], locus = at, locus + 1
