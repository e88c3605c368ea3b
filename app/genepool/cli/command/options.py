"""The options that `run` and `jobs drive` share."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

ENVIRONMENT = dict(os.environ)
"""As the user gave it, before `main` limits this program's own threads."""

_PANEL = "A command as the fitness"

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[-- COMMAND ARG...]",
        help="Scores an external job. {name} or {0} is that variable, and the last line that it "
        "prints is the score.",
    ),
]
Parallel = Annotated[
    int | None,
    typer.Option(
        min=1, max=1000, help="Calls at once, if not `concurrency`.", rich_help_panel=_PANEL
    ),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        min=0.001, metavar="SECONDS", help="End a longer call, unscored.", rich_help_panel=_PANEL
    ),
]
Scratch = Annotated[
    bool,
    typer.Option("--scratch", help="Give each call a folder of its own.", rich_help_panel=_PANEL),
]
Keep = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", file_okay=False, help="Keep those folders here.", rich_help_panel=_PANEL
    ),
]
Templates = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="Fill this file in, and write it into each call's folder.",
        rich_help_panel=_PANEL,
    ),
]
Copies = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="PATH", exists=True, help="Copy this into each folder.", rich_help_panel=_PANEL
    ),
]


@dataclass(frozen=True)
class CommandOptions:
    arguments: list[str]
    parallel: int | None
    timeout: float | None
    scratch: bool
    keep: Path | None
    templates: list[Path]
    copies: list[Path]

    @property
    def needs_folders(self) -> bool:
        return bool(self.scratch or self.keep or self.templates or self.copies)
