"""A job's result: its runs' best candidates, how far they agree, and the problem's report."""

import statistics
from collections import Counter
from typing import Any

import orjson

from genepool.jobs.service import Service, spec_of
from genepool.problems.fitness import Problem
from genepool.spec.definition import Job
from genepool.spec.solutions import Solution, best_of
from genepool.store import slices
from genepool.store.datasets import datasets_of
from genepool.store.status import JobRow


def result(service: Service, job: JobRow) -> dict[str, Any]:
    with service.database.read() as connection:
        spec = spec_of(connection, job)
        runs = slices.list_runs(connection, job.number)
        bests = slices.load_bests(connection, job.number)
    goal = orjson.loads(job.goal)
    single = isinstance(goal, str)
    solutions = [solution for best in bests.values() for solution in best]
    winners = best_of(goal, solutions)
    best = winners[0] if single and winners else None
    return {
        "best": best,
        "front": None if single else winners,
        "runs": [
            {
                "run": run.position,
                "best": bests[run.position][0] if single and bests.get(run.position) else None,
                "generation": run.generation,
                "evaluations": run.evaluations,
                "stop_reason": run.stop_reason,
            }
            for run in runs
        ],
        "agreement": _agreement(spec, best, solutions) if best and len(runs) > 1 else None,
        "report": best and _report(service, job, spec, best),
    }


def _report(service: Service, job: JobRow, spec: Job, best: Solution) -> dict[str, Any] | None:
    if not isinstance(spec.fitness, Problem):
        return None
    instance = spec.fitness.load(spec.encoding, datasets_of(service.database, job.project))
    return instance.report(instance.encoding.values(instance.encode(best["x"])))


def _agreement(spec: Job, best: Solution, solutions: list[Solution]) -> dict[str, Any] | None:
    feasible = [solution for solution in solutions if solution["feasible"]]
    if not feasible:
        return None
    scores = [solution["fitness"] for solution in feasible]
    items = None
    if spec.encoding and spec.encoding.type == "subset":
        chosen = Counter(item for solution in feasible for item in solution["x"])
        items = [{"item": item, "runs": count} for item, count in chosen.most_common()]
    return {
        "runs_at_best": sum(
            abs(s - best["fitness"]) <= 1e-6 * abs(best["fitness"]) for s in scores
        ),
        "distinct_candidates": len({orjson.dumps(solution["x"]) for solution in feasible}),
        "mean": statistics.mean(scores),
        "std": statistics.pstdev(scores),
        "worst": max(scores) if spec.goal == "minimize" else min(scores),
        "items": items,
    }
