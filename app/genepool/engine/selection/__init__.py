"""Every selection that a job can name. A new module here is found without registration."""

from typing import TYPE_CHECKING

from genepool.engine.operators import Selection
from genepool.engine.parts import discover

if TYPE_CHECKING:
    AnySelection = Selection
else:
    AnySelection = discover(__name__, Selection)
