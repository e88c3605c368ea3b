"""Every encoding that a job can name. A new module here is found without registration."""

from typing import TYPE_CHECKING

from genepool.engine.encoding import Encoding
from genepool.engine.parts import discover

if TYPE_CHECKING:
    AnyEncoding = Encoding
else:
    AnyEncoding = discover(__name__, Encoding)
