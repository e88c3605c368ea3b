"""A run's stored form: a stable envelope around the search's own state.

The envelope holds what users own. Its keys and the layout of its genes are a stored format, so a
change to them needs a new `FORMAT` and a migration. The search's state is only a cache: where it
does not fit the code that loads it, the search is rebuilt from the envelope and the ledger.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.best import best_members
from genepool.engine.core.constraints import Constraints
from genepool.engine.core.packing import pack, unpack
from genepool.engine.core.population import Population
from genepool.engine.core.scoring import eligible
from genepool.engine.core.state import StaleStateError, from_tree, to_tree
from genepool.engine.runs.confirmation import Confirmation
from genepool.engine.runs.pending import Pending
from genepool.engine.runs.run import Run
from genepool.engine.runs.state import BlackBoxState, RunState

FORMAT = 2

Tree = dict[str, Any]

# From the stored keys to the fields that hold them today.
_COUNTERS = {
    "generations": "generations",
    "evaluations": "evaluations",
    "failures": "failures",
    "cache_hits": "cache_hits",
    "asked": "asked",
    "asked_before": "asked_before",
    "spent_before": "spent_before",
    "improved_in": "improved_in",
    "evaluations_in_history": "evaluations_in_history",
    "best_hypervolume": "best_hypervolume",
    "migrations": "migrations",
}
_BLACK_BOX_COUNTERS = {
    "issued": "issued",
    "streak": "streak",
    "fruitless": "fruitless",
    "has_failures_or_constraints": "has_failures_or_constraints",
}


class Loaded(NamedTuple):
    state: RunState
    is_stale: bool
    """Whether the search's state did not fit, and has been discarded."""
    exact: list[Any]
    """Candidates to encode again, so that a logarithmic scale gives back the user's own digits."""


def dump_run(run: Run) -> bytes:
    state, box = run.state, run.state.black_box
    envelope = {
        "counters": _write_counters(state, _COUNTERS),
        "black_box": _write_counters(box, _BLACK_BOX_COUNTERS),
        "generator": state.rng,
        "best": _write_members(state.best),
        "population": _write_members(run.population()),
        "is_inherited": state.inherited is not None,
        "pending": _write_pending(state.pending),
        "confirmation": box.confirmation and _write_confirmation(box.confirmation),
        "skipped": _write_pending(box.skipped) if box.skipped else None,
        "revision": state.revision,
        "steered": _write_steered(run) if box.is_steered else None,
        "search": {"tag": _tag(run.algorithm), "state": to_tree(state.search)},
    }
    return pack(FORMAT, envelope)


def load_run(stored: bytes, algorithm: Algorithm[Any]) -> Loaded:
    envelope = unpack(FORMAT, stored)
    confirmation = envelope["confirmation"] and _read_confirmation(envelope["confirmation"])
    box = _read_counters(envelope["black_box"], _BLACK_BOX_COUNTERS)
    if skipped := envelope.get("skipped"):
        box["skipped"] = _read_pending(skipped)
    if steered := envelope.get("steered"):
        box |= {"is_steered": True, "dropped": steered["dropped"], "outside": steered["outside"]}
    exact = orjson.loads(steered["exact"]) if steered else []
    state = RunState(
        revision=envelope.get("revision", 0),
        rng=envelope["generator"].copy(),
        best=_read_members(envelope["best"]),
        pending=_read_pending(envelope["pending"]),
        inherited=_read_members(envelope["population"]) if envelope["is_inherited"] else None,
        black_box=BlackBoxState(confirmation=confirmation, **box),
        **_read_counters(envelope["counters"], _COUNTERS),
    )
    if envelope["search"]["tag"] == _tag(algorithm):
        with suppress(StaleStateError):
            state.search = from_tree(envelope["search"]["state"])
            return Loaded(state, False, exact)
    state.discard_search(_read_members(envelope["population"]))
    return Loaded(state, True, exact)


def load_population(stored: bytes) -> tuple[Population, int]:
    """Return a checkpoint's members and revision, which needs nothing of its algorithm."""
    envelope = unpack(FORMAT, stored)
    return _read_members(envelope["population"]), envelope.get("revision", 0)


def dump_migrants(migrants: Population, revision: int) -> bytes:
    return pack(FORMAT, _write_members(migrants) | {"revision": revision})


def load_migrants(stored: bytes, revision: int) -> Population | None:
    """Return None for those of another revision, whose scores or genes may no longer hold."""
    tree = unpack(FORMAT, stored)
    return _read_members(tree) if tree.get("revision", 0) == revision else None


def _write_steered(run: Run) -> Tree:
    state, box = run.state, run.state.black_box
    kept = best_members(state.best).join(state.pending.members)
    exact = orjson.dumps(run.task.decode(eligible(kept).genes)).decode()
    return {"dropped": box.dropped, "outside": box.outside, "exact": exact}


def _tag(algorithm: Algorithm[Any]) -> str:
    return f"{algorithm.type}/{algorithm.state_version}"


def _write_counters(holder: object, fields: dict[str, str]) -> Tree:
    return {key: getattr(holder, name) for key, name in fields.items()}


def _read_counters(tree: Tree, fields: dict[str, str]) -> Tree:
    return {name: tree[key] for key, name in fields.items()}


def _write_members(members: Population) -> Tree:
    tree = {"genes": members.genes, "scores": members.scores}
    if reported := members.constraints:
        tree |= {"constraints": reported.inequalities, "equalities": reported.equalities}
    return tree


def _read_members(tree: Tree) -> Population:
    members = Population(tree["genes"].copy("K"), tree["scores"].copy("K"))
    if "constraints" in tree:
        members.constraints = Constraints(tree["constraints"].copy(), tree["equalities"].copy())
    return members


def _write_pending(pending: Pending) -> Tree:
    return {"members": _write_members(pending.members), "awaited": pending.awaited}


def _read_pending(tree: Tree) -> Pending:
    return Pending(_read_members(tree["members"]), tree["awaited"].copy())


def _write_confirmation(confirmation: Confirmation) -> Tree:
    return {
        "reason": confirmation.reason,
        "finalists": confirmation.finalists,
        "trials_left": confirmation.trials_left,
        "trials": _write_pending(confirmation.trials),
    }


def _read_confirmation(tree: Tree) -> Confirmation:
    trials = _read_pending(tree["trials"])
    return Confirmation(tree["reason"], tree["finalists"].copy(), tree["trials_left"], trials)
