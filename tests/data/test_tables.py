import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genepool.data.dataset import UnreadableFileError
from genepool.data.readers import grid
from genepool.data.readers.table import TableOptions, read_table
from genepool.data.table import TableInput
from genepool.engine.core.parts import FieldError
from genepool.store.dataset_format import dump_dataset, read_dataset
from tests.support.shared_data import DATA, needs_data

PLAIN = "t,y\n1,-0.5\n2,1234.5\n3,0.25\n"


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, TableOptions(**options))


def xlsx(**sheets):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(stream)
    return stream.getvalue()


ROWS = [["t", "y"], [1, -0.5], [2, 1234.5], [3, 0.25]]
SAME_TABLE = {
    "tabs": PLAIN.replace(",", "\t"),
    "carriage returns": PLAIN.replace("\n", "\r"),
    "excel utf-8": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "excel hint": "sep=;\nt;y\n1;-0,5\n2;1.234,5\n3;0,25\n",
    "tabs and decimal commas": "t\ty\n1\t-0,5\n2\t1\u00a0234,5\n3\t0,25\n",
    "quoted": '"t", "y" \n"1", "\u22120.5"\n"2", "1,234.5"\n"3", "2.5E-1"\n',
    "spaces after commas": PLAIN.replace(",", ", "),
    "aligned": "#   t       y\n  1.0   -0.5 \n  2.0  1.2345D+03\n  3.0    .25\n",
    "trailing delimiters": "t,y\n1,-0.5,\n2,1234.5,\n\n3,0.25,\n,,\n\x1a",
    "instrument": "Model,UV-9\nPoints,3\nDate,01.02.2024\n[Data]\n" + PLAIN + "\nLamp,on\n",
    "units": "Run 7, second try\n\nt,y\n(s),mV\n" + PLAIN[4:] + "End of data\n",
    "formats": "# Gauge 7\nt\ty\n5s\t14n\n" + PLAIN[4:].replace(",", "\t"),
    "units and types": "t,y\ns,mV\nint,float\n" + PLAIN[4:],
    "a rule": "t    y\n---  ------\n" + PLAIN[4:].replace(",", "  "),
    "subtotals": "t,y\n1,-0.5\n2,1234.5\nSubtotal,1234\n3,0.25\n",
    "comments": "# t,y\n1,-0.5\n# paused\n2,1234.5\n3,0.25\n",
    "totals": "id,t,y\na,1,-0.5\nb,2,1234.5\nc,3,0.25\nTotal,6,1234.25\nSD,1,712\n",
    "row labels": '"t","y"\n"1",1,-0.5\n"2",2,1234.5\n"3",3,0.25\n',
    "index column": ",t,y\n0,1,-0.5\n1,2,1234.5\n2,3,0.25\n",
    "workbook": xlsx(data=ROWS),
    "workbook with a cover": xlsx(cover=[["Report"], ["Year", 2024]], data=[["Run"], [], *ROWS]),
    "workbook of text": xlsx(data=[[None, *map(str, row)] for row in ROWS]),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(name):
    table = read(SAME_TABLE[name])
    assert table.matrix(["t", "y"]).tolist() == ROWS[1:]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["T (°C)", "µ", "€"])
def test_the_usual_encodings_need_no_option(encoding, name):
    assert read(f"{name},y\n1,2\n".encode(encoding)).names == [name, "y"]


def test_options_overrule_what_is_found():
    text = "温度;b\n9;9\n1,234;2\n9;9\n".encode("shift_jis")
    table = read(text, encoding="shift_jis", decimal="comma", first_row=3, last_row=3)
    assert table.numbers("温度").tolist() == [1.234]
    assert read("900,902\n1,2\n", header_row=1).names == ["900", "902"]
    assert read("a,1\nb,2\n", header_row=0).texts("column_1") == ["a", "b"]
    assert read(xlsx(first=ROWS, second=[["z"], [7]]), sheet="second").names == ["z"]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2\n3,4\n", ["column_1", "column_2"], 2),
        ("y\n1,5\n2,5\n", ["y"], 2),
        ("x,y\n1,5\n2,5\n", ["x", "y"], 2),
        ("id,900,902\na,0.1,0.2\nb,0.3,0.4\n", ["id", "900", "902"], 2),
        ("fat,900,902\n5,0.1,0.2\n6,0.3,0.4\n", ["fat", "900", "902"], 2),
        ("J1,5,9,2\nJ2,3,4,7\n", ["column_1", "column_2", "column_3", "column_4"], 2),
        ("job,1,2,3\nJ1,5,9,2\n", ["job", "1", "2", "3"], 1),
        ("a\tb\nr1\t1\t2\nr2\t3\t4\n", ["column_1", "a", "b"], 2),
        ("  Time (s)   Signal (V)\n   1.0   2.0\n   2.0   3.0\n", ["Time (s)", "Signal (V)"], 2),
        ("y,x,y\n1,2,3\n", ["y_1", "x", "y_3"], 1),
        ("job;after\ncut;\nweld;cut, bend\n", ["job", "after"], 2),
        ("name,y\nAda,\nBo,2\nMax,3\nEd,\n", ["name", "y"], 4),
        ("x,y\nn/a,n/a\n1,2\n3,4\n", ["x", "y"], 3),
        ("x,y\n1,2\n3,4\nlost,6\n", ["x", "y"], 3),
        ("x,y\n1,2\n3,4\nx,y\n5,6\n7,8\n", ["x", "y"], 5),
    ],
)
def test_the_header_is_found_and_no_row_of_data_is_lost(text, names, rows):
    table = read(text)
    assert (table.names, len(table)) == (names, rows)


