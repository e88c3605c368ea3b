"""What a label or a unit does, and does not, say about its row."""

import pytest

from genepool.data.readers.table import TableOptions, read_table


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("J1,1,2\nJ2,3,4\n", ["column_1", "column_2", "column_3"], 2),
        ("t,y\nseconds,volts\n1,2\n2,3\n", ["t", "y"], 2),
        ("t,y,note\n1,2,\n2,5,\n3,7,Subtotal\n4,8,\n", ["t", "y", "note"], 3),
        ("t,y,note\n1,2,\n2,4,\n3,6,total eclipse\n", ["t", "y", "note"], 3),
        ("kind,t,y\ntotal,1,2\ntotal,2,4\ntotal,3,6\n", ["kind", "t", "y"], 3),
    ],
)
def test_a_row_is_told_by_its_label_and_its_neighbours(text, names, rows):
    table = read_table(text.encode(), TableOptions())
    assert (table.names, len(table)) == (names, rows)
