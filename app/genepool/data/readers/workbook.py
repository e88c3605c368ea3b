"""Takes the cells out of an xlsx workbook."""

import io
import re
import zipfile
import zlib
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from genepool.data.dataset import UnreadableFileError
from genepool.data.readers.grid import MAX_BYTES, Grid, check_size, tidy
from genepool.data.readers.numerals import is_number, to_numbers
from genepool.spelling import suggest

ZIP_SIGNATURE = b"PK\x03\x04"
OLD_OR_LOCKED_SIGNATURE = b"\xd0\xcf\x11\xe0"

_ADDRESS = rb"""[^<>]*?\sr\s*=\s*["']([A-Za-z]*)(\d+)["']"""
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>])(?:" + _ADDRESS + rb")?+[^<>]*+(?<!/)>")
_ROW = re.compile(rb"<(?:\w+:)?row(?=[\s>/])(?:" + _ADDRESS + rb")?")
_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?:" + _ADDRESS + rb")?")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
_LONGEST_DURATION = 999_999_999
"""In days, which is what a workbook counts dates and durations in."""


class _TimeRangeError(Exception):
    """A row has a number that is formatted as a date or a duration, and is too large for one."""

    def __init__(self, sheet: str, row: int) -> None:
        self.sheet, self.row = sheet, row


def read_workbook(content: bytes, sheet: str | None) -> Grid:
    try:
        _check_archive(content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            if sheet is not None and sheet not in workbook.sheet_names:
                hint = suggest(sheet, workbook.sheet_names)
                raise UnreadableFileError(f"There is no sheet {sheet!r}. {hint}")
            return _first_table(workbook) if sheet is None else _cells(workbook, sheet)
    except _TimeRangeError as error:
        cells = " or ".join(_large_cells(content, error.row)[:5]) or f"A cell of row {error.row}"
        raise UnreadableFileError(
            f"{cells} of the sheet {error.sheet!r} is formatted as a date or a time, and is too "
            "large for one. Format it as a number"
        ) from None
    except (CalamineError, *_DAMAGE) as error:
        raise UnreadableFileError(f"The workbook is damaged: {str(error)[:200]}") from None


def _check_archive(content: bytes) -> None:
    """Refuse what would fill the memory: a sheet is laid out in full, out to its farthest cell."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise UnreadableFileError("This archive is not an xlsx workbook. Save as xlsx or CSV")
        check_size(size=sum(member.file_size for member in archive.infolist()))
        unpacked = 0
        for member in archive.infolist():
            member.file_size = MAX_BYTES + 1  # the stated size may be untrue
            with archive.open(member) as stream:
                xml = stream.read(MAX_BYTES + 1 - unpacked)
            unpacked += len(xml)
            check_size(size=unpacked)
            _check_extent(xml)


def _check_extent(xml: bytes) -> None:
    rows, names = 0, set()
    for cell in _FILLED_CELL.finditer(xml):
        if cell[2] is None:
            return _check_implied_extent(xml)
        names.add(cell[1])
        rows = max(rows, int(cell[2]))
    columns = max(map(_column_number, names), default=0)
    return check_size(rows=rows, columns=columns)


def _check_implied_extent(xml: bytes) -> None:
    """A row or a cell with no address comes after the one before it."""
    row = rows = columns = 0
    pieces = _ROW.split(xml)
    for number, cells in zip(pieces[2::3], pieces[3::3], strict=True):
        row, column = int(number or row + 1), 0
        for name, own_row in _CELL.findall(cells):
            column = _column_number(name) or column + 1
            rows, columns = max(rows, row, int(own_row or 0)), max(columns, column)
    check_size(rows=rows, columns=columns)


def _column_number(name: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(name[:5].upper()[::-1]))


def _first_table(workbook: CalamineWorkbook) -> Grid:
    """Pass over hidden sheets and cover sheets."""
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    chosen, chosen_name = Grid([]), ""
    for name in names:
        grid = _cells(workbook, name)
        rows_with_numbers = sum(any(map(is_number, row)) for row in grid.sample)
        is_table = rows_with_numbers >= max(2, len(grid.sample) / 2)
        if is_table or len(grid) > len(chosen):
            chosen, chosen_name = grid, name
        if is_table:
            break
    if len(names) > 1:
        listed = ", ".join(map(repr, names[:50]))
        chosen.notes.append(f"Read the sheet {chosen_name!r} of {listed}; sheet= names another")
    return chosen


def _cells(workbook: CalamineWorkbook, name: str) -> Grid:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    check_size(rows=sheet.height, columns=sheet.width)
    first = sheet.start[0] + 1 if sheet.start else 1
    try:
        found: list[Any] = sheet.to_python(preserve_errors=True)
    except BaseException as error:
        if not _is_out_of_range(error):
            raise
        raise _TimeRangeError(name, _first_faulty_row(sheet)) from None
    rows = ([cell if type(cell) is float else _plain(cell) for cell in cells] for cells in found)
    return Grid((at, row) for at, row in enumerate(rows, first) if row.count("") < len(row))


def _is_out_of_range(error: BaseException) -> bool:
    # The library's panic is no `Exception`, and its class cannot be imported.
    return isinstance(error, OverflowError) or type(error).__name__ == "PanicException"


def _first_faulty_row(sheet: CalamineSheet) -> int:
    row = 1
    try:
        for _ in sheet.iter_rows():
            row += 1
    except BaseException as error:
        if not _is_out_of_range(error):
            raise
    return row


def _large_cells(content: bytes, row: int) -> list[str]:
    """Name the formatted cells of a row that are too large for a time. The library does not."""
    cell = re.compile(
        rb'<c r="([A-Z]{1,3}%d)" s="[1-9][^<>]*>(?:<f[^<]*(?:</f>)?)?<v>([-+.\dEe]+)<' % row
    )
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        found = [(at.decode(), text.decode()) for xml in sheets for at, text in cell.findall(xml)]
    numbers = zip(found, to_numbers([text for _, text in found], "point"), strict=True)
    return [f"Cell {at} ({x:g})" for (at, _), x in numbers if abs(x) > _LONGEST_DURATION]


def _plain(cell: object) -> str | float:
    if type(cell) is int:
        return float(cell)
    return cell.value if isinstance(cell, CellError) else tidy(str(cell)).strip()
