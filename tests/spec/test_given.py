from genepool.spec.definition import Job
from genepool.spec.resolution import resolve

MIXTURE = {
    "goal": "minimize",
    "encoding": {"type": "real", "length": 4, "low": 0, "high": 100},
    "fitness": {"type": "external"},
    "constraints": ["x[0] <= 50", "sum(x) == 100"],
}
SHORT, WHOLE = [33.3, 33.3, 23.3, 10.0], [33.3, 33.3, 23.4, 10.0]


def warnings_of(job):
    return resolve(Job.model_validate(job), {}.get).warnings


def results(*rows):
    return [{"x": x, "fitness": 1} for x in rows]


def test_the_status_says_which_row_breaks_which_constraint(api):
    job = api.submit(MIXTURE | {"evaluated": results(WHOLE, SHORT), "initial": [[60, 40, 0, 0]]})
    initial, evaluated = job.status()["warnings"]
    api.post(f"{job.path}/cancel")
    assert initial.startswith("initial[0] breaks the constraint 'x[0] <= 50'")
    assert evaluated.startswith("evaluated[1] breaks the constraint 'sum(x) == 100'")


def test_thousands_of_rows_and_many_constraints_take_a_few_lines():
    limits = [f"x[0] <= {limit}" for limit in range(30)]
    warnings = warnings_of(MIXTURE | {"evaluated": results(SHORT) * 3000, "constraints": limits})
    assert "evaluated[4] and 2,995 more break" in warnings[0]
    assert "25 in all" in warnings[-1] and len("".join(warnings)) < 1500


def test_rows_that_fit_give_no_warning():
    assert warnings_of(MIXTURE | {"evaluated": results(WHOLE, WHOLE), "initial": [WHOLE]}) == []


def test_a_problems_own_constraint_is_checked_too():
    fitness = {"type": "knapsack", "values": [1, 1], "weights": [2, 2], "capacity": 3}
    (warning,) = warnings_of({"fitness": fitness, "initial": [[0], [0, 1]]})
    assert warning.startswith("initial[1] breaks the problem's own constraint")


def test_two_results_for_one_candidate_are_pointed_out():
    (warning,) = warnings_of(MIXTURE | {"evaluated": [*results(WHOLE), {"x": WHOLE, "fitness": 2}]})
    assert "evaluated[1] differs" in warning
