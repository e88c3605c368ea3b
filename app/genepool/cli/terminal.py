"""Writes to the terminal, where users' text must stay text."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NoReturn

import typer

# Control characters, and the marks that reverse the direction of what follows.
_COMMANDS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Exit(IntEnum):
    SUCCEEDED = 0
    FAILED = 1
    BAD_INPUT = 2
    STOPPED = 3
    INTERRUPTED = 130


def harmless(text: str) -> str:
    """Spell out, as JSON would, each character that a terminal would obey."""
    return _COMMANDS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(*lines: str) -> None:
    typer.echo("\n".join(map(harmless, lines)), err=True)


def print_json(value: Any) -> None:
    lines = json.dumps(value, indent=2, ensure_ascii=False).split("\n")
    typer.echo("\n".join(map(harmless, lines)).encode())


def print_csv(pieces: Iterable[bytes]) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
        return
    for line in b"".join(pieces).splitlines():
        typer.echo(harmless(line.decode("utf-8-sig")))


def refuse(code: Exit, message: str, *details: str) -> NoReturn:
    say(f"Error: {message}", *details)
    raise typer.Exit(code)


@contextmanager
def explaining_errors() -> Iterator[None]:
    from genepool.client import ApiError, GenepoolError

    try:
        yield
    except ApiError as error:
        others = [f"  {'.'.join(map(str, each.loc))}: {each.msg}" for each in error.errors[1:]]
        hint = ["Put the key in GENEPOOL_API_KEY"] if error.status == 401 else []
        code = Exit.BAD_INPUT if error.status in (400, 413, 422) else Exit.FAILED
        refuse(code, error.detail, *others, *hint)
    except GenepoolError as error:
        refuse(Exit.FAILED, str(error))
