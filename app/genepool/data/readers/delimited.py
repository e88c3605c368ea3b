"""Splits a text file into cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Literal

import charset_normalizer

from genepool.data.dataset import UnreadableFileError
from genepool.data.readers.grid import SAMPLE_ROWS, Grid, NumberedRow, Row, check_size, tidy
from genepool.data.readers.numerals import is_number

Delimiter = Literal["tab", "semicolon", "pipe", "space", "comma"]

# The comma comes last, since it also occurs inside numbers.
_CHARACTERS: dict[Delimiter, str] = {
    "tab": "\t",
    "semicolon": ";",
    "pipe": "|",
    "space": " ",
    "comma": ",",
}
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?[ \t,;]*(?=[\r\n])', re.IGNORECASE)
_GAP = r"[ \t]{2,}|\t"
_SAMPLE_CHARACTERS = 500_000


def read_delimited(content: bytes, delimiter: Delimiter | None, encoding: str | None) -> Grid:
    check_size(size=len(content))
    text = tidy(_decode(content, encoding)).rstrip("\x1a\0")
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    character = _CHARACTERS[delimiter] if delimiter else hint[1] if hint else _find_delimiter(text)
    check_size(rows=max(text.count("\n"), text.count("\r")))
    if character == " ":
        text = _close_gaps(_quote_spaced_names(text))
    check_size(cells=text.count(character))
    return Grid(_split(text, character), character)


def _decode(content: bytes, encoding: str | None) -> str:
    encodings = [encoding] if encoding else _USUAL_ENCODINGS
    # A table is not prose. With no sample to judge by its looks, validity alone decides.
    text = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    if text is None or str(text).rstrip("\0")[:1000].count("\0") > 1:
        raise UnreadableFileError(
            f"This is neither an xlsx workbook nor text in {' or '.join(encodings)}. "
            "Save it as one of those, or name its encoding, as in encoding=shift_jis"
        )
    return str(text)


def _quote_spaced_names(text: str) -> str:
    """Keep a name such as `Time (s)` whole, where wider gaps set the names over their columns."""
    lines = text[:_SAMPLE_CHARACTERS].splitlines()[:SAMPLE_ROWS]
    for line, below in pairwise(lines):
        names, cells = re.split(_GAP, line.strip()), below.split()
        is_header = len(line.split()) > len(names) == len(cells) > 1 and '"' not in line
        if is_header and all(map(is_number, cells)) and not any(map(is_number, line.split()[:1])):
            return text.replace(line, " ".join(f'"{name}"' for name in names), 1)
    return text


def _close_gaps(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:  # several times quicker than a regular expression
        text = text.replace("  ", " ")
    return text


def _split(text: str, delimiter: str) -> Iterator[NumberedRow]:
    if delimiter != " ":
        text = re.sub(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', text)
    # Strict, or a quote that is never closed would swallow the rows after it.
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for fields in reader:
            row: Row = list(map(str.strip, fields))
            if any(row):
                yield line, row[:-1] if delimiter == " " and row[-1] == "" else row
            line = reader.line_num + 1
    except csv.Error as error:
        message = f"Row {line}: a quote is misplaced or not closed, or a cell is too long ({error})"
        raise UnreadableFileError(message) from None


def _lines(text: str) -> Iterator[str]:
    """Read a part at a time, since a stream over the whole text would be a copy of it."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _SAMPLE_CHARACTERS) + 1 or len(text)
        part = text[start:end].encode(errors="replace")
        yield from io.TextIOWrapper(io.BytesIO(part), "utf-8", newline="")
        start = end


def _find_delimiter(text: str) -> str:
    """Return the first delimiter that cuts numbers out of a good share of the lines."""
    start = re.sub(r'"([^"]*)"', _mask_quoted, text[:_SAMPLE_CHARACTERS])
    lines = [line for line in start.splitlines()[:SAMPLE_ROWS] if line.strip()]
    if lines and "," not in lines[0] and all(map(is_number, map(str.strip, lines[1:]))):
        return "\t" if "\t" in start else ";" if "," in start else ","  # one column, or one row
    numeric = {
        each: _count_lines(lines, each, all if each == " " else any)
        for each in _CHARACTERS.values()
    }
    if most := max(numeric.values()):
        return next(each for each, count in numeric.items() if 2 * count > most)
    present = {each: sum(each in line for line in lines) for each in ",\t;|"}
    if 2 * max(present.values()) > len(lines):
        return max(present, key=present.__getitem__)
    aligned = len({len(line.split()) for line in lines[1:]}) == 1
    return " " if aligned and 2 * _count_lines(lines, " ", any) >= len(lines) else ","


def _mask_quoted(quoted: re.Match[str]) -> str:
    return "0" if is_number(quoted[1].strip()) else "text"


def _count_lines(lines: list[str], delimiter: str, rule: Callable[[Iterable[bool]], bool]) -> int:
    rows = (line.split(None if delimiter == " " else delimiter) for line in lines)
    return sum(len(row) > 1 and rule(is_number(cell.strip()) for cell in row) for row in rows)
