"""Models choose a black box's candidates for several objectives, through the real service."""

import numpy as np


def reply(x):
    return {"fitness": [x[0], 1e6 * (1 - x[0] + x[1])], "constraints": [0.2 - x[1]]}


def test_earlier_results_lead_a_batch_straight_to_a_constrained_front(api):
    earlier = np.random.default_rng(1).random((25, 2)).tolist()
    job = api.submit(
        {
            "seed": 1,
            "goal": ["minimize"] * 2,
            "encoding": {"type": "real", "length": 2, "low": 0, "high": 1},
            "fitness": {"type": "external", "concurrency": 4, "asynchronous": False},
            "evaluated": [{"x": x} | reply(x) for x in earlier],
            "stop": {"evaluations": 12},
        }
    )
    while (answer := job.post("ask", {"wait": 60, "count": 4}))["status"] in ("queued", "running"):
        results = [{"id": each["id"]} | reply(each["x"]) for each in answer["candidates"]]
        if results:
            job.post("tell", {"results": results})
    assert answer["status"] == "succeeded"
    assert sum(0.2 <= member["x"][1] < 0.21 for member in job.result()["front"]) >= 9
