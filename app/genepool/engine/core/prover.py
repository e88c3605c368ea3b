"""The interface of a search that knows a problem well enough to prove things about it."""

from abc import abstractmethod

from genepool.engine.core.algorithm import Search, SearchState


class Prover(Search[SearchState]):
    """Its candidates are scored as they are. It moves them onto a job's equalities by itself."""

    @abstractmethod
    def is_optimal(self, state: SearchState) -> bool:
        """Whether its best member is proven to be the best that there is."""

    @abstractmethod
    def is_infeasible(self, state: SearchState) -> bool:
        """Whether it is proven that no candidate meets all the constraints."""
