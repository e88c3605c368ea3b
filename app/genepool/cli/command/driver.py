"""Scores a job with a command in the background, while the terminal follows it."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from genepool.cli.command.fitness import CommandError, CommandFitness
from genepool.cli.command.options import CommandOptions
from genepool.cli.command.process import AbandonedError
from genepool.cli.terminal import Exit, refuse, say
from genepool.client import Job
from genepool.client.calls import Calls
from genepool.client.scoring import Scoring

_LEASE_SECONDS = 15.0  # how long the candidates of a driver that was killed stay out
_CLEANING_SECONDS = 3.0


class Driver:
    def __init__(self, options: CommandOptions, spec: Mapping[str, Any]) -> None:
        try:
            self._fitness = CommandFitness(options, spec)
        except CommandError as error:
            refuse(Exit.BAD_INPUT, *error.args)
        self._error: Exception | None = None
        self._finished = threading.Event()

    @contextmanager
    def scoring(self, job: Job) -> Iterator[None]:
        """Score meanwhile. At the end, store the calls under way, which Ctrl-C ends instead."""
        scoring = Scoring(job, Calls(self._fitness), _LEASE_SECONDS)
        threading.Thread(target=self._score, args=(scoring,), daemon=True).start()
        try:
            yield
            scoring.stop()
            with suppress(KeyboardInterrupt):
                self._finished.wait()
        finally:
            scoring.stop()
            self._fitness.processes.abandon()
            self._finished.wait(_CLEANING_SECONDS)

    def has_failed(self) -> bool:
        return self._error is not None

    def explain_failure(self) -> Exit:
        """Say why the command was given up, or raise what went wrong with the service."""
        assert self._error is not None
        if not isinstance(self._error, CommandError):
            raise self._error
        why, *last_words = self._error.args
        say(f"Error: {why}", *(f"  {line}" for line in last_words))
        return Exit.FAILED

    def _score(self, scoring: Scoring) -> None:
        try:
            scoring.run(self._fitness.parallel)
        except AbandonedError:
            pass
        except Exception as error:
            self._error = error
        finally:
            self._finished.set()
