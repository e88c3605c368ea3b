"""What a run needs from whatever scores its candidates."""

from collections.abc import Mapping
from typing import Protocol

from genepool.engine.core.task import Outcome


class Evaluator(Protocol):
    def capacity(self) -> int:
        """Return how many candidates should be outstanding."""

    def offer(self, candidates: Mapping[int, bytes]) -> None:
        """Take candidates that have been committed to the ledger."""

    async def serve(self) -> None:
        """Work until closed and nothing is in flight, or until there is no reason to stay."""

    async def collect(self, seconds: float) -> dict[int, Outcome]:
        """Return newly committed outcomes, waiting up to `seconds` for news."""

    def close(self) -> None:
        """Start nothing new."""
