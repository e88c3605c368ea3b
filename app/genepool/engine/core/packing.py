"""The stored form of JSON values with arrays among them: a preamble, the JSON, then the arrays.

Checkpoints, migrants and datasets share it. Each has its own version of what lies inside.
"""

import json
import math
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

_PREAMBLE = struct.Struct("<4sIII")  # magic, version, checksum, length of the JSON
_MAGIC = b"GNPL"


class UnreadableStateError(Exception):
    """Stored data that is damaged, or that a newer version wrote."""


@dataclass(frozen=True)
class LazyArray:
    """Stands in a tree for an array whose bytes are made a piece at a time."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    pieces: Callable[[], Iterable[Any]]


def pack(version: int, tree: Any) -> bytes:
    return b"".join(pack_in_pieces(version, tree))


def pack_in_pieces(version: int, tree: Any) -> Iterator[Any]:
    """Give buffers that share the arrays' memory where they can."""
    arrays: list[Any] = []
    places: dict[int, int] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if id(value) in places:
            return {"@same": places[id(value)]}
        places[id(value)] = len(arrays)
        # Memory order is kept, since it decides how BLAS rounds.
        order: Any = "F" if isinstance(value, np.ndarray) and np.isfortran(value) else "C"
        arrays.append(value if isinstance(value, LazyArray) else value.ravel(order))
        return {"@array": [value.dtype.str, value.shape, order]}

    header = json.dumps(tree, default=describe, separators=(",", ":")).encode()
    checksum = zlib.crc32(header)
    for piece in _pieces(arrays):
        checksum = zlib.crc32(piece, checksum)
    yield _PREAMBLE.pack(_MAGIC, version, checksum, len(header)) + header
    yield from _pieces(arrays)


def _pieces(arrays: list[Any]) -> Iterator[Any]:
    for array in arrays:
        yield from array.pieces() if isinstance(array, LazyArray) else [array.data]


def unpack(version: int, stored: bytes) -> Any:
    """Return the tree. Its arrays are read-only views of `stored`, so copy those that you keep."""
    body = memoryview(stored)[_PREAMBLE.size :]
    magic, found, checksum, offset = _PREAMBLE.unpack(
        stored[: _PREAMBLE.size].ljust(_PREAMBLE.size)
    )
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
