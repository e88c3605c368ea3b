"""Every removal rule that a job can name. A new module here is found without registration."""

from typing import TYPE_CHECKING

from genepool.engine.core.operators import Removal
from genepool.engine.core.parts import discover

if TYPE_CHECKING:
    AnyRemoval = Removal
else:
    AnyRemoval = discover(Removal, __name__)
