"""Converts checkpoints and migrants from format 1, which was spelt in that release's class names.

It imports nothing of Genepool, so that no later change can alter what it reads or writes.
"""

import json
import math
import struct
import zlib
from typing import Any

import numpy as np

Tree = dict[str, Any]

_PREAMBLE = struct.Struct("<4sIII")  # magic, version, checksum, length of the JSON
_MAGIC = b"GNPL"
_COUNTERS = (
    "generations",
    "evaluations",
    "failures",
    "cache_hits",
    "asked",
    "improved_in",
    "evaluations_in_history",
    "best_hypervolume",
    "migrations",
)
_SCORED = -2
_CLIMBER_STAGE, _NEW_CLIMBER = 0, -2


def is_intact(stored: bytes) -> bool:
    checksum = zlib.crc32(memoryview(stored)[_PREAMBLE.size :])
    return _PREAMBLE.unpack_from(stored.ljust(_PREAMBLE.size))[:3] == (_MAGIC, 1, checksum)


def checkpoint_in_envelope(stored: bytes) -> bytes:
    """Keep all but the search's own state, which the run will rebuild."""
    run = _read(stored)
    box = run["black_box"] or {}
    confirmation = box.get("confirmation")
    return _write(
        {
            "counters": {name: run[name] for name in _COUNTERS}
            | {"asked_before": 0, "spent_before": 0},
            "black_box": {name: box.get(name, 0) for name in ("issued", "streak", "fruitless")}
            | {"has_failures_or_constraints": box.get("has_pitfalls", False)},
            "generator": run["rng"],
            "best": run["record"],
            "population": _population(run),
            "is_inherited": False,
            "pending": run["pending"],
            "confirmation": confirmation,
            "search": {"tag": None, "state": None},
        }
    )


def migrants_in_envelope(stored: bytes) -> bytes:
    return _write(_read(stored))


def _population(run: Tree) -> Tree:
    """Return what that release showed: the members, or else what had been scored."""
    pending, best = run["pending"], run["record"]
    scored = _take(pending["members"], pending["awaited"] == _SCORED)
    violation, costs = best["scores"][1], best["scores"][2:]
    order = np.lexsort((best["scores"][0], *costs[::-1], violation))
    leaders = _take(best, order[np.isfinite(violation[order])])
    return _first_filled(_members(run["search"]), scored, leaders)


def _members(search: Tree) -> Tree:
    """Tell each algorithm's state by a field that only it had."""
    if "inner" in search:  # local search around another algorithm
        return _members(search["inner"])
    if "stage" in search:  # the algorithms for numbers
        solver, latest = search["stage"]["explorer"], search["latest"]
        kept = None if search["is_noisy"] else solver.get("members") or solver.get("walkers")
        return _first_filled(kept if _size(kept) > 3 and _size(latest) else None, latest)
    members: Tree = search["members"]
    if "walker" in search:  # guided_annealing
        return _first_filled(members, search["recent"])
    if "founders" in search:  # eax
        return _first_filled(members, search["founders"])
    if "reference" in search and not search["is_founded"]:  # nsga2 and nsga3
        return _first_filled(search["nursery"], members)
    if search.get("first_trial", -1) >= 0:  # gomea
        return _take(members, search["progress"][:, _CLIMBER_STAGE] != _NEW_CLIMBER)
    return members


def _size(members: Tree | None) -> int:
    return len(members["genes"]) if members else 0


def _first_filled(*choices: Tree | None) -> Tree:
    return max((each for each in choices if each), key=lambda each: _size(each) > 0)


def _take(members: Tree, chosen: Any) -> Tree:
    return {"genes": members["genes"][chosen], "scores": members["scores"][:, chosen]}


def _read(stored: bytes) -> Any:
    offset = header_end = _PREAMBLE.size + _PREAMBLE.unpack_from(stored)[3]

    def restore(node: Tree) -> Any:
        nonlocal offset
        if node.pop("@state", None):
            return node
        dtype, shape, order = node["@array"]
        array = np.frombuffer(stored, dtype, math.prod(shape), offset)
        offset += array.nbytes
        return array.reshape(shape, order=order)

    return json.loads(stored[_PREAMBLE.size : header_end], object_hook=restore)


def _write(tree: Tree) -> bytes:
    buffers = []

    def describe(array: Any) -> Tree:
        buffers.append(array.tobytes())
        return {"@array": [array.dtype.str, array.shape, "C"]}

    header = json.dumps(tree, default=describe).encode()
    body = b"".join([header, *buffers])
    return _PREAMBLE.pack(_MAGIC, 2, zlib.crc32(body), len(header)) + body
