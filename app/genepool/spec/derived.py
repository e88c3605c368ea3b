"""Keeps what a spec derived from its problem from outliving an edit of that problem.

A spec's `derived` holds a fingerprint of its fitness, and of each field that followed from it.
"""

import hashlib
import re

from pydantic_core import to_json

from genepool.problems.expression import Expression
from genepool.problems.fitness import Problem
from genepool.problems.fitting.curve_fit import CurveFit
from genepool.spec.definition import Job

_DERIVABLE = {
    name: Job.model_fields[name].default for name in ("encoding", "goal", "algorithm", "stop")
}


def without_outdated(job: Job, warnings: list[str]) -> Job:
    """If the problem was edited, clear the derived fields that were not, to be derived again."""
    if job.derived is None and job.encoding and isinstance(job.fitness, CurveFit):
        return job.replace(encoding=job.fitness.reconcile(job.encoding, warnings))
    if not _has_own_encoding(job) or _is_unedited(job, "fitness"):
        return job
    return job.replace(**{name: _DERIVABLE[name] for name in _DERIVABLE if _is_unedited(job, name)})


def with_fingerprints(spec: Job, job: Job) -> Job:
    """Record in a spec what its job left open."""
    if not _has_own_encoding(job):
        return spec.replace(derived=None)
    derived = [
        name
        for name, default in _DERIVABLE.items()
        if getattr(job, name) == default or _is_unedited(job, name)
    ]
    return spec.replace(derived={name: _fingerprint(spec, name) for name in ("fitness", *derived)})


def _has_own_encoding(job: Job) -> bool:
    return isinstance(job.fitness, Problem) and not isinstance(job.fitness, Expression)


def _is_unedited(job: Job, name: str) -> bool:
    return name in (job.derived or {}) and (job.derived or {})[name] == _fingerprint(job, name)


def _fingerprint(job: Job, name: str) -> str:
    text = to_json(getattr(job, name), exclude_none=True)
    # JavaScript writes 1.0 as 1.
    return hashlib.sha256(re.sub(rb"\.0\b", b"", text)).hexdigest()[:12]
