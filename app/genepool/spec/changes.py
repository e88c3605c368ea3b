"""Changes a black box's search space, and keeps its spec in order."""

from contextlib import suppress
from typing import Any

from genepool.data.dataset import Datasets
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.placement import inside
from genepool.problems.fitness import BlackBox
from genepool.spec.definition import Auto, Job
from genepool.spec.resolution import Resolution, resolve
from genepool.spec.tasks import build_task


def change_space(spec: Job, datasets: Datasets, **changes: Any) -> Resolution:
    """Return the spec with another `encoding` or other `constraints`."""
    if not isinstance(spec.fitness, BlackBox):
        advice = "Submit a new job, with this one's best as `initial`"
        raise FieldError(f"Only a black box's space can change. {advice}", next(iter(changes)))
    assert spec.encoding is not None
    if changes.get("encoding", spec.encoding).type != spec.encoding.type:
        raise FieldError(f"The encoding must stay {spec.encoding.type}", "encoding", "type")
    old = spec.replace(initial=[], evaluated=[])
    new, warnings = resolve(old.replace(**changes), datasets)
    if (new.encoding, new.constraints) == (spec.encoding, spec.constraints):
        return Resolution(spec, [])
    chosen = _automatic_choice(new, datasets)
    was_automatic = _automatic_choice(old, datasets) == spec.algorithm
    if was_automatic and chosen and chosen.type == spec.algorithm.type:
        new = new.replace(algorithm=chosen)  # sized anew, with the same columns of history
    task = build_task(new, datasets)
    initial = [x for x in spec.initial if inside(task, x) is not None]
    if len(initial) < len(spec.initial):
        warnings.append("The `initial` candidates outside the new space have left the spec.")
    return Resolution(new.replace(initial=initial, evaluated=spec.evaluated), warnings)


def _automatic_choice(spec: Job, datasets: Datasets) -> Algorithm[Any] | None:
    with suppress(FieldError):
        return resolve(spec.replace(algorithm=Auto()), datasets).spec.resolved_algorithm()
    return None
