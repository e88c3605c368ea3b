"""Every encoding that a job can name, and the genomes that lay out their genes.

An encoding turns a user's candidates into genes and back. A new module here is found without
registration.
"""

from typing import TYPE_CHECKING

from genepool.engine.core.encoding import Encoding
from genepool.engine.core.parts import discover

if TYPE_CHECKING:
    AnyEncoding = Encoding
else:
    AnyEncoding = discover(Encoding, __name__)
