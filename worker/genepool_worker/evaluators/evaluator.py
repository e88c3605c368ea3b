"""What a run needs from whatever scores its candidates."""

from collections.abc import Collection, Mapping
from typing import Protocol

from genepool.engine.core.task import Outcome


class Evaluator(Protocol):
    def capacity(self) -> int:
        """Return how many candidates should be outstanding."""

    def offer(self, candidates: Mapping[int, bytes], copies: Collection[int]) -> None:
        """Take candidates that are committed to the ledger. Another run pays for the copies."""

    async def serve(self) -> None:
        """Work until closed and nothing is in flight, or until there is no reason to stay."""

    async def collect(self, seconds: float) -> dict[int, Outcome]:
        """Return newly committed outcomes, waiting up to `seconds` for news."""

    def take_stalled(self) -> list[int]:
        """Return the candidates that the run should go on without, to give something new to try."""

    def finish(self, skipped: Collection[int]) -> None:
        """Close once these have an outcome, or cannot get one. The run will offer no more."""

    def close(self) -> None:
        """Start nothing new."""
