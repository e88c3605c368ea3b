"""What the commands for a running service share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genepool.cli.terminal import Exit, explaining_errors, print_json, refuse

if TYPE_CHECKING:
    from genepool.answers import Answer
    from genepool.client import Client

Id = Annotated[str, typer.Argument(metavar="ID")]


@contextmanager
def connected() -> Iterator["Client"]:
    from genepool.client import Client

    with explaining_errors(), Client(retries=2) as client:
        yield client


def print_answer(answer: "Answer") -> None:
    print_json(answer.model_dump(mode="json"))


def from_json_options(**options: str | None) -> dict[str, Any]:
    """Parse those of the options that were given."""
    values: dict[str, Any] = {}
    for name, text in options.items():
        try:
            values |= {} if text is None else {name: json.loads(text)}
        except (ValueError, RecursionError) as error:
            refuse(Exit.BAD_INPUT, f"--{name} is not JSON: {error}")
    return values
