import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genepool.data.dataset import UnreadableFileError
from genepool.data.readers.tsplib import read_tsplib
from tests.support.sequencing import best_known, instance_of
from tests.support.shared_data import DATA, needs_data

MATRIX = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def points_file(weight_type, second):
    origin = " 0" * len(second.split())
    header = f"NAME: pair\nTYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: {weight_type}\n"
    return f"{header}NODE_COORD_SECTION\n1{origin}\n2 {second}\nEOF\n".encode()


def matrix_file(layout, weights):
    header = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    return f"{header}EDGE_WEIGHT_SECTION\n{weights}\n".encode()


PAIR = points_file("EUC_2D", "3 4")


@needs_data
@pytest.mark.parametrize("file", sorted(DATA.glob("tsplib/*.opt.tour")), ids=lambda file: file.name)
def test_an_optimal_tour_has_its_published_length(file):
    name = file.name.split(".")[0]
    words = file.read_text().split("TOUR_SECTION")[1].split()
    x = [int(word) - 1 for word in words if word.isdigit()]
    datasets = {"map": read_tsplib(file.with_name(f"{name}.tsp").read_bytes())}
    instance = instance_of({"type": "tsp", "dataset": "map"}, datasets)
    genes, length = instance.encode(x), best_known("tsplib", name)
    assert instance.evaluate(genes)[0] == instance.report(genes)["length"] == length


@pytest.mark.parametrize(
    ("weight_type", "second", "distance"),
    [
        ("EUC_2D", "3 4.4", 5),
        ("EUC_3D", "2 3 6.2", 7),
        ("CEIL_2D", "3 4.1", 6),
        ("ATT", "30 40", 16),
        ("MAN_2D", "3 -4.6", 8),
        ("MAN_3D", "1 2 3.4", 6),
        ("MAX_2D", "3 -4.6", 5),
        ("MAX_3D", "1 7.4 3", 7),
        ("GEO", "0 -1.30", 167),
    ],
)
def test_every_weight_type(weight_type, second, distance):
    metric = read_tsplib(points_file(weight_type, second)).metric()
    assert metric.legs([0, 1]) == [distance]
    assert metric.tour_lengths(np.array([[0, 1]], np.uint16), True)[0] == 2 * distance


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("FULL_MATRIX", "99 1 2 3 1 99\n4 5 2 4 99 6 3 5 6 99"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_every_layout(layout, weights):
    assert read_tsplib(matrix_file(layout, weights)).table.tolist() == MATRIX


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"TYPE: TSP", b"TYPE: CVRP", "only TSP and ATSP"),
        (b"DIMENSION: 2", b"DIMENSION: 3", "has 6 numbers"),
        (b"DIMENSION: 2", b"DIMENSION: 99999999", "DIMENSION"),
        (b"2 3 4", b"1 3 4", "each once"),
        (b"2 3 4", b"2 nan 4", "Line 7"),
        (PAIR, b"\n", "empty"),
        (b"EOF", b"FIXED_EDGES_SECTION", "not supported"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(old, new, message):
    with pytest.raises(UnreadableFileError, match=message):
        read_tsplib(PAIR.replace(old, new))


WORDS = st.sampled_from([*PAIR.split(), b"\n", b":", b"-1", b"1e999", b"inf", b"GEO", b"EXPLICIT"])
EDITS = st.tuples(st.integers(0, 120), st.integers(0, 12), WORDS | st.binary(max_size=4))


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([PAIR, matrix_file("UPPER_ROW", "1 2 3 4 5 6")]), st.lists(EDITS, max_size=3)
)
def test_a_damaged_file_is_either_refused_or_usable(content, edits):
    for start, length, replacement in edits:
        content = content[:start] + replacement + content[start + length :]
    with contextlib.suppress(UnreadableFileError):
        instance = read_tsplib(content)
        assert np.isfinite(instance.metric().legs(list(range(len(instance.table))))).all()
