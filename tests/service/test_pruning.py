"""Poor trials are stopped early, are never the best, and still inform the search."""

import math

import pytest

from genepool.black_box.pruning import Trial, extend, judge
from tests.service.test_ask_and_tell import ask, tell
from tests.support.endpoint import reply
from tests.support.jobs import external_job, http_job, sphere


def curve(final, pace, until):
    points = []
    for step in range(1, until + 1):
        points = extend(points, step, final + (5 - final) * math.exp(-step / pace))
    return points


@pytest.mark.parametrize("sign", [1, -1])
def test_a_slow_starter_goes_on_where_slow_starters_have_ended_best(sign):
    def trial(final, until):
        points = [[step, sign * cost] for step, cost in curve(final, 12 - 6 * final, until)]
        return Trial(points, points[-1][1])

    finished = [trial(final / 5, 32) for final in range(2, 10)]
    slow, quick = trial(0, 8).curve, trial(1.5, 8).curve
    assert [step for step, _ in finished[0].curve] == [1, 2, 4, 8, 16, 32]
    assert sign * slow[-1][1] > max(sign * each.curve[3][1] for each in finished)
    assert judge(slow, finished, sign) is None
    assert judge(quick, finished, sign) is None  # it is ahead of the best at this point
    poor = [[step, score + 3 * sign] for step, score in quick]
    assert sign * judge(poor, finished, sign).outcome.fitness > 2


def test_told_steps_stop_the_worse_trials(api):
    job = api.submit(external_job({"evaluations": 6}, concurrency=6))
    ids = [each["id"] for each in ask(job, count=6)]
    for _ in range(2):
        steps = [{"id": id, "step": 2, "fitness": rank} for rank, id in enumerate(ids)]
        told = tell(job, *steps)
        assert (told["stop"], told["rejected"]) == (ids[3:], [])
    bad = tell(job, {"id": ids[0], "step": -1, "fitness": 0}, {"id": ids[5], "fitness": -9})
    assert [each["code"] for each in bad["rejected"]] == ["unreadable", "already_told"]
    assert tell(job, {"id": ids[2], "step": 3, "fitness": None})["stop"] == [ids[2]]
    tell(job, {"id": ids[0], "fitness": 50}, {"id": ids[1], "fitness": 60})
    assert (job.wait()["best_fitness"], job.last["failures"], job.last["evaluations"]) == (50, 1, 6)
    pruned = job.items("evaluations", "&status=pruned")
    assert [(row["fitness"], row["steps"]) for row in pruned] == [
        (None, [[2, at]]) for at in (3, 4, 5)
    ]
    for source in {"job": job.id}, job.items("evaluations"):
        heir = api.submit(external_job() | {"evaluated": source})
        assert heir.until(lambda status: status["best_fitness"])["best_fitness"] == 50
        assert len(heir.items("evaluations", "&status=pruned")) == 3
        heir.post("cancel")


def test_an_endpoint_reports_steps_in_its_202s_and_gets_a_delete(api, serve):
    trials, deleted = {}, []

    def handler(call):
        name = call.body["id"] if call.body else call.request.path.rpartition("/")[2]
        if call.request.method == "DELETE":
            deleted.append(name)
            return reply(500)
        final, steps = trials.setdefault(name, (call.body and sphere(call.x), iter([2, 4])))
        if (step := next(steps, None)) is None:
            return final
        body = f'{{"step": {step}, "fitness": {final + 1 / step}}}'
        return reply(202, body, Location=f"/trials/{name}")

    job = api.run(http_job(serve(handler), {"evaluations": 20}))
    pruned = [row["id"] for row in job.items("evaluations", "&status=pruned")]
    assert sorted(pruned) == sorted(deleted) and len(pruned) > 3
    assert job.last["best_fitness"] == min(final for final, _ in trials.values())
    assert (job.last["evaluations"], job.last["failures"]) == (20, 0)
