import itertools
import json

import numpy as np
import pytest

from genepool.engine.core.encoding import COUNTLESS
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.jit.rng import new_rng
from tests.support.offline import optimize

SPACE = {
    "degree": {"type": "integer", "low": 2, "high": 5, "when": {"kernel": ["poly"]}},
    "kernel": {"type": "categorical", "choices": ["rbf", "poly", 1, True, None]},
    "rate": {"type": "real", "low": 1e-7, "high": 0.3, "log": True},
    "share": {"type": "real", "low": -0.7, "high": 0.75, "step": 0.1},
    "width": {"type": "integer", "low": 8, "high": 1024, "step": 8, "log": True},
    "bias": {"type": "boolean", "when": {"degree": [3, 4]}},
    "inputs": {"type": "subset", "items": list("abcde"), "size": {"min": 1, "max": 3}},
    "order": {"type": "permutation", "items": [17, 34, 50]},
}


def mixed(variables):
    return Mixed(variables=variables).resolve()


def sample(encoding, count):
    return encoding.decode(encoding.sample(count, new_rng(1)))


def test_candidates_are_valid_and_come_back_unchanged():
    encoding = mixed(SPACE)
    for x in sample(mixed(SPACE), 200):
        assert ("degree" in x) == (x["kernel"] == "poly")
        assert ("bias" in x) == (x.get("degree") in (3, 4))
        assert 1e-7 <= x["rate"] <= 0.3 and x["width"] % 8 == 0
        assert x["share"] == round(x["share"], 1)
        assert 1 <= len(x["inputs"]) <= 3 and sorted(x["order"]) == [17, 34, 50]
        assert json.dumps(encoding.decode(encoding.encode(x))[0]) == json.dumps(x)


def test_bounds_are_reached_exactly():
    encoding = mixed(SPACE)
    low, high = encoding.decode(np.array([encoding.genome.low, encoding.genome.high]))
    assert [low["rate"], low["share"], low["width"]] == [1e-7, -0.7, 8]
    assert [high["rate"], high["share"], high["width"]] == [0.3, 0.7, 1024]


def test_neighbouring_floats_on_a_log_scale_stay_apart():
    encoding = mixed({"rate": SPACE["rate"]})
    rates = [1e-7, 0.3, *(edge * (1 + k * 2.3e-16) for edge in (1e-7, 1e-5) for k in range(20))]
    genes = np.concatenate([encoding.encode({"rate": rate}) for rate in rates])
    assert [x["rate"] for x in encoding.decode(genes)] == rates
    assert (encoding.genome.low <= genes).all() and (genes <= encoding.genome.high).all()


def test_a_log_scale_gives_each_decade_its_share():
    rates = [x["rate"] for x in sample(mixed({"rate": SPACE["rate"] | {"high": 0.1}}), 2000)]
    assert np.histogram(np.log10(rates), np.arange(-7, 0))[0].min() > 270


@pytest.mark.parametrize(
    "names", [("degree", "kernel", "bias"), ("inputs", "order"), ("share",), ("width",)]
)
def test_the_count_is_that_of_the_candidates_seen(names):
    encoding = mixed({name: SPACE[name] for name in names})
    assert encoding.count_candidates() == len(set(map(json.dumps, sample(encoding, 8000))))


def test_the_count_covers_shared_and_repeated_conditions():
    switch = {"type": "boolean"}
    variables = {"a": switch, "b": switch, "c": switch | {"when": {"a": [True], "b": [False]}}}
    variables["d"] = switch | {"when": {"a": [True, False], "c": [True]}}
    rows = np.array(list(itertools.product([0.0, 1.0], repeat=4)))
    encoding = mixed(variables)
    assert encoding.count_candidates() == len(set(map(json.dumps, encoding.decode(rows))))
    pairs = {f"on{k}": switch for k in range(30)}
    pairs |= {f"x{k}": switch | {"when": {f"on{k}": [True]}} for k in range(30)}
    assert mixed(pairs).count_candidates() == 3**30
    assert mixed(SPACE).count_candidates() == COUNTLESS


def test_values_and_active_loci_agree_with_candidates():
    encoding = mixed(SPACE)
    genes = encoding.sample(50, new_rng(2))
    values, active = encoding.values(genes), encoding.active_loci(genes)
    for name in "degree", "share", "rate", "bias":
        locus, candidates = encoding.spans[name].start, encoding.decode(genes)
        assert values[active[:, locus], locus].tolist() == [
            x[name] for x in candidates if name in x
        ]


@pytest.mark.parametrize(
    ("change", "field", "message"),
    [
        ({"kernel": SPACE["kernel"] | {"when": {"bias": [True]}}}, "when", "cycle"),
        ({"bias": {"type": "boolean", "when": {"kernal": ["rbf"]}}}, "kernal", "no variable"),
        ({"bias": {"type": "boolean", "when": {"kernel": ["rfb"]}}}, "kernel", "choices"),
        ({"bias": {"type": "boolean", "when": {"rate": [0.1]}}}, "rate", "cannot depend"),
        ({"rate": SPACE["rate"] | {"low": 0}}, "low", "above zero"),
        ({"rate": SPACE["rate"] | {"low": 1}}, "low", "above high"),
        ({"rate": SPACE["rate"] | {"step": 1e-300}}, "step", "steps"),
        ({"kernel": {"type": "categorical", "choices": ["poly", "poly"]}}, "choices", "once"),
        ({"inputs": SPACE["inputs"] | {"size": 6}}, "size", "No subset"),
    ],
)
def test_a_bad_space_is_refused(change, field, message):
    with pytest.raises(FieldError, match=message) as refusal:
        mixed(SPACE | change)
    assert refusal.value.loc[-1] == field


@pytest.mark.parametrize(
    "change",
    [{"rate": 0.4}, {"share": 0.15}, {"kernel": []}, {"degree": 3}, {"inputs": []}, {"other": 1}],
)
def test_a_bad_candidate_is_refused_by_name(change):
    x = {"kernel": 1, "rate": 0.1, "share": 0, "width": 8, "inputs": ["a"], "order": [17, 34, 50]}
    with pytest.raises(FieldError) as refusal:
        mixed(SPACE).encode(x | change)
    assert refusal.value.loc == tuple(change)


def test_a_small_space_is_exhausted_without_repeating_known_results():
    variables = {name: SPACE[name] for name in ("degree", "kernel", "bias")}
    job = {
        "goal": "minimize",
        "encoding": {"type": "mixed", "variables": variables},
        "fitness": {"type": "external"},
        "evaluated": [{"x": {"kernel": "rbf"}, "fitness": 1}],
    }
    done = optimize(job, len)
    assert done.run.stop_reason() == "exhausted"
    assert len(done.calls) == 9 and {"kernel": "rbf"} not in done.calls
