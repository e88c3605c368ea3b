"""Every selection that a job can name. A new module here is found without registration."""

from typing import TYPE_CHECKING

from genepool.engine.core.operators import Selection
from genepool.engine.core.parts import discover

if TYPE_CHECKING:
    AnySelection = Selection
else:
    AnySelection = discover(Selection, __name__)
