import csv
import io

import openpyxl
import pytest

from genepool.client import ApiError, Client

VARIABLES = {
    "heat": {"type": "real", "low": 20, "high": 90},
    "solvent": {"type": "categorical", "choices": ["-water", "éther", "007"]},
    "stirred": {"type": "boolean"},
}
JOB = {
    "goal": "maximize",
    "seed": 1,
    "encoding": {"type": "mixed", "variables": VARIABLES},
    "algorithm": {"type": "steady_state"},
}
NEW = {"x.heat": "50", "x.solvent": "7", "x.stirred": "TRUE", "fitness": "3"}


@pytest.fixture
def start():
    jobs = []

    def with_sheet(api, count=3, noisy=False, **fields):
        fitness = {"type": "external", "noisy": noisy}
        jobs.append(job := Client(api.url).submit(JOB | {"fitness": fitness} | fields))
        while len(rows := read(job.sheet())) < count:
            job.sheet(count - len(rows))
        return job, rows

    yield with_sheet
    for job in jobs:
        job.cancel()


def read(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def as_csv(rows, **options):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **options)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def as_xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list(rows[0]))
    for row in rows:
        cells = (row.get(name) or None for name in rows[0])
        book.active.append([float(c) if c and c.replace(".", "").isdigit() else c for c in cells])
    book.save(file)
    return file.getvalue()


def stored(job):
    return {row.id: row for row in job.evaluations()}


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
def test_a_filled_in_sheet_is_stored_once(api, start, save):
    job, [plain, changed, spilt, blank] = start(api, 4)
    heat = float(plain["x.heat"])
    plain |= {"fitness": "785", "x.heat": f"{heat:.10g}", "note": "cloudy"}
    changed |= {"fitness": "60", "x.heat": "41.5", "x.solvent": "éther"}
    content = save([plain, changed, spilt | {"error": "spilt"}, blank, NEW])
    assert job.upload(content).ids == [plain["id"], changed["id"], spilt["id"], "given-0"]
    rows = stored(job)
    first, second = rows[plain["id"]], rows[changed["id"]]
    assert (first.x["heat"], first.proposed, first.info) == (heat, None, {"note": "cloudy"})
    assert second.x["heat"] == 41.5 != second.proposed["heat"]
    assert rows[spilt["id"]].error == "spilt"
    assert rows["given-0"].x == {"heat": 50, "solvent": "007", "stirred": True}
    assert read(job.sheet()) == [blank]
    assert job.upload(content).best_fitness == 785 and stored(job) == rows

    assert job.upload(save([plain | {"fitness": "78.5"}])).best_fitness == 78.5
    again = job.upload(content)
    assert again.best_fitness == 78.5 and "correction stays" in " ".join(again.warnings)
    assert [each.fitness for each in stored(job)[plain["id"]].replaced] == [785]


def test_an_ambiguous_sheet_is_refused_whole(embedded, start):
    job, [good, other, _] = start(embedded.api)
    job.upload(as_csv([NEW]))
    before = stored(job)
    for changes, column in [
        ({"fitness": "7 8"}, "fitness"),
        ({"fitness": "1,234"}, "fitness"),
        ({"error": "0.2"}, "error"),
        ({"id": good["id"]}, "id"),
        ({"id": "Jan-02"}, "id"),
        ({"job": "#another"}, "job"),
        ({"x.solvent": "oil"}, "x.solvent"),
        ({"x.heat": ""}, "x.heat"),
        (NEW | {"id": "", "fitness": "4"}, "id"),
    ]:
        with pytest.raises(ApiError) as refusal:
            job.upload(as_csv([good | {"fitness": "1"}, other | {"fitness": "2"} | changes]))
        detail = refusal.value.detail
        assert refusal.value.status == 422 and "row 3" in detail.lower() and column in detail, (
            detail
        )
    for columns in ({"id": good["id"], "x.heat": 30}, good | {"constraint": 1}):
        with pytest.raises(ApiError, match=r"x\.solvent|constraint"):
            job.upload(as_csv([columns | {"fitness": 1}]))
    with pytest.raises(ApiError, match="no column 'id'"):
        job.upload(as_csv([good | {"fitness": 1}]).replace(b"id", b"no", 1))
    assert stored(job) == before


def test_replicates_under_noise_are_each_stored_once(embedded, start):
    job, _ = start(embedded.api, 1, noisy=True)
    twice = as_csv([NEW, NEW], delimiter=";")
    assert job.upload(twice).ids == job.upload(twice).ids == ["given-0", "given-1"]
    assert job.upload(as_csv([NEW] * 3)).ids[-1] == "given-2"


@pytest.mark.parametrize(
    "encoding",
    [
        {"type": "integer", "shape": [2, 2], "low": -9, "high": 9},
        {"type": "permutation", "items": ["a", "=b", "c", 4]},
        {"type": "subset", "items": 9},
    ],
    ids=lambda encoding: encoding["type"],
)
def test_any_encoding_comes_back_as_it_went_out(embedded, start, encoding):
    options = {"goal": ["minimize"] * 2, "algorithm": {"type": "nsga2"}, "runs": 2}
    job, rows = start(embedded.api, 2, encoding=encoding, **options)
    job.upload(
        as_csv([row | {"fitness.0": 1, "fitness.1": 2, "constraints.0": -1} for row in rows])
    )
    found = [(row.fitness, row.constraints, row.proposed) for row in job.evaluations()]
    assert found[:2] == [([1, 2], [-1], None)] * 2
    assert b"fitness.1,constraints.0,error" in job.sheet()
