import json

import numpy as np
import pytest

from genepool.engine.core.parts import FieldError
from genepool.spec.definition import Job
from genepool.spec.tasks import build_task
from tests.support.formulas import formula_job
from tests.support.offline import optimize, spec_of

GRID = {"type": "integer", "shape": [2, 3], "low": 0, "high": 9}
X = [[1, 0, 2], [4, 5, 1]]
DATA = {"cost": [[0.5, 1, 2], [3, 4, 0.1]], "per_row": [2, 3], "per_column": [7, 8, 9], "rate": 2}
BITS = {"type": "binary", "shape": [3, 3]}
ONE_EACH = ["sum(x, 0) == 1", "sum(x, 1) == 1"]


def task_of(formula, *constraints, encoding=GRID, data=DATA):
    job = formula_job("minimize", formula, encoding, *constraints, data=data)
    return build_task(Job.model_validate(job), {}.get)


@pytest.mark.parametrize(
    "formula",
    [
        "x[1, 0] + x[-1][-2] + rate",
        "x[1] * per_column",
        "x[:, 1] * per_row",
        "x[1:, ::-1] - x[:1, :]",
        "x * per_column + per_row[:, None] * cost",
        "x[0] * x[:, 2][:, None]",
        "sum(x, 0)",
        "sum(cost * x, 1)",
        "mean(x, -1) + std(x, 1) + prod(x, 1)",
        "max(x, axis=0) - min(x, axis=0) + any(x > 4, 0) + all(x > 0, axis=0)",
        "cumsum(x, 0) + cumsum(cost, 1) + cumsum(x, 1)",
        "transpose(x) * per_row",
        "x[[1, 0, 1], [2, 0, 0]]",
        "x[:, [2, 0]] * [[1, 2], [3, 4]]",
        "cost[[0, 1, 1], x[0]] + per_column[x[1, 2]]",
        "len(x) + len(x[0])",
        "(cost * x <= 0.1) * 1",
    ],
)
def test_matrices_behave_as_in_numpy(formula):
    names = {name: np.array(each) for name, each in (DATA | {"x": X}).items()}
    expected = np.asarray(eval(formula, dict(vars(np)), names), float)
    weights = np.arange(1, expected.size + 1).reshape(expected.shape)
    text = f"sum(({formula}) * {weights.tolist()})" if expected.ndim else formula
    task = task_of(text)
    rows = np.vstack([task.encode([[0] * 3] * 2), task.encode(X)])
    assert task.instance.evaluate(rows)[1] == pytest.approx((expected * weights).sum())


def test_max_of_a_matrix_and_a_number_goes_entry_by_entry():
    task = task_of("sum(max(x - 3, 0))")
    assert task.instance.evaluate(task.encode(X)).item() == 3


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("sum(x * per_row)", r"matrix of 2 by 3 and a list of 2.*\[:, None\]"),
        ("x[2, 0]", "from 0 to 1"),
        ("x[0, 0, 0]", "too many indices"),
        ("sum(sum(x, 2))", "axis must be"),
        ("x", "matrix of 2 by 3"),
        ("x[x[0, 0], 0]", "fixed"),
        ("sum(costs)", "mean 'cost'"),
        ("sum(x[[0, 1], [0, 1, 2]])", "do not match"),
        ("sum(range(1e6)[:, None] * range(1e6))", "at most"),
        ("sum(x" + "[:]" * 50 + ")", "nested"),
    ],
)
def test_errors_say_what_to_change(formula, message):
    with pytest.raises(FieldError, match=message):
        task_of(formula)


@pytest.mark.parametrize(
    ("change", "loc"),
    [
        ({"data": {"x": [1]}}, ("data", "x")),
        ({"data": {"a": [[1, 2], [3]]}}, ("data", "a", 1)),
        ({"data": {"a": {"dataset": "none"}}}, ("data", "a", "dataset")),
        ({"initial": [[1, 2, 3, 4, 5, 6]]}, ("initial", 0)),
        ({"initial": [[[0, 0, 0], [0, 10, 0]]]}, ("initial", 0, 1, 1)),
        ({"encoding": GRID | {"length": 5}}, ("encoding", "length")),
        ({"encoding": GRID | {"high": [1, 2]}}, ("encoding", "high", 0)),
        ({"fitness": {"type": "onemax", "length": 9}, "encoding": BITS}, ("encoding", "shape")),
    ],
)
def test_bad_shapes_and_data_are_refused_at_their_field(change, loc):
    with pytest.raises(FieldError) as refusal:
        spec_of(formula_job("minimize", "sum(x)", GRID) | change)
    assert refusal.value.loc == loc


@pytest.mark.parametrize(
    ("high", "total"), [([1, 2, 3], 12), ([[1, 2, 3], [4, 5, 6]], 21), ([1, 2, 3, 4, 5, 6], 21)]
)
def test_bounds_can_be_given_by_column_or_by_entry(high, total):
    job = formula_job("maximize", "sum(x)", GRID | {"high": high}, stop={"evaluations": 2000})
    assert optimize(job).best["fitness"] == total


def test_a_black_box_gets_rows_that_meet_the_constraints():
    given = [[0.5, 0.5, 0], [0, 0, 2]]
    job = {
        "goal": "minimize",
        "encoding": GRID | {"type": "real"},
        "fitness": {"type": "external"},
        "data": {"supply": [1, 2]},
        "constraints": ["sum(x, 1) == supply"],
        "initial": [given],
        "evaluated": [{"x": [[1, 0, 0], [2, 0, 0]], "fitness": 3}],
        "stop": {"evaluations": 12},
    }
    calls = optimize(job, lambda x: x[0][0] + x[1][0]).calls
    assert calls[0] == given and np.sum(calls, axis=2) == pytest.approx(np.array([[1, 2]] * 12))


def test_an_assignment_from_an_uploaded_table(api):
    table = api.upload(b"Worker,Cut,Weld,Paint\nAda,4,1,3\nBo,2,0,5\nCy,3,2,2\n", "table")
    data = {"cost": {"dataset": table}, "weld": {"dataset": table, "columns": "Weld"}}
    formula = "sum(cost * x) + sum(weld * x[:, 1])"
    job = api.run(formula_job("minimize", formula, BITS, *ONE_EACH, data=data, seed=1))
    best = job.result()["best"]
    assert (best["fitness"], best["feasible"], np.shape(best["x"])) == (6, True, (3, 3))
    assert "'Worker'" in job.last["warnings"][0]
    assert np.shape(job.items("population")[0]["x"]) == (3, 3)
    csv = api.request("GET", f"{job.path}/population?format=csv")
    assert csv.status == 200 and "[[" in csv.data.decode()
    spec = api.get(f"{job.path}/spec")
    assert json.dumps(api.run(spec).result()["best"]) == json.dumps(best)
