"""Runs a job in the caller's process, with the service's code and so with its history."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path
from types import GeneratorType
from typing import Any

import numpy as np
import orjson
from pydantic import PrivateAttr

from genepool.answers import Generation, Result, StopReason
from genepool.black_box.local_trials import LocalTrials
from genepool.black_box.replies import MissingFitnessError, Reply, read_reply
from genepool.black_box.settings import External, Http
from genepool.client.client import format_of
from genepool.client.errors import GenepoolError
from genepool.client.transport import to_json
from genepool.data.dataset import Dataset, Datasets
from genepool.data.readers.formats import read_file
from genepool.data.readers.table import TableOptions
from genepool.engine.arrays import Floats
from genepool.engine.core.parts import FieldError
from genepool.engine.core.task import Outcome
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.engine.runs.history import as_records
from genepool.engine.runs.islands import Island, complete_exchange
from genepool.engine.surrogates.importance.total_effects import Effects
from genepool.spec.definition import Job
from genepool.spec.importance import measure_importance
from genepool.spec.resolution import resolve
from genepool.spec.results import describe_result
from genepool.spec.runs import open_island
from genepool.spec.solutions import RunBest
from genepool.spec.sources import find_results
from genepool.spec.summary import Progress, ending, take_progress
from genepool.spec.tasks import build_task
from genepool.stopwatch import Stopwatch

Function = Callable[[Any], Any]


class Optimized(Result):
    """A job's result, with what else the service would say about it."""

    spec: dict[str, Any]
    stop_reason: StopReason
    evaluations: int
    warnings: list[str]

    _columns: list[str] = PrivateAttr()
    _rows: list[Floats] = PrivateAttr()

    @cached_property
    def history(self) -> list[Generation]:
        """The first run's generations."""
        return self.history_of(0)

    def history_of(self, run: int) -> list[Generation]:
        return [Generation(**row) for row in as_records(self._columns, self._rows[run])]


def optimize(job: Mapping[str, Any], function: Function | None = None) -> Optimized:
    """Run a job to its end, with no server or database.

    `function(x)` scores an `external` job, and returns what an endpoint would. A `dataset` is
    `"@"` and a file's path. A job that cannot work raises `ValueError`, and one in which no
    candidate gets a score raises `GenepoolError`.
    """
    try:
        local = LocalJob(Job.model_validate(_plain(job)), function, cache(_read_file))
    except FieldError as error:
        raise ValueError(f"{'.'.join(map(str, error.loc))}: {error.message}") from None
    local.work()
    return local.result()


class MemoryLedger:
    def __init__(self) -> None:
        self.waiting: dict[int, bytes] = {}
        self._results: dict[int, tuple[bytes, Outcome]] = {}
        self._outcomes: dict[bytes, Outcome] = {}

    def record(self, number: int, outcome: Outcome) -> None:
        text = self.waiting.pop(number)
        self._results[number], self._outcomes[text] = (text, outcome), outcome

    def recall(self, texts: list[bytes]) -> dict[bytes, Outcome]:
        return {text: self._outcomes[text] for text in texts if text in self._outcomes}

    def results(self) -> Iterator[tuple[int, bytes, Outcome]]:
        return ((number, *self._results[number]) for number in sorted(self._results))

    def page(self, after: int, limit: int) -> Iterator[tuple[int, bytes, Outcome]]:
        return islice((row for row in self.results() if row[0] > after), limit)


class LocalRun:
    """One of a job's runs, with what a worker and the database would keep for it."""

    def __init__(self, job: "LocalJob", position: int) -> None:
        self.job, self.position = job, position
        self.task = build_task(job.spec, job.datasets, position, job.known)
        self.ledger, self.stopwatch = MemoryLedger(), Stopwatch(0.0)
        self.island = self.open(None)
        self.stopwatch.set_running(False)
        self.stop_reason: StopReason | None = None

    def open(self, checkpoint: bytes | None) -> Island:
        island, self.warnings = open_island(
            self.job.spec,
            self.task,
            position=self.position,
            checkpoint=checkpoint,
            clock=self.stopwatch.read,
            ledger=self.ledger,
        )
        return island

    def take_turn(self) -> None:
        """Work until the run ends or a migration is due."""
        self.stopwatch.set_running(True)
        while self.step():
            pass
        self.stop_reason = self.island.stop_reason()
        self.stopwatch.set_running(False)

    def step(self, until: float = math.inf) -> bool:
        """Advance the run and score what it waits for. Return whether it can go on."""
        island, run = self.island, self.island.run
        run.advance(until)
        if not isinstance(run, BlackBoxRun):
            return not (island.stop_reason() or island.is_at_migration)
        self.ledger.waiting |= run.take_issued()
        if not run.is_waiting:
            return True
        if island.stop_reason() or not self.ledger.waiting:
            return False
        for number in self.next_numbers():
            outcome = self.job.score(self.ledger.waiting[number], bool(run.box.confirmation))
            self.ledger.record(number, outcome)
            run.accept({number: outcome})
        return True

    def next_numbers(self) -> list[int]:
        """Return the candidates to score before the run advances again."""
        return (
            [next(iter(self.ledger.waiting))] if self.task.asynchronous else [*self.ledger.waiting]
        )

    def importance(self) -> list[Effects]:
        run = self.island.run
        return measure_importance(run, self.ledger.page) if isinstance(run, BlackBoxRun) else []

    def finish(self) -> Progress:
        return take_progress(self.island, may_end=True)


