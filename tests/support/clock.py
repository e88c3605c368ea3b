"""Sets the time that a service's processes see, and leaves the machine's alone."""

import os
import struct

_SITECUSTOMIZE = """
import mmap, pathlib, time

with pathlib.Path(__file__).with_name("offset").open("rb") as file:
    offset = memoryview(mmap.mmap(file.fileno(), 8, access=mmap.ACCESS_READ)).cast("d")
true_time = time.time
time.time = lambda: true_time() + offset[0]
"""


class FakeClock:
    """Make it before the deployment starts."""

    def __init__(self, deployment):
        folder = deployment.folder / "clock"
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        self._file = folder / "offset"
        self._file.write_bytes(bytes(8))
        paths = [str(folder), deployment.environment.get("PYTHONPATH")]
        deployment.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    @property
    def offset(self):
        return struct.unpack("d", self._file.read_bytes())[0]

    @offset.setter
    def offset(self, seconds):
        with self._file.open("r+b") as file:
            file.write(struct.pack("d", seconds))
