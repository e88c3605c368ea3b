"""Splits the edges in which two circuits differ into AB-cycles, and groups those into E-sets.

The city at position p of circuit A has two ports: 2p faces back and 2p + 1 faces on. A circuit is
then a pairing of ports, and in a directed one every edge leads from an odd port to an even one.
An AB-cycle is a list of ports, joined in turn by an edge of A and an edge of B.
"""

import numpy as np

from genepool.engine.arrays import Flags, Genes, Indices, Rng
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.rng import draw_index, draw_unit, draw_units

_UNSEEN, _USED = -1, -2
_TABU_PATIENCE, _LONGEST_TABU = 20, 10


@inline_kernel
def facing(port: int, size: int) -> int:
    """Return the port at the other end of A's edge."""
    other = port + 2 * (port & 1) - 1
    return 2 * size - 1 if other < 0 else 0 if other == 2 * size else other


@kernel
def pair_ports(place: Indices, donor: Genes, directed: bool, rng: Rng) -> Indices:
    """Return each port's mate in B, given each city's place in A. Shared edges keep their ports."""
    size = len(donor)
    mate = np.empty(2 * size, np.int64)
    first_entry = last_exit = 0
    for index in range(size):
        before, here = place[donor[index - 1]], place[donor[index]]
        after = place[donor[index + 1 - size]]
        back, on = facing(2 * here, size) >> 1, facing(2 * here + 1, size) >> 1
        if directed or after == on or before == back:
            entry = 2 * here
        elif after == back or before == on:
            entry = 2 * here + 1
        else:
            entry = 2 * here + (draw_unit(rng) < 0.5)
        if index:
            mate[entry], mate[last_exit] = last_exit, entry
        else:
            first_entry = entry
        last_exit = entry ^ 1
    mate[first_entry], mate[last_exit] = last_exit, first_entry
    return mate


@kernel
def trace_cycles(mate: Indices) -> tuple[Indices, Indices]:
    """Return the ports of all AB-cycles in a row, and where each cycle starts and the last ends.

    A walk that comes back to a city in the same phase closes a cycle, which keeps cycles short.
    """
    size = len(mate) // 2
    ports, walk = np.empty(2 * size, np.int64), np.empty(2 * size, np.int64)
    starts, depth = np.empty(size + 1, np.int64), np.empty(2 * size, np.int64)
    for port in range(2 * size):
        depth[port] = _USED if mate[port] == facing(port, size) else _UNSEEN
    starts[0] = cycles = written = 0
    for first in range(1, 2 * size, 2):
        port, top, closed = first, 0, depth[first] == _USED
        while not closed:
            closed, other_port_depth, by_a = depth[port] != _UNSEEN, depth[port ^ 1], top & 1
            looped = other_port_depth >= 0 and other_port_depth & 1 == by_a
            if by_a:
                walk[top], depth[port], top = port, top, top + 1
            if closed or looped:
                bottom = 0 if closed else other_port_depth + by_a
                for index in range(bottom, top):
                    ports[written], depth[walk[index]] = walk[index], _USED
                    written += 1
                cycles += 1
                starts[cycles], top = written, bottom
            if not by_a and not closed:
                walk[top], depth[port], top = port, top, top + 1
            port = mate[port] if by_a else facing(port, size)
    return ports[:written], starts[: cycles + 1]


def single_e_sets(starts: Indices, children: int, rng: Rng) -> Flags:
    """Return a row per child that flags one random cycle, which makes a small change."""
    cycles = len(starts) - 1
    return draw_units(rng, cycles).argsort()[:children, None] == np.arange(cycles)


def block_e_sets(ports: Indices, starts: Indices, children: int, rng: Rng) -> Flags:
    """Return a row per child that flags one of the largest cycles and those entangled with it."""
    sizes = np.diff(starts)
    along_a = ports.argsort()
    ring = np.repeat(np.arange(len(sizes)), sizes)[along_a[ports[along_a] % 2 == 1]]
    centres = np.argsort(-sizes, kind="stable")[:children]
    e_sets = centres[:, None] == np.arange(len(sizes))
    for e_set, centre in zip(e_sets, centres.tolist(), strict=True):
        _grow_block(e_set, centre, ring, sizes, rng)
    return e_sets


@kernel
def _grow_block(e_set: Flags, centre: int, ring: Indices, sizes: Indices, rng: Rng) -> None:
    """Search by tabu for the set with the fewest borders, which tends to leave few subtours.

    `ring` has the cycle of each edge that B lacks, in A's order. A border lies between two
    neighbours in it of which only one is in the set.
    """
    cycles = len(sizes)
    chosen, free_from = np.empty(cycles, np.int64), np.empty(cycles, np.int64)
    borders, contacts = np.empty(cycles, np.int64), np.empty(cycles, np.int64)
    for cycle in range(cycles):
        chosen[cycle], free_from[cycle] = cycle == centre, 0
    for index in range(len(ring)):
        one, other = ring[index - 1], ring[index]
        cycle = one + other - centre
        if (one == centre or other == centre) and sizes[cycle] < sizes[centre]:
            chosen[cycle] = draw_unit(rng) < 0.5
    fewest, step, last_step = len(ring) + 1, 0, 1
    while step < last_step:
        total = 0
        for cycle in range(cycles):
            borders[cycle] = contacts[cycle] = 0
        for index in range(len(ring)):
            one, other = ring[index - 1], ring[index]
            border = chosen[one] ^ chosen[other]
            total += border
            for cycle in (one, other):
                borders[cycle] += border
                contacts[cycle] += one != other
        if 0 < total < fewest:  # with no border at all, the child would be B
            fewest, last_step = total, step + _TABU_PATIENCE
            for cycle in range(cycles):
                e_set[cycle] = chosen[cycle]
        flipped, least = -1, len(ring) + 1
        for cycle in range(cycles):
            change = contacts[cycle] - 2 * borders[cycle]
            allowed = free_from[cycle] <= step or total + change < fewest
            if borders[cycle] and allowed and cycle != centre and change < least:
                flipped, least = cycle, change
        step += 1
        if flipped >= 0:
            chosen[flipped] ^= 1
            free_from[flipped] = step + 1 + draw_index(rng, _LONGEST_TABU)