@pytest.mark.parametrize("cell", ["", "n/a", "NaN", "inf", "1e999", "#DIV/0!", "<0.1", "1_0", "5%"])
@pytest.mark.parametrize("row", [0, 1, 2])
def test_a_faulty_cell_is_refused_with_its_place_when_its_column_is_used(cell, row):
    cells = ["0.5", "0.6", "0.7"]
    cells[row] = cell
    table = read("Title\n\nt,y\n" + "".join(f"{t},{y}\n" for t, y in enumerate(cells)))
    assert table.numbers("t").tolist() == [0, 1, 2]
    with pytest.raises(FieldError, match=f"'y' .* row {row + 4}") as refusal:
        table.numbers("y")
    assert (cell or "empty") in refusal.value.message


def test_a_workbook_keeps_errors_dates_and_booleans_as_text():
    rows = [[], ["a", "b", "c", "d"], [1, "#N/A", datetime.date(2024, 1, 2), True], [2, 3, 4, 5]]
    table = read(xlsx(data=rows))
    assert table.summary()["preview"][0] == [1, "#N/A", "2024-01-02", "True"]
    assert table.row_numbers.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no cells"),
        ("x,y\n", "no rows"),
        ("x;y\n1;1.234\n2;2.345\n", "decimal="),
        ("x\ty\n1\t1,234\n2\t2,345\n", "decimal="),
        ("x,y\n1,2\n2,3,5\n3,4\n", "Row 3 has 3 cells"),
        ("a b c\n1 2 3\n4   6\n7 8 9\n", "Row 3 has 2 cells"),
        ('x,y,note\n1,2,"open\n3,4,b\n', "Row 2: a quote"),
        (b"\xd0\xcf\x11\xe0 old", "xls workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither"),
        (PLAIN.encode("utf-16-le"), "name its encoding"),
        (xlsx(data=ROWS)[:-50], "damaged"),
        ("1\n" * 1_010_000, "1,000,000 rows"),
        ("1," * 30_000, "20,000 columns"),
        ("1," * 15_000 + "\n1" * 1000, "10,000,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "file",
)
def test_what_cannot_be_read_safely_is_refused_with_the_cause(content, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        read(content)


def test_a_workbook_that_would_fill_the_memory_is_refused(monkeypatch):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = workbook.active["XFD900000"] = 1
    workbook.save(stream)
    with pytest.raises(UnreadableFileError, match="cells"):
        read(stream.getvalue())
    monkeypatch.setattr(grid, "MAX_BYTES", 100_000)
    stream = io.BytesIO(xlsx(data=ROWS))
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 200_000)
    with pytest.raises(UnreadableFileError, match="unpacked"):
        read(stream.getvalue())


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*'12.,;\t\n\n "#a-|', "Total", "n/a", "# ", "(s)"]), max_size=30))
def test_any_text_gives_a_table_or_a_refusal(pieces):
    try:
        table = read("".join(pieces))
    except UnreadableFileError:
        return
    assert table.values.shape == (len(set(table.names)), table.summary()["rows"])


