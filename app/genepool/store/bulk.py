"""Many values in one parameter, since a parameter or a statement for each costs far more."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import orjson
from sqlalchemy import JSON, ColumnElement, Dialect, Table, Text, bindparam, cast, column
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import UserDefinedType

_PART_BYTES = 4_000_000


def among(integer: ColumnElement[Any], parameter: str) -> ColumnElement[Any]:
    """Return the condition that a column is one of the integers in this parameter."""
    return _Among(integer, bindparam(parameter, type_=_Integers())).as_comparison(1, 2)


def listed(table: Table, *names: str) -> list[ColumnElement[Any]]:
    """Return columns like a table's, read from the parameter `rows`, which `parts` fills."""
    row = _Elements(bindparam("rows", type_=Text)).table_valued(column("value", JSON)).c.value
    return [cast(row[index].as_string(), table.c[name].type) for index, name in enumerate(names)]


def parts(rows: Iterable[tuple[Any, ...]]) -> Iterator[str]:
    """Give the rows as JSON lists of a few megabytes, since databases limit a value's size."""
    part, size = [], 0
    for row in map(orjson.dumps, rows):
        part.append(row)
        if (size := size + len(row)) > _PART_BYTES:
            yield f"[{b','.join(part).decode()}]"
            part, size = [], 0
    if part:
        yield f"[{b','.join(part).decode()}]"


class _Integers(UserDefinedType[Collection[int]]):
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str]:
        start, end = "[]" if dialect.name == "sqlite" else "{}"
        return lambda integers: start + orjson.dumps(list(integers)).decode()[1:-1] + end


class _Among(FunctionElement[Any]):
    inherit_cache = True


class _Elements(FunctionElement[Any]):
    inherit_cache = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    integer, integers = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{integer} IN (SELECT value FROM json_each({integers}))"
    return f"{integer} = ANY({integers})"


@compiles(_Elements)
def _compile_elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    text = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"json_each({text})"
    return f"jsonb_array_elements(CAST({text} AS JSONB))"
