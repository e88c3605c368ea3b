import csv
import io
import json
import re

import pytest

from genepool.api.spreadsheet import csv_lines

FORMULAS = [
    "=1+1",
    " =1+1",
    "a;=1+1",
    "a; -1+1",
    "a\t=1+1",
    "a\n@SUM(1)",
    "a\r\n+1",
    "a|=1",
    "a =1+1",
]
FORMULAS += ["a,=1+1", 'a;"=1+1"', "\u00a0=1+1", "\uff1d1+1", "a;;=1;=2", "a -cmd|x"]


def cells(text, separator):
    return [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("text", FORMULAS)
def test_no_cell_is_a_formula_whichever_the_separator(text, separator):
    written = csv_lines([["id", text, [text], {text: text}]])
    assert not [cell for cell in cells(written, separator) if re.match(r"\s*[-=+@\uff1d]", cell)]
    _, plain, listed, named = cells(written, ",")
    assert plain.replace("'", "") == text
    assert (json.loads(listed), json.loads(named)) == ([text], {text: text})


def test_numbers_and_harmless_text_are_written_as_they_are():
    row = [-1.5, 1e-20, None, True, [1, -2], "x = 1, or -2", "a;b", 'say "a"', "e-mail a@b"]
    expected = '-1.5,1e-20,,true,"[1,-2]","x = 1, or -2","a;b","say ""a""",e-mail a@b\r\n'
    assert csv_lines([row]) == expected
