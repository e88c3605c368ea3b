from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from genepool.engine.core.parts import FieldError
from genepool.engine.jit.loci import pack_bits
from genepool.engine.jit.rng import new_rng
from tests.support.catalogue import assert_valid, encoding_of
from tests.support.offline import optimize
from tests.support.outcomes import bits

CODES = [{"code": c, "sign": s} for c, s in product(("binary", "gray"), ("offset", "bit"))]


def text_of(encoding, x):
    return "".join(map(str, encoding.genome.as_lists(encoding.encode(x))[0]))


def every_candidate(encoding):
    return encoding.decode(pack_bits(np.array([*product((0, 1), repeat=encoding.genome.length)])))


def test_numbers_are_scaled_written_and_joined():
    box = {"type": "real", "low": [0, -1.5], "high": [3.1, 1.5], "decimals": 1, "code": "binary"}
    assert text_of(encoding_of(box), [1.3, -0.3]) == "01101" + "01100"
    assert text_of(encoding_of(box | {"sign": "bit"}), [1.3, -0.3]) == "01101" + "10011"
    assert text_of(encoding_of(box | {"code": "gray"}), [1.3, -0.3]) == "01011" + "01010"


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize(("low", "high"), [(0, 1363), (-5, 300), (-300, -290), (7, 7), (-8, 8)])
def test_every_value_is_reachable_and_none_is_out_of_range(code, low, high):
    encoding = encoding_of({"type": "integer", "length": 1, "low": low, "high": high} | code)
    values = Counter(x for [x] in every_candidate(encoding))
    assert sorted(values) == list(range(low, high + 1))
    assert encoding.count_candidates() == len(values)
    assert_valid(encoding, [[low], [high], [(low + high) // 2]])


@pytest.mark.parametrize("code", CODES)
def test_reals_have_exactly_their_decimals(code):
    box = {"type": "real", "length": 1, "low": -0.075, "high": 0.29, "decimals": 2}
    values = {x for [x] in every_candidate(encoding_of(box | code))}
    assert sorted(values) == [float(f"{level}e-2") for level in range(-7, 30)]


def test_neighbours_in_gray_code_differ_in_one_bit():
    encoding = encoding_of({"type": "integer", "length": 1, "low": -20, "high": 99, "code": "gray"})
    words = [int(text_of(encoding, [value]), 2) for value in range(-20, 100)]
    assert {(first ^ second).bit_count() for first, second in pairwise(words)} == {1}


@pytest.mark.parametrize("code", CODES)
def test_wide_fields_and_extreme_ranges_survive_a_round_trip(code):
    low, high = [-1e300, 1e-30, 0.123456789, 1e9, -3], [1e300, 2e-30, 0.123456789, 1e9 + 1e-3, 4]
    whole = {"type": "integer", "length": 9, "low": -(2**52), "high": 2**52}
    for settings in {"type": "real", "low": low, "high": high}, whole:
        encoding = encoding_of(settings | code)
        assert encoding.resolve().model_dump() == encoding.model_dump()
        assert_valid(encoding, encoding.decode(encoding.sample(50, new_rng(1))))


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"decimals": 2}, "decimals"),
        ({"sign": "bit"}, "sign"),
        ({"code": "gray", "decimals": 20}, "decimals"),
        ({"code": "gray", "decimals": 0}, "decimals"),
        ({"code": "gray", "decimals": [1, 2, 3]}, "decimals"),
        ({"code": "gray", "length": 1_000_000}, "code"),
        ({"code": "gray", "decimals": 1, "type": "integer", "low": 0, "high": 5}, "decimals"),
    ],
)
def test_a_code_that_cannot_work_is_refused(settings, field):
    with pytest.raises(FieldError) as refusal:
        encoding_of({"type": "real", "length": 2, "low": 0.2, "high": 0.8} | settings)
    assert refusal.value.loc == (field,)


def test_a_candidate_between_two_steps_is_refused_not_rounded():
    box = {"type": "real", "length": 2, "low": 0, "high": 1, "code": "gray", "decimals": 1}
    with pytest.raises(FieldError, match="decimals") as refusal:
        encoding_of(box).encode([0.5, 0.25])
    assert refusal.value.loc == (1,)


def test_a_built_in_function_sees_the_numbers():
    box = {"type": "real", "length": 3, "low": -2, "high": 5, "code": "gray", "decimals": 2}
    job = {"fitness": {"type": "sphere"}, "encoding": box, "algorithm": {"type": "generational"}}
    assert optimize(job | {"stop": {"evaluations": 20_000, "target": 0}}).best["x"] == [0, 0, 0]


def test_the_worked_examples_of_subsets():
    mask = encoding_of({"type": "subset", "items": list(range(1, 9))})
    assert mask.decode(pack_bits(np.array([bits("01010110")]))) == [[2, 4, 6, 7]]
    fields = encoding_of({"type": "subset", "items": 8, "size": 4, "code": "indices"})
    assert fields.decode(np.array([[0b001, 0b011, 0b101, 0b111]], np.uint16)) == [[1, 3, 5, 7]]


def test_a_sequence_counts_its_candidates_and_keeps_its_labels():
    words = {"type": "sequence", "items": ["a", "b"], "min_length": 0, "max_length": 3}
    job = {"goal": "maximize", "encoding": words, "fitness": {"type": "external"}}
    done = optimize(job | {"algorithm": {"type": "steady_state"}}, lambda x: x.count("b"))
    assert len(done.calls) == done.run.task.encoding.count_candidates() == 1 + 2 + 4 + 8
    assert done.best["x"] == ["b", "b", "b"]
    with pytest.raises(FieldError, match="0 to 3 items"):
        encoding_of(words).encode(["a"] * 4)
