"""Which candidates need no new evaluation: those that are known, and those in flight."""

from collections.abc import Iterable, Mapping
from typing import Protocol

import orjson

from genepool.engine.arrays import Genes
from genepool.engine.core.task import Outcome, Task


class Ledger(Protocol):
    """A run's evaluations. A candidate is its JSON text."""

    def recall(self, texts: list[bytes]) -> Mapping[bytes, Outcome]:
        """Return the outcomes of those of these candidates that have one."""

    def results(self) -> Iterable[tuple[int, bytes, Outcome]]:
        """Give the number, candidate and outcome of each result that stands, by number."""


def as_texts(task: Task, genes: Genes) -> list[bytes]:
    return [orjson.dumps(x) for x in task.decode(genes)]


class Cache:
    """Under noise it holds nothing, since every measurement is a new one."""

    def __init__(self, task: Task, ledger: Ledger) -> None:
        self._task, self._ledger = task, ledger
        self.given = task.evaluated_by_text
        self.in_flight: dict[bytes, int] = {}
        self._text_of: dict[int, bytes] = {}

    def add(self, number: int, text: bytes) -> None:
        if not self._task.noisy:
            self.in_flight[text], self._text_of[number] = number, text

    def remove(self, number: int) -> None:
        self.in_flight.pop(self._text_of.pop(number, b""), None)

    def known(self, texts: list[bytes]) -> dict[bytes, Outcome]:
        if self._task.noisy:
            return {}
        given = {text: self.given[text] for text in texts if text in self.given}
        return {**self._ledger.recall(texts), **given}

    def unseen(self, genes: Genes) -> Genes:
        texts = as_texts(self._task, genes)
        known = self.known(texts)
        rows = {
            text: row
            for row, text in enumerate(texts)
            if text not in known and text not in self.in_flight
        }
        return genes[sorted(rows.values())]
