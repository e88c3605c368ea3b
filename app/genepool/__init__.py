"""Genepool: a REST service that runs genetic-algorithm optimization jobs."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genepool.in_process import optimize as optimize


def __getattr__(name: str) -> Any:
    """Load `optimize` at its first use, so that importing the client loads no engine."""
    if name != "optimize":
        raise AttributeError(f"module 'genepool' has no attribute {name!r}")
    from genepool.in_process import optimize

    return optimize
