import hashlib
import io
import tracemalloc

import numpy as np
import orjson
import pytest

from genepool.data.readers.table import TableOptions, read_table
from genepool.engine.core.packing import pack
from genepool.store.dataset_format import dump_dataset, identify, read_dataset


@pytest.mark.parametrize("cell", ["%d", "%.1f", "%.7f"])
def test_a_table_takes_at_most_four_times_its_file(cell):
    file = io.BytesIO()
    np.savetxt(file, np.random.default_rng(1).random((5000, 20)) * 10, cell, ",")
    stored = dump_dataset(read_table(file.getvalue(), TableOptions()))
    tracemalloc.start()
    try:
        table = read_dataset(stored)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(table) == 5000
    assert len(stored) + peak <= 4 * file.tell()


@pytest.mark.parametrize("last", ["3", "0.1", "1e300", "16777217"])
def test_a_table_keeps_its_numbers_and_the_id_that_its_plain_form_had(last):
    cells = [*map(str, range(999)), last]
    table = read_table("\n".join(["a,b", *(f"{x},n{x}" for x in cells)]).encode(), TableOptions())
    columns = [cells, [f"n{x}" for x in cells]]
    fields = {
        "@state": "Table",
        "names": ["a", "b"],
        "values": np.array([list(map(float, cells)), [np.nan] * 1000]),
        "written": [np.frombuffer(orjson.dumps(column), np.uint8) for column in columns],
        "row_numbers": np.arange(2, 1002),
        "notes": [],
    }
    assert identify(table) == hashlib.sha256(pack(1, fields)).hexdigest()[:24]
    for stored in (pack(1, fields), dump_dataset(table)):
        assert read_dataset(stored).numbers("a").tolist() == list(map(float, cells))
        assert read_dataset(stored).texts("b") == columns[1]
