import csv
import io

from tests.problems.fleet.test_input import VRPLIB
from tests.support.fleets import FEATURES, check_plan, fleet


def test_islands_find_a_plan_that_is_reported_and_tabulated(api):
    problem = fleet(20, 3, FEATURES)
    job = api.run(
        {
            "fitness": problem,
            "algorithm": {"type": "sisr", "moves": 100_000},
            "stop": {"generations": 10},
            "runs": 2,
            "migration": {"interval": 3},
        }
    )
    result = job.result()
    check_plan(problem, result["best"], result["report"])
    answer = api.request("GET", f"/v1/jobs/{job.id}/result?format=csv")
    rows = list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))
    assert sorted(row["stop"] for row in rows if row["stop"]) == sorted(f"s{n}" for n in range(20))
    assert {"vehicle", "arrival", "wait", "load.kg"} <= set(rows[0])


def test_a_vrplib_file_is_stored_and_solved(api):
    fitness = {"type": "vehicle_routing", "dataset": api.upload(VRPLIB.encode(), "vrplib")}
    job = api.run({"fitness": fitness, "initial": [[[2], [9]]], "stop": {"generations": 3}})
    assert job.result()["best"]["x"] == [[2], [1]]
    assert all(word in " ".join(job.last["warnings"]) for word in ("thousandth", "stop 9"))
