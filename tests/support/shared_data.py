"""Public problems with known answers, kept in a folder beside the project."""

from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared" / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="there is no ../shared/data")
