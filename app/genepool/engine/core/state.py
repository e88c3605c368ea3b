"""State as plain data, and its stored form: versioned JSON followed by raw arrays."""

import dataclasses
import json
import math
import struct
import zlib
from typing import Any, ClassVar, TypeVar

import numpy as np

FORMAT = 1
_PREAMBLE = struct.Struct("<4sIII")  # magic, format, checksum, length of the JSON
_MAGIC = b"GNPL"


class UnreadableStateError(Exception):
    """Stored state that is damaged or comes from a newer version."""


class State:
    """Base of the dataclasses that can be stored.

    A field holds None, a bool, a number, a string, a numeric array, another `State`, or a list
    of those. Two fields that share an array get a copy each when loaded. The class's name and
    its fields' names are part of the stored format.
    """

    __slots__ = ()
    kinds: ClassVar[dict[str, type["State"]]] = {}

    def __init_subclass__(cls) -> None:
        if State.kinds.get(cls.__name__, cls).__module__ != cls.__module__:
            raise TypeError(f"Two states are named {cls.__name__}")
        State.kinds[cls.__name__] = cls


AnyState = TypeVar("AnyState", bound=State)


def dump_state(state: State) -> bytes:
    buffers: list[bytes] = []

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            # Memory order is kept, since it decides how BLAS rounds.
            order: Any = "F" if np.isfortran(value) else "C"
            buffers.append(value.tobytes(order))
            return {"@array": [value.dtype.str, value.shape, order]}
        if isinstance(value, np.generic):
            return value.item()
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"@state": type(value).__name__, **fields}

    header = json.dumps(state, default=describe, separators=(",", ":")).encode()
    body = b"".join([header, *buffers])
    return _PREAMBLE.pack(_MAGIC, FORMAT, zlib.crc32(body), len(header)) + body


def load_state(kind: type[AnyState], stored: bytes) -> AnyState:
    try:
        state = _load(stored)
    except (ValueError, KeyError, TypeError, struct.error) as error:
        raise UnreadableStateError(f"Stored state cannot be read: {error}") from error
    if not isinstance(state, kind):
        raise UnreadableStateError(f"Stored state cannot be read: it is not a {kind.__name__}")
    return state


def _load(stored: bytes) -> object:
    magic, version, checksum, header_size = _PREAMBLE.unpack_from(stored)
    body = memoryview(stored)[_PREAMBLE.size :]
    if magic != _MAGIC or zlib.crc32(body) != checksum:
        raise ValueError("it is damaged")
    if version != FORMAT:
        raise ValueError(f"it has format {version}, and this version reads format {FORMAT}")
    offset = header_size

    def rebuild(node: dict[str, Any]) -> Any:
        nonlocal offset
        if "@state" in node:
            return State.kinds[node.pop("@state")](**node)
        dtype, shape, order = node["@array"]
        array = np.frombuffer(body, dtype, math.prod(shape), offset)
        offset += array.nbytes
        return array.reshape(shape, order=order).copy(order)

    return json.loads(bytes(body[:header_size]), object_hook=rebuild)
