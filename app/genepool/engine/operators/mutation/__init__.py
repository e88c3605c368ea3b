"""Every mutation that a job can name. A new module here is found without registration."""

from typing import TYPE_CHECKING

from genepool.engine.core.operators import Mutation
from genepool.engine.core.parts import discover

if TYPE_CHECKING:
    AnyMutation = Mutation
else:
    AnyMutation = discover(Mutation, __name__)