def test_the_summary_shows_what_was_read_and_left_out():
    stored = dump_dataset(read("Run 7\nid,y\n007,1.5\nb,\nc,2.5\nTotal,4\n"))
    table = read_dataset(stored)
    summary = table.summary()
    assert summary["columns"][1] == {"name": "y", "numbers": 2, "texts": 0, "empty": 1}
    assert summary["preview"] == [[7, 1.5], ["b", None], ["c", 2.5]]
    assert "1 ('Run 7'), 6 ('Total 4')" in summary["notes"][-1]
    assert table.texts("id") == ["007", "b", "c"]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("a,0,0 b,4,0 c,4,3 Total,0,3", "a b c Total"),
        ("a,0,0 b,4,0 c,4,3 Total,8,3", "a b c"),
        ("a,0,0 b,4,0 c,4,3 Total,0,3 Sum,8,6 Printed,,", "a b c Total"),
        ("a,1,2 b,4,5 Mean,7,9 Max,1,1", "a b Mean Max"),
        ("a,1,2 b,4,6 c,2,2 SD,1.53,2.31 Mean,2.33,3.33 Max,4,6 n,3,3", "a b c"),
        ("a,1,2 b,4,6 Max,4,6", "a b Max"),
        ("a,1,20 b,4,30 Total,5,25", "a b"),
        ("a,33.3,1 b,33.3,1 c,33.3,1 Total,100.0,", "a b c"),
        ("a,100,1 b,200,1 Total,301,2", "a b Total"),
        ("a,1,2 b,2,3 Subtotal,3,5 c,5,1 d,1,1 Subtotal,6,2 Total,9,7", "a b c d"),
        ("a,1,2 b,2,3 North-Total,3,5 c,5,1 Total:South,5,1 d,1,1", "a b c d"),
        ("a,1,2 b,2,3 Subtotal,3,5 c,5,1 Subtotal,8,6 d,1,1", "a b c d"),
        ("a,1,2 b,2,3 Subtotal,3,6 c,5,1", "a b Subtotal c"),
        ("a,1,2 b,2,4 c,3,6 d,4,8", "a b c d"),
    ],
)
def test_a_row_is_a_summary_only_if_its_numbers_are_one(rows, kept):
    table = read("\n".join(["name,x,y", *rows.split()]))
    assert table.texts("name") == kept.split()


def test_a_total_that_is_none_is_pointed_out_and_last_row_keeps_one_that_is():
    assert "row 3 ('Subtotal 5') as data" in read("id,y\na,1\nSubtotal,5\nb,2\n").notes[0]
    assert len(read("id,y\na,1\nb,2\nTotal,3\n", last_row=4)) == 3


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,5,2,25\n2,5,3,75\n",
        "Run 7\nx,y,z\n1,5,2,25,-3,1\n2,5,3,75,4,0\n",
        "x,y\n1,2,25\n2,3,75\n3,4,5\n",
        "name,x\na,1,5\nb,2,5\n",
        "x,y\n1,5,2,25\n2,3\n2,5,3,75\n",
    ],
)
def test_decimal_commas_between_commas_are_refused(text):
    with pytest.raises(UnreadableFileError, match="decimal commas"):
        read(text)


@pytest.mark.parametrize(
    ("value", "style"), [(1e10, "[h]:mm"), (-1e15, "yyyy-mm-dd"), (-1e300, "[h]:mm")]
)
def test_a_number_too_large_for_its_date_format_is_refused_with_its_cell(value, style):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    for row in [[], [], *ROWS, [4, value]]:
        workbook.active.append(row)
    workbook.active["B7"].number_format = style
    workbook.save(stream)
    with pytest.raises(UnreadableFileError, match=r"Cell B7 .* Format it as a number"):
        read(stream.getvalue())


def test_cells_without_addresses_count_towards_the_limits():
    stream = io.BytesIO(xlsx(data=ROWS))
    rows = "<row>" + "<c><v>1</v></c>" * 1000 + '</row><row r="900000"><c><v>1</v></c></row>'
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", f"<sheetData>{rows}</sheetData>")
    with pytest.raises(UnreadableFileError, match="cells"):
        read(stream.getvalue())


def test_inline_columns_hold_numbers_and_text():
    table = TableInput(columns={"name": ["a", 2], "mass": [1, None]}).table({}.get)
    assert table.texts("name") == ["a", "2"]
    with pytest.raises(FieldError, match="empty in row 2"):
        table.numbers("mass")
    with pytest.raises(FieldError, match="Did you mean 'mass'"):
        table.numbers("Mas")
    with pytest.raises(FieldError, match="has 1 cells"):
        TableInput(columns={"a": [1, 2], "b": [1]}).table({}.get)


@needs_data
@pytest.mark.parametrize(
    ("name", "shape", "column", "first"),
    [
        ("gasoline.csv", (403, 60), "octane", 85.3),
        ("tecator.csv", (125, 240), "absorbance_1", 2.61776),
        ("diabetes.tab.txt", (11, 442), "Y", 151),
    ],
)
def test_public_tables_read_unchanged(name, shape, column, first):
    table = read((DATA / "spectra" / name).read_bytes())
    assert table.values.shape == shape and np.isfinite(table.values).all()
    assert table.numbers(column)[0] == first


def test_a_table_of_many_blocks_keeps_its_rows_in_order():
    lines = [f"{row:04},,{row / 4}" for row in range(1000)]
    lines.insert(450, "# paused")
    table = read("\n".join(["Run 7", "id,,y", *lines, "", "Total,,124875"]))
    assert table.names == ["id", "y"]
    assert table.numbers("y").tolist() == [row / 4 for row in range(1000)]
    assert table.texts("id") == [f"{row:04}" for row in range(1000)]
    assert table.row_numbers[[449, 450, -1]].tolist() == [452, 454, 1003]
    assert "453 ('# paused'), 1005 ('Total 124875')" in table.notes[-1]
