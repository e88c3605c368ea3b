"""Opens one of a job's runs: a new one, or the one that a checkpoint holds."""

from genepool.engine.core.task import Task
from genepool.engine.jit.rng import new_rng
from genepool.engine.runs.black_box import BlackBoxRun, Ledger
from genepool.engine.runs.built_in import BuiltInRun
from genepool.engine.runs.checkpoint import load_run
from genepool.engine.runs.islands import Island
from genepool.engine.runs.run import Clock, Run
from genepool.engine.runs.state import RunState
from genepool.spec.definition import Job

_RESTARTED = (
    "The search was stored by another version, and has restarted from what had been scored. "
    "No result was lost, but submitting the spec again will not repeat this history."
)


def open_island(
    spec: Job, task: Task, *, position: int, checkpoint: bytes | None, clock: Clock, ledger: Ledger
) -> tuple[Island, list[str]]:
    """Return the run, and the warnings that its job should get."""
    algorithm = spec.resolved_algorithm()
    if checkpoint is None:
        state, is_stale = RunState.new(task, new_rng(spec.seed or 0, position)), False
    else:
        state, is_stale = load_run(checkpoint, algorithm)
    run: Run
    if task.is_black_box:
        run = BlackBoxRun(algorithm, task, state, clock, ledger)
    else:
        run = BuiltInRun(algorithm, task, state, clock)
    return Island(run, spec.migration, position), [_RESTARTED] if is_stale else []
