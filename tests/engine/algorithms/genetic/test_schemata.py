import numpy as np
import pytest

from tests.support.offline import optimize
from tests.support.outcomes import assert_distribution, bits

WILD = {"type": "bit_flip", "rate": 0.3}


def job_with(schemata, initial=(), generations=0, **plan):
    return {
        "fitness": {"type": "onemax", "length": len(schemata[0]["pattern"])},
        "algorithm": {"type": "simple", "population_size": len(initial) or 20, "schemata": schemata}
        | plan,
        "initial": [bits(text) for text in initial],
        "stop": {"generations": generations},
    }


def test_the_history_has_each_schemas_count_and_mean_fitness():
    schemata = [{"pattern": "*0000"}, {"pattern": "11***"}]
    done = optimize(job_with(schemata, ["00000", "10000", "00001", "01000"]))
    assert done.run.history.columns[-4:-2] == ["schema_count:*0000", "schema_mean:*0000"]
    assert done.rows[0, -4:-1].tolist() == [2, 0.5, 0]
    assert np.isnan(done.column("schema_mean:11***")[0])


def test_tracking_does_not_change_the_search():
    job = job_with([{"pattern": "1" + "*" * 69}], generations=10)
    plain = optimize(job | {"algorithm": job["algorithm"] | {"schemata": []}})
    assert [row[:-2] for row in optimize(job).timeless_history()] == plain.timeless_history()


def test_a_block_is_injected_into_its_share():
    pattern = "*" * 50 + "10" * 10
    done = optimize(job_with([{"pattern": pattern, "inject": 0.35}]))
    assert done.column(f"schema_count:{pattern}").tolist() == [7]


@pytest.mark.parametrize(
    "plan",
    [
        {"mutation": [WILD, {"type": "inversion"}, {"type": "translocation"}]},
        {"type": "holland", "inversion": 1},
        {"type": "davis", "mutation": {"type": "best_swap", "probability": 0.2}},
        {"type": "steady_state", "local_search": {}},
    ],
)
def test_a_protected_block_outlasts_every_operator_though_it_is_unfit(plan):
    schema = {"pattern": "0**00******0", "inject": 1}
    column = f"schema_count:{schema['pattern']}"
    leading = {"fitness": {"type": "leading_ones", "length": 12}}
    protected = job_with([schema | {"protect": True}], generations=40, **plan) | leading
    exposed = job_with([schema], generations=40, **plan) | leading
    assert set(optimize(protected, reload=True).column(column)) == {20}
    assert optimize(exposed).column(column)[-1] < 20


def test_crossover_neither_breaks_nor_multiplies_protected_blocks():
    schemata = [{"pattern": "11*1*", "protect": True}, {"pattern": "*00*0", "protect": True}]
    plan = {"selection": {"type": "stochastic_universal"}, "crossover": {"type": "uniform"}}
    job = job_with(schemata, ["11010", "10000", "00010"] * 2, mutation=[], **plan)
    job |= {"fitness": {"type": "royal_road", "length": 5}}  # flat, so each is chosen once
    run = optimize(job).run
    for _ in range(100):
        children = run.task.decode(run.ask(None))
        assert sum(x[0] == x[1] == x[3] == 1 for x in children) >= 2
        assert sum(x[1] == x[2] == x[4] == 0 for x in children) >= 4
        assert np.sum(children, axis=0).tolist() == [4, 2, 0, 4, 0]


def test_a_protected_block_breaks_with_the_given_probability():
    schema = {"pattern": "11*", "protect": True, "break_probability": 0.25, "inject": 1}
    job = job_with([schema], mutation=WILD | {"rate": 1}, population_size=4000)
    run = optimize(job).run
    children = [tuple(x[:2]) for x in run.task.decode(run.ask(None))]
    assert_distribution(children, {(0, 0): 0.25, (1, 1): 0.75})
