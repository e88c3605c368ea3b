"""Resolves a job definition into its spec."""

import secrets
from typing import NamedTuple

from genepool.black_box.paths import check_path
from genepool.black_box.settings import Http, check_template
from genepool.data.dataset import Datasets
from genepool.engine.core.algorithm import MAX_POPULATION_BYTES
from genepool.engine.core.parts import FieldError, within
from genepool.engine.core.task import Task
from genepool.engine.encodings.mixed import Mixed
from genepool.problems.fitness import Problem
from genepool.spec.auto import choose_algorithm
from genepool.spec.definition import Auto, EvaluatedSource, Job
from genepool.spec.derived import with_fingerprints, without_outdated
from genepool.spec.given import warn_of_given_rows
from genepool.spec.known import give
from genepool.spec.sources import Found, find_results
from genepool.spec.tasks import build_task, whole_stop


class Resolution(NamedTuple):
    spec: Job
    warnings: list[str]


def resolve(job: Job, datasets: Datasets, found: Found | None = None) -> Resolution:
    """Return the spec, or raise a `FieldError`. A spec resolves to itself.

    `found` is what its `evaluated` stands for, if the caller has looked that up.
    """
    warnings: list[str] = []
    job = without_outdated(job, warnings)
    if isinstance(job.fitness, Problem):
        with within("fitness"):
            job = job.replace(fitness=job.fitness.resolve(datasets, warnings))
    task = build_task(job, datasets)
    known, notes = found or find_results(job, datasets)
    if isinstance(job.evaluated, EvaluatedSource):
        give(task, known)
    directions = ["minimize" if sign > 0 else "maximize" for sign in task.signs]
    goal = directions if task.objectives > 1 else directions[0]
    check_settings(job.replace(goal=goal))
    if len(job.initial) > (task.stop.evaluations or len(job.initial)):
        raise FieldError("A run's budget does not cover this many candidates", "initial")
    with within("algorithm"):
        chosen = choose_algorithm(task) if isinstance(job.algorithm, Auto) else job.algorithm
        algorithm = chosen.resolve(task)
    _check_population(algorithm.population_size or len(task.initial) or 1, task, job.runs)
    # Below 2^53, so that JavaScript keeps the seed exactly.
    spec = job.with_defaults(seed=secrets.randbits(53)).replace(
        goal=goal,
        encoding=task.encoding,
        algorithm=algorithm,
        stop=whole_stop(job, task.encoding, task.instance),
    )
    warnings += warn_of_given_rows(task, job.constraints, known)
    return Resolution(with_fingerprints(spec, job), [*task.warnings, *notes, *warnings])


def check_settings(job: Job) -> None:
    """Check the settings against each other, again when a resumed job has changed some."""
    stop = job.stop
    if stop.target is not None and isinstance(job.goal, list):
        raise FieldError("A target needs a single objective", "stop", "target")
    if stop.evaluations and stop.evaluations < job.runs:
        raise FieldError(f"Each of the {job.runs} runs needs at least one", "stop", "evaluations")
    if job.migration and job.runs == 1:
        raise FieldError("Migration needs at least two runs", "migration")
    if isinstance(http := job.fitness, Http) and http.fitness_path:
        with within("fitness", "fitness_path"):
            check_path(http.fitness_path)
    if isinstance(http, Http) and http.body is not None:
        with within("fitness", "body"):
            if http.batch_size > 1:
                raise FieldError("A body template needs a batch_size of 1")
            check_template(
                http.body, job.encoding.variables if isinstance(job.encoding, Mixed) else ()
            )


def _check_population(size: int, task: Task, runs: int) -> None:
    if len(task.initial) > size:
        raise FieldError(f"There are more candidates than the population's {size}", "initial")
    most = MAX_POPULATION_BYTES // task.row_bytes
    if task.is_black_box and size > (each := most // runs) and size <= most:
        limit = f"A black box's runs share {MAX_POPULATION_BYTES // 10**6} MB of genes"
        raise FieldError(
            f"{limit}, which allows {each} members each", "algorithm", "population_size"
        )
    if size > most:
        limit = f"The limit of {MAX_POPULATION_BYTES // 10**6} MB of genes allows {most} members"
        raise FieldError(limit, "algorithm", "population_size")
