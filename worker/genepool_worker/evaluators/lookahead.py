"""Finds a fresh candidate with which to test an endpoint, when only failing ones are left."""

import math
from collections.abc import Collection

from genepool.engine.core.task import Outcome
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.store import ledger
from genepool.store.leases import Lease
from genepool_worker.runner import Runner
from genepool_worker.worker import Worker


def next_candidate(worker: Worker, lease: Lease, failing: Collection[int]) -> bytes | None:
    """Return what the run will propose next if these have no score, from a copy of it."""
    run = Runner(worker, lease).run
    assert isinstance(run, BlackBoxRun)
    finished = worker.read(ledger.finished, lease.run, run.awaited())
    run.accept(dict.fromkeys(failing, Outcome(None)) | finished)
    run.advance(math.inf)
    return next(iter(run.take_issued().values()), None)
