"""Divides a job's limit on evaluations among runs that have already spent some of it."""

from collections.abc import Sequence

from genepool.spec.tasks import share


def divide(total: int, spent: Sequence[int], out: Sequence[int]) -> list[int]:
    """Return each run's budget, as even as it can be.

    It covers what the run has spent, and then, as far as the total goes, what it has handed out.
    """
    floors, left = list(spent), max(total - sum(spent), 0)
    for run, count in enumerate(out):
        floors[run] += min(count, left)
        left -= min(count, left)
    even = list(range(len(floors)))
    while True:
        rest = left + sum(floors[run] for run in even)
        shares = {run: share(rest, len(even), place) for place, run in enumerate(even)}
        even = [run for run in even if floors[run] <= shares[run]]
        if len(even) == len(shares):
            return [shares.get(run, floor) for run, floor in enumerate(floors)]
