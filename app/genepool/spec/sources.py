"""Finds the results that a job's `evaluated` stands for."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from genepool.data.dataset import Datasets, find_dataset
from genepool.data.table import Table
from genepool.engine.core.parts import FieldError, within
from genepool.problems.fitness import BlackBox
from genepool.spec.definition import MAX_EVALUATED, Job
from genepool.spec.known import Known, listed_results
from genepool.spec.tabled_results import read_results

ResultsOfJob = Callable[[str], list[Known]]
"""Gives the results of the job with this id, or raises a `FieldError`."""


class Found(NamedTuple):
    results: list[Known]
    notes: list[str]


def find_results(job: Job, datasets: Datasets, of_job: ResultsOfJob | None = None) -> Found:
    source = job.evaluated
    if isinstance(source, list):
        return Found(listed_results(source), [])
    if not isinstance(job.fitness, BlackBox):
        raise FieldError("Only a black box takes results from a job or a table", "evaluated")
    if job.encoding is None or job.goal is None:
        return Found([], [])  # the job is about to be refused for that
    with within("encoding"):
        encoding = job.encoding.resolve()
    objectives, notes = np.size(job.goal), []
    with within("evaluated"):
        if source.dataset is not None:
            table = find_dataset(datasets, source.dataset, Table).for_job()
            with within("dataset"):
                _check_count(len(table))
                results, notes = read_results(table, encoding, objectives), table.notes
        elif source.job is not None and of_job:
            with within("job"):
                results = of_job(source.job)
                _check_count(len(results))
                _check_objectives(results, objectives)
        else:
            raise FieldError("Only the service can take results from a job", "job")
    return Found(results, notes if results else ["The job in `evaluated` has no results."])


def _check_count(count: int) -> None:
    if count > MAX_EVALUATED:
        raise FieldError(f"It has more results than the limit of {MAX_EVALUATED:,}")


def _check_objectives(results: list[Known], objectives: int) -> None:
    for each in results:
        fitness = each.reply.outcome.fitness
        if fitness is not None and np.size(fitness) != objectives:
            raise FieldError(f"It has {np.size(fitness)} objectives, and this job has {objectives}")
