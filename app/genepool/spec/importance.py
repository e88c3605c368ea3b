"""A black box's report: which variables matter, and how far that can be trusted."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import orjson

from genepool.engine.core.task import Outcome
from genepool.engine.encodings.placement import inside
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.engine.surrogates.importance.factors import factors_of
from genepool.engine.surrogates.importance.total_effects import Effects, total_effects

Results = Callable[[int, int], Iterable[tuple[int, bytes, Outcome]]]
"""Gives up to so many of a run's results, from after a number."""

_FIRST, _WINDOWS, _WINDOW, _GIVEN = 200, 10, 20, 200
_FAIR, _HIGH = 0.5, 0.9
_ADVICE = {
    "high": "The shares can be trusted",
    "fair": "Trust the order of the large shares, and not the small ones",
    "low": "The shares are little more than a guess",
}


def measure_importance(run: BlackBoxRun, results: Results) -> list[Effects]:
    """Model a bounded sample: mostly the first results, which are spread the widest."""
    task = run.task
    if (factors := factors_of(task.encoding)) is None:
        return []
    later = range(_FIRST - 1, run.box.issued, max(run.box.issued // _WINDOWS, _WINDOW))
    sample = chain(results(-1, _FIRST), *(results(after, _WINDOW) for after in later))
    by_number = {number: (x, outcome) for number, x, outcome in sample}
    own = [(inside(task, orjson.loads(x)), outcome) for x, outcome in by_number.values()]
    given = task.evaluated[:: len(task.evaluated) // _GIVEN + 1]
    scored = [
        (genes, outcome.fitness)
        for genes, outcome in (*given, *own)
        if genes is not None and outcome.fitness is not None and not outcome.is_estimate
    ]
    if not scored:
        return []
    genes, scores = zip(*scored, strict=True)
    return total_effects(
        task, factors, np.concatenate(genes), np.reshape(scores, (len(scores), -1))
    )


def report_importance(runs: Sequence[Sequence[Effects]]) -> dict[str, Any] | None:
    """Return the report, from each run's effects by objective."""
    objectives = [_pooled(each) for each in zip(*filter(None, runs), strict=True)]
    if not objectives:
        return None
    shares, trust = [each.shares for each in objectives], list(map(_trust, objectives))
    if len(objectives) == 1:
        return {"importance": shares[0], "importance_trust": trust[0]}
    return {"importance": shares, "importance_trust": trust}


def _pooled(runs: Sequence[Effects]) -> Effects:
    """Weigh the runs by their results. One may not have taken in a new space yet."""
    runs = [run for run in runs if run.shares.keys() == runs[0].shares.keys()]
    results = sum(run.results for run in runs)
    shares = {
        name: sum(run.shares[name] * run.results for run in runs) / results
        for name in runs[0].shares
    }
    return Effects(shares, sum(run.r_squared * run.results for run in runs) / results, results)


def _trust(effects: Effects) -> dict[str, Any]:
    # The model's settings are fitted to all folds, which flatters it when results are few.
    count, r_squared = len(effects.shares), effects.r_squared
    level = "low"
    if r_squared >= _FAIR and effects.results >= 10 + 2 * count:
        level = "high" if r_squared >= _HIGH and effects.results >= 10 + 4 * count else "fair"
    note = (
        f"{_ADVICE[level]}: a model of {effects.results} results in {count} variables predicts "
        f"{r_squared:.0%} of the fitness's variance"
    )
    return {"level": level, "r_squared": r_squared, "results": effects.results, "note": note}
