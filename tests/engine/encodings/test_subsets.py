import itertools
import math
from collections import Counter

import numpy as np
import pytest

from genepool.engine.core.encoding import COUNTLESS
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.subset import Subset
from genepool.engine.jit.loci import pack_bits
from genepool.engine.jit.rng import new_rng
from genepool.engine.operators.crossover.common_items import CommonItems
from genepool.engine.operators.mutation.exchange import Exchange

CODES = pytest.mark.parametrize("code", ["mask", "indices"])


def subset(**settings):
    return Subset.model_validate(settings).resolve()


def sets(encoding, genes):
    return [set(x) for x in encoding.decode(genes)]


def test_the_textbook_codes():
    mask, indices = subset(items=8), subset(items=8, size=4, code="indices")
    bits = pack_bits(np.array([[0, 1, 0, 1, 0, 1, 1, 0]]))
    assert mask.decode(bits) == [[1, 3, 5, 6]]
    assert indices.decode(np.array([[0b001, 0b011, 0b101, 0b111]], np.uint16)) == [[1, 3, 5, 7]]
    assert (indices.values(indices.encode([6, 1, 5, 3])) == mask.values(bits)).all()


@CODES
def test_labels_come_out_in_item_order(code):
    encoding = subset(items=["c", "a", "b"], size=2, code=code)
    assert encoding.decode(encoding.encode(["b", "c"])) == [["c", "b"]]


@pytest.mark.parametrize("x", [[0, 0], [0], [0, 1, 2], [0, 9], "01"])
def test_a_wrong_candidate_is_refused(x):
    with pytest.raises(FieldError):
        subset(items=4, size=2).encode(x)


@pytest.mark.parametrize(
    "settings",
    [
        {"size": 5},
        {"size": {"min": 3, "max": 2}},
        {"size": {"min": 5}},
        {"code": "indices"},
        {"code": "indices", "size": 0},
    ],
)
def test_an_impossible_size_is_refused(settings):
    with pytest.raises(FieldError) as refusal:
        subset(items=4, **settings)
    assert refusal.value.loc == ("size",)


@pytest.mark.parametrize(
    ("items", "size", "count"),
    [
        (5, None, 32),
        (5, 0, 1),
        (5, {"min": 2, "max": 3}, 20),
        (60, 30, math.comb(60, 30)),
        (60_000, {"min": 59_999}, 60_001),
        (60_000, 30_000, COUNTLESS),
        (60_000, None, COUNTLESS),
    ],
)
def test_candidates_are_counted_exactly(items, size, count):
    assert subset(items=items, size=size).count_candidates() == count


@CODES
@pytest.mark.parametrize(("items", "size"), [(5, 2), (70, 1), (70, 69)])
def test_sampling_is_uniform(code, items, size):
    encoding = subset(items=items, size=size, code=code)
    counts = Counter(map(tuple, encoding.decode(encoding.sample(14_000, new_rng(1)))))
    assert set(counts) == set(itertools.combinations(range(items), size))
    assert list(counts.values()) == pytest.approx([14_000 / len(counts)] * len(counts), rel=0.3)


def test_repair_moves_a_mask_to_the_nearest_size():
    encoding = subset(items=130, size={"min": 3, "max": 5})
    genes = pack_bits(np.arange(130) < np.array([[0], [1], [4], [130]]))
    encoding.repair(genes, new_rng(1))
    empty, one, valid, full = sets(encoding, genes)
    assert (len(empty), len(one), len(full)) == (3, 3, 5)
    assert 0 in one and valid == {0, 1, 2, 3}


def test_repair_replaces_repeated_and_excessive_indices():
    encoding = subset(items=5, size=4, code="indices")
    genes = np.array([[3, 3, 900, 0], [0, 1, 2, 4]], np.uint16)
    encoding.repair(genes, new_rng(1))
    assert len({0, 3, *genes[0]}) == 4 and genes.max() < 5
    assert genes[1].tolist() == [0, 1, 2, 4]


@CODES
def test_common_items_keeps_what_is_shared_and_deals_the_rest_evenly(code):
    encoding = subset(items=200, size=4, code=code)
    parents = np.concatenate([encoding.encode([1, 2, 70, 199]), encoding.encode([1, 3, 64, 150])])
    genes = np.tile(parents, (4000, 1))
    CommonItems().bind(encoding.genome)(genes, new_rng(1))
    children = sets(encoding, genes)
    for first, second in zip(children[::2], children[1::2], strict=True):
        assert first & second == {1} and len(first) == len(second) == 4
    counts = Counter(map(frozenset, children[::2]))
    assert list(counts.values()) == pytest.approx([200] * 20, rel=0.25)


@CODES
def test_exchange_replaces_one_item_uniformly(code):
    encoding = subset(items=6, size=2, code=code)
    genes = np.tile(encoding.encode([1, 4]), (4000, 1))
    Exchange().resolve(encoding.genome).apply(genes, encoding.genome, new_rng(1))
    counts = Counter(map(frozenset, sets(encoding, genes)))
    assert all(len(child) == 2 and len(child & {1, 4}) == 1 for child in counts)
    assert list(counts.values()) == pytest.approx([500] * 8, rel=0.2)


@pytest.mark.parametrize(
    ("size", "x", "sizes"),
    [
        ({"min": 1, "max": 3}, [0, 1], {1, 2, 3}),
        ({"min": 1, "max": 3}, [0], {1, 2}),
        (None, [], {0, 1}),
        (None, [0, 1, 2, 3], {3, 4}),
        (0, [], {0}),
        (4, [0, 1, 2, 3], {4}),
    ],
)
def test_exchange_resizes_within_the_range(size, x, sizes):
    encoding = subset(items=4, size=size)
    genes = np.tile(encoding.encode(x), (200, 1))
    Exchange().resolve(encoding.genome).apply(genes, encoding.genome, new_rng(1))
    assert set(map(len, encoding.decode(genes))) == sizes


def test_a_nearby_exchange_favours_the_next_items():
    encoding = subset(items=100, size=1)
    genes = np.tile(encoding.encode([50]), (2000, 1))
    Exchange(nearby=1).resolve(encoding.genome).apply(genes, encoding.genome, new_rng(1))
    counts = Counter(item for [item] in encoding.decode(genes))
    assert set(counts) == set(range(41, 60)) - {50}
    assert [counts[49], counts[51]] == pytest.approx([1000 * math.log10(2)] * 2, rel=0.15)
