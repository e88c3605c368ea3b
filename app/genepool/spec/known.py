"""Results that a job is given: listed in it, or taken from a table or from another job."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from pydantic_core import to_json

from genepool.black_box.replies import Reply, no_score
from genepool.engine.core.parts import FieldError, within
from genepool.engine.core.task import Outcome, Task
from genepool.engine.encodings.placement import check_form, inside, place
from genepool.spec.definition import Evaluated


class Known(NamedTuple):
    x: Any
    reply: Reply


def listed_results(rows: Sequence[Evaluated]) -> list[Known]:
    return [Known(row.x, _reply(row)) for row in rows if row.status != "withdrawn"]


def check_listed(task: Task, rows: Sequence[Evaluated]) -> None:
    """Refuse what looks like a slip. A row of another job's `/evaluations` is none."""
    for index, row in enumerate(rows):
        if row.fitness is not None and np.size(row.fitness) != task.objectives:
            message = f"Expected {task.objectives}, one for each objective"
            raise FieldError(message, index, "fitness")
        with within(index, "x"):
            if not task.is_black_box:
                task.encode(row.x)
            elif row.status is None:
                check_form(task, row.x)


def give(task: Task, results: Sequence[Known]) -> None:
    """Add the results to the task, but for those that have no place in or near its space."""
    placed = (place(task, each.x, each.reply.outcome) for each in results)
    task.evaluated.extend(filter(None, placed))
    for genes, outcome in task.evaluated if task.is_black_box else ():
        if not outcome.is_estimate:
            task.evaluated_by_text[orjson.dumps(task.decode(genes)[0])] = outcome


def as_text(task: Task, x: Any) -> bytes:
    """Write a user's candidate as the search would, so that the cache finds it."""
    genes = inside(task, x)
    return to_json(x, inf_nan_mode="null") if genes is None else orjson.dumps(task.decode(genes)[0])


def _reply(row: Evaluated) -> Reply:
    if row.status == "pruned" and row.estimate is not None:
        return Reply(Outcome(row.estimate, is_estimate=True))
    if row.fitness is None:
        return no_score("The fitness is null")
    return Reply(Outcome(row.fitness, row.constraints, row.equalities))
