"""Scores a candidate by running a command, and notices a command that cannot work."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from genepool.black_box.replies import MAX_ERROR_LENGTH, MissingFitnessError, read_reply
from genepool.cli.command.options import ENVIRONMENT, CommandOptions
from genepool.cli.command.placeholders import Placeholders
from genepool.cli.command.process import Finished, Processes
from genepool.cli.command.streak import Streak
from genepool.client.calls import Reply

_SHELL_CANNOT_START = (126, 127)
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])[dD](?=[+-]?\d)")
_TEMPLATE_SUFFIX = re.compile(r"(?<=.)\.(template|tmpl)$")


class CommandError(Exception):
    """The command cannot score candidates. The arguments are the lines of the message."""


class CommandFitness:
    def __init__(self, options: CommandOptions, spec: Mapping[str, Any]) -> None:
        if (kind := spec["fitness"]["type"]) != "external":
            raise CommandError(f'A command needs "fitness": {{"type": "external"}}, not {kind}')
        self._options, self._placeholders = options, Placeholders(spec["encoding"])
        self._program = _find_program(options.arguments[0])
        for argument in options.arguments[1:]:
            if objection := self._placeholders.objection(argument):
                raise CommandError(objection)
        self._templates = dict(map(self._read_template, options.templates))
        self._objectives = len(spec["goal"]) if isinstance(spec["goal"], list) else 1
        self.parallel: int = options.parallel or spec["fitness"]["concurrency"]
        self.processes = Processes(ENVIRONMENT, options.timeout)
        self._streak = Streak()

    def __call__(self, x: Any) -> Reply:
        with self._streak.call():
            finished, folder = self._run(x)
            try:
                reply = self._read(finished)
                self._streak.note_score()
                return self._with_folder(reply, folder)
            except MissingFitnessError as error:
                why = str(error)
        return self._with_folder(self._failure(why, finished), folder)

    def _run(self, x: Any) -> tuple[Finished, Path | None]:
        filled = [self._placeholders.fill(each, x) for each in self._options.arguments[1:]]
        try:
            with self._folder(x) as folder:
                given = json.dumps(x).encode() + b"\n"
                return self.processes.run([self._program, *filled], given, folder), folder
        except (OSError, ValueError) as error:
            raise CommandError(f"Cannot start {self._options.arguments[0]}: {error}") from None

    def _read(self, finished: Finished) -> Reply:
        if finished.code != 0:
            raise MissingFitnessError(_ending(finished.code, self._options.timeout))
        if not finished.output:
            raise MissingFitnessError("It printed nothing")
        line = re.split("[\r\n]", finished.output)[-1].strip()
        try:
            read_reply(reply := _parse(line), self._objectives)
        except MissingFitnessError as error:
            raise MissingFitnessError(
                f"Its last line, {line[:80]!r}, is no score: {error}"
            ) from None
        return reply

    def _failure(self, why: str, finished: Finished) -> Reply:
        last_words = finished.errors.splitlines()[-10:]
        if finished.code in _SHELL_CANNOT_START and not self._streak.scores:
            raise CommandError(f"The command cannot start. {why}", *last_words)
        if self._streak.is_hopeless(is_unreadable=finished.code == 0):
            verdict = f"The command gave no score {self._streak.failures} times in a row. {why}"
            raise CommandError(verdict, *last_words)
        if not finished.errors:
            return {"error": why}
        room = max(MAX_ERROR_LENGTH - len(why) - 2, 1)
        return {"error": f"{why}: {finished.errors[-room:]}", "info": {"stderr": finished.errors}}

    def _with_folder(self, reply: Reply, folder: Path | None) -> Reply:
        if self._options.keep and isinstance(info := reply.get("info") or {}, dict):
            return reply | {"info": {"folder": str(folder)} | info}
        return reply

    def _read_template(self, file: Path) -> tuple[str, str]:
        text = file.read_bytes().decode(errors="surrogateescape")
        if not self._placeholders.are_in(text):
            raise CommandError(f"{file} has no {{name}} or {{0}} of a variable, in ASCII or UTF-8")
        return _TEMPLATE_SUFFIX.sub("", file.name), text

    @contextmanager
    def _folder(self, x: Any) -> Iterator[Path | None]:
        if keep := self._options.keep:
            keep.mkdir(parents=True, exist_ok=True)
            yield self._prepare(Path(mkdtemp(prefix="call-", dir=keep.absolute())), x)
        elif self._options.needs_folders:
            with TemporaryDirectory(prefix="genepool-", ignore_cleanup_errors=True) as folder:
                yield self._prepare(Path(folder), x)
        else:
            yield None

    def _prepare(self, folder: Path, x: Any) -> Path:
        for source in self._options.copies:
            copy = shutil.copytree if source.is_dir() else shutil.copy
            copy(source, folder / Path(os.path.abspath(source)).name)
        for name, text in self._templates.items():
            filled = self._placeholders.fill(text, x)
            (folder / name).write_bytes(filled.encode(errors="surrogateescape"))
        return folder


def _find_program(name: str) -> str:
    """Return a path that also holds in a call's own folder."""
    if found := shutil.which(name):
        return os.path.abspath(found)
    if not os.path.isfile(name):
        raise CommandError(f"Cannot start {name}: there is no such program")
    advice = f"write ./{name}" if os.access(name, os.X_OK) else "it is not executable"
    raise CommandError(f"Cannot start {name}: {advice}")


def _ending(code: int | None, timeout: float | None) -> str:
    if code is None:
        return f"Timed out after {timeout:g} s"
    return f"Exit code {code}" if code > 0 else f"Ended by signal {-code}"


def _parse(line: str) -> Reply:
    with suppress(ValueError, RecursionError):
        if line.startswith(("{", "[")):
            value = json.loads(line)
            return value if isinstance(value, dict) else {"fitness": value}
        words = re.split(r"\s*[,\s]\s*", _FORTRAN_EXPONENT.sub("e", line))
        return {"fitness": [float(word) for word in words]}
    raise MissingFitnessError("expected only numbers, or JSON")
