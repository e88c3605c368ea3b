"""The stored form of JSON values with arrays among them: a preamble, the JSON, then the arrays.

Checkpoints, migrants and datasets share it. Each has its own version of what lies inside.
"""

import json
import math
import struct
import zlib
from typing import Any

import numpy as np

_PREAMBLE = struct.Struct("<4sIII")  # magic, version, checksum, length of the JSON
_MAGIC = b"GNPL"


class UnreadableStateError(Exception):
    """Stored data that is damaged, or that a newer version wrote."""


def pack(version: int, tree: Any) -> bytes:
    buffers: list[bytes] = []
    places: dict[int, int] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if id(value) in places:
            return {"@same": places[id(value)]}
        places[id(value)] = len(buffers)
        # Memory order is kept, since it decides how BLAS rounds.
        order: Any = "F" if np.isfortran(value) else "C"
        buffers.append(value.tobytes(order))
        return {"@array": [value.dtype.str, value.shape, order]}

    header = json.dumps(tree, default=describe, separators=(",", ":")).encode()
    body = b"".join([header, *buffers])
    return _PREAMBLE.pack(_MAGIC, version, zlib.crc32(body), len(header)) + body


def unpack(version: int, stored: bytes) -> Any:
    """Return the tree. Its arrays are read-only views of `stored`, so copy those that you keep."""
    body = memoryview(stored)[_PREAMBLE.size :]
    magic, found, checksum, offset = _PREAMBLE.unpack_from(stored.ljust(_PREAMBLE.size))
    if magic != _MAGIC or zlib.crc32(body) != checksum:
        raise UnreadableStateError("Stored state cannot be read: it is damaged")
    if found != version:
        formats = f"it has format {found}, and this version reads format {version}"
        raise UnreadableStateError(f"Stored state cannot be read: {formats}")
    arrays: list[Any] = []

    def restore(node: dict[str, Any]) -> Any:
        nonlocal offset
        if "@same" in node:
            return arrays[node["@same"]]
        if "@array" not in node:
            return node
        dtype, shape, order = node["@array"]
        array = np.frombuffer(body, dtype, math.prod(shape), offset)
        offset += array.nbytes
        arrays.append(array.reshape(shape, order=order))
        return arrays[-1]

    return json.loads(bytes(body[:offset]), object_hook=restore)