class LocalJob:
    run_class = LocalRun

    def __init__(self, job: Job, function: Function | None, datasets: Datasets) -> None:
        if isinstance(job.fitness, Http):
            raise FieldError("Only the service calls endpoints. Use external fitness", "fitness")
        if isinstance(job.fitness, External) != (function is not None):
            raise FieldError("A function goes with external fitness, and with no other", "fitness")
        found = find_results(job, datasets)
        self.spec, self.warnings = resolve(job, datasets, found)
        self.known = found.results
        self.datasets, self._function = datasets, function
        self.runs = [self.run_class(self, position) for position in range(self.spec.runs)]
        self._trials = LocalTrials(self.runs[0].task)
        self._errors: Counter[str] = Counter()
        self._paid_for: dict[bytes, Outcome] = {}
        """What any run has scored, so that no other calls the function for it again."""

    def work(self) -> None:
        """Give the runs turns, since islands wait for one another."""
        sent: dict[int, dict[int, bytes]] = defaultdict(dict)
        while going := [each for each in self.runs if not each.stop_reason]:
            for each in going:
                each.take_turn()
                if emigrants := each.island.emigrants():
                    sent[each.island.epoch][each.position] = emigrants
            reasons = {each.position: each.stop_reason for each in self.runs}
            for island in [each.island for each in going if each.island.is_at_migration]:
                if exchange := complete_exchange(sent[island.epoch], reasons):
                    island.migrate(exchange)
            for epoch in sent.keys() - {each.island.epoch for each in going}:
                del sent[epoch]

    def score(self, text: bytes, is_repeat: bool) -> Outcome:
        if len(self.runs) == 1 or self.runs[0].task.noisy:
            return self._call(text, is_repeat)
        if text not in self._paid_for:
            self._paid_for[text] = self._call(text, is_repeat)
        return self._paid_for[text]

    def _call(self, text: bytes, is_repeat: bool) -> Outcome:
        assert self._function is not None
        answer = self._function(orjson.loads(text))
        if isinstance(answer, GeneratorType):
            answer = self._trials.follow(answer, is_repeat=is_repeat)
            reply = answer if isinstance(answer, Reply) else self._read(answer)
            self._trials.finish(reply)
        else:
            reply = self._read(answer)
        if reply.error:
            self._errors[reply.error] += 1
        return reply.outcome

    def _read(self, answer: Any) -> Reply:
        objectives = self.runs[0].task.objectives
        try:
            return read_reply(answer if type(answer) is float else _plain(answer), objectives)
        except MissingFitnessError as error:
            raise TypeError(f"The function's result cannot be read: {error}") from None

    def result(self) -> Optimized:
        finished = [each.finish() for each in self.runs]
        tallies = [each.tally for each in finished]
        assert self.spec.goal is not None
        end = ending(
            self.spec.goal,
            tallies,
            lambda: max(self._errors, key=self._errors.__getitem__, default=None),
        )
        assert end is not None
        if end.error:
            raise GenepoolError(end.error)
        bests = [
            RunBest(progress.best, progress.tally.violation or 0.0, run.importance())
            for run, progress in zip(self.runs, finished, strict=True)
        ]
        described = describe_result(self.spec, self.datasets, tallies, dict(enumerate(bests)))
        result = Optimized(
            **orjson.loads(orjson.dumps(described, option=orjson.OPT_SERIALIZE_NUMPY)),
            spec=self.spec.model_dump(mode="json"),
            stop_reason=end.stop_reason,
            evaluations=sum(tally.evaluations for tally in tallies),
            warnings=list(dict.fromkeys(chain(self.warnings, *(r.warnings for r in self.runs)))),
        )
        history = self.runs[0].island.run.history
        result._columns = history.columns
        result._rows = [np.concatenate([history.block[:0], *each.history]) for each in finished]
        return result


def _plain(value: Any) -> Any:
    """Return a value as it would arrive over HTTP."""
    return json.loads(to_json(value))


def _read_file(identifier: str) -> Dataset:
    if not identifier.startswith("@"):
        raise FieldError('Without a service, name a file, such as "@data.csv"', "dataset")
    file = Path(identifier.removeprefix("@"))
    return read_file(file.read_bytes(), format_of(file), TableOptions())
