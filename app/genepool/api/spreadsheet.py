"""Writes CSV in which text stays text, whichever separator a spreadsheet splits it on."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from genepool.api.bodies import to_json
from genepool.engine.core.instance import Rows

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel reads UTF-8 as the machine's own code page."""

# The document shows only JSON as the answer, or generated clients would type it as perhaps text.
Format = Annotated[
    Literal["json", "csv"], Query(description="With `csv`, the answer is a `text/csv` table.")
]

_SIGNS = r"=+\-@\uff1d\uff0b\uff0d\uff20"
# A cell can begin after any separator. After a comma or a space, a minus is just a number's.
_FORMULA = re.compile(
    rf"""(?:^|[;|\t\r\n])[^\S\t\r\n]*+(?:"[\s"]{{0,20}})?(?=[{_SIGNS}])"""
    rf"""|[ ,]"{{0,20}}(?=[=@]\S|[+-][A-Za-z_(]+[(|!])"""
)
_PLAIN = re.compile(r"\w[\w.:+-]*")
_NEEDS_QUOTES = re.compile(r'[,;\t\r\n"]')
_JSON_TEXT = re.compile(r'"(?:[^"\\]|\\.)*+"')
_JSON_FORMULA = re.compile(rf"({_FORMULA.pattern})(.)")


def csv_lines(rows: list[list[Any]]) -> str:
    """Write rows of JSON values."""
    return "".join([",".join(map(_cell, row)) + "\r\n" for row in rows])


def csv_file(name: str, pieces: Iterable[str]) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(pieces, headers=disposition, media_type="text/csv")


def table_file(name: str, headings: list[str], rows: Rows) -> Response:
    cells = [[row.get(heading) for heading in headings] for row in rows]
    return csv_file(name, [BYTE_ORDER_MARK + csv_lines([list(headings), *cells])])


def _cell(value: Any) -> str:
    if type(value) in (float, int):
        return repr(value)
    if value is None:
        return ""
    if isinstance(value, str):
        if _PLAIN.fullmatch(value):
            return value
        text = _FORMULA.sub(r"\g<0>'", value)
        text = f"'{text}" if text.startswith(("\t", "\r")) else text
    elif '"' in (text := to_json(value).decode()):
        text = _JSON_TEXT.sub(_escape_signs, text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _escape_signs(text: re.Match[str]) -> str:
    """Spell a formula's first sign as a JSON escape, which leaves the value as it is."""
    return _JSON_FORMULA.sub(lambda found: f"{found[1]}\\u{ord(found[2]):04x}", text[0])
