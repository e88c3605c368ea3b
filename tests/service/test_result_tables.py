import csv
import io
import uuid
from urllib.parse import quote

import pytest

QUICK = {"stop": {"evaluations": 300}, "seed": 1}


def download(job, part="result"):
    answer = job.api.request("GET", f"{job.path}/{part}?format=csv")
    assert answer.data.startswith(b"\xef\xbb\xbf"), answer.data
    return list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))


def column(rows, name, kind=float):
    return [kind(row[name]) for row in rows]


def test_a_route_lists_its_stops_as_text(embedded):
    places = "name,x,y\nZürich,0,0\n=1+1,3,0\nc,3,4\n".encode()
    fitness = {"type": "tsp", "dataset": embedded.api.upload(places, "table")}
    rows = download(embedded.api.run({"fitness": fitness, "stop": {"generations": 1}}))
    assert {row["stop"] for row in rows} == {"Zürich", "'=1+1", "c"}
    assert rows[0]["stop"] == rows[-1]["stop"]
    assert sum(column(rows, "distance")) == column(rows, "total")[-1] == 12


def test_a_knapsack_lists_what_is_packed(embedded):
    fitness = {"type": "knapsack", "values": [5, 4, 3], "weights": [0.4, 0.3, 0.2], "capacity": 0.5}
    job = {"fitness": fitness, "encoding": {"type": "subset", "items": ["a", "b", "c"]}}
    assert download(embedded.api.run(job | QUICK)) == [
        {"item": "b", "value": "4.0", "weight": "0.3"},
        {"item": "c", "value": "3.0", "weight": "0.2"},
    ]


def test_a_timetable_is_the_reports(embedded):
    job = embedded.api.run({"fitness": {"type": "flow_shop", "times": [[1, 2], [3, 1]]}} | QUICK)
    timetable = job.result()["report"]["timetable"]
    assert download(job) == [{name: str(row[name]) for name in row} for row in timetable]


def test_a_fit_lists_its_parameters(embedded):
    table = embedded.api.upload(b"t,y\n0,1\n1,3\n2,5\n3,7\n", "table")
    bounds = {"low": -9, "high": 9}
    fitness = {"type": "curve_fit", "dataset": table, "response": "y", "model": "a * t + b"}
    fitness["parameters"] = {"a": bounds, "b": bounds}
    rows = download(embedded.api.run({"fitness": fitness} | QUICK))
    assert column(rows, "parameter", str) == ["a", "b"]
    assert column(rows, "value") == pytest.approx([2, 1])


def test_a_front_and_evaluations_have_a_column_for_each_variable(api):
    encoding = {"type": "real", "length": 2, "low": 0, "high": 1}
    fitness = {"type": "external", "concurrency": 3}
    job = api.submit({"fitness": fitness, "encoding": encoding, "goal": ["minimize"] * 2})
    assert download(job) == []
    asked = job.post("ask", {"count": 3, "wait": 60})["candidates"]
    scores = [{"id": each["id"], "fitness": [each["x"][0], -each["x"][0]]} for each in asked]
    job.post("tell", {"results": [score | {"constraints": [-1]} for score in scores]})
    for rows in (download(job), download(job, "evaluations")):
        assert sorted(column(rows, "x.1")) == sorted(each["x"][1] for each in asked)
        assert column(rows, "fitness.0") == column(rows, "x.0")
        assert column(rows, "constraints.0") == [-1] * len(asked)
    assert list(rows[0])[:5] == ["id", "run", "x", "fitness", "constraints"]
    job.post("cancel")


def test_jobs_are_found_by_part_of_a_name_tag_or_id(api):
    word = uuid.uuid4().hex
    waiting = {"fitness": {"type": "external"}, "encoding": {"type": "binary", "length": 3}}
    named, tagged = (
        api.submit(waiting | {"goal": "minimize"} | fields)
        for fields in ({"name": f"Étude [5%] {word}"}, {"tags": [f"t-{word.upper()}"]})
    )

    def found(text):
        return [job["id"] for job in api.get(f"/v1/jobs?q={quote(text)}")["items"]]

    assert found(word[2:]) == [tagged.id, named.id]
    assert found(f"éTUDE [5%] {word}") == found(named.id[3:].upper()) == [named.id]
    assert found(f"%{word}") == found(f".{word}") == found(f"_{word}") == found("\\(") == []
    for job in (named, tagged):
        job.post("cancel")
