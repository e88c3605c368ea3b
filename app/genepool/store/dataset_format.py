"""A dataset's stored form, and the id that its content gives it."""

import dataclasses
import hashlib
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import zstandard

from genepool.data.compression import compress, decompress
from genepool.data.dataset import Dataset
from genepool.data.readers.tsplib import TsplibInstance
from genepool.data.readers.vrplib import VrplibInstance
from genepool.data.table import Table
from genepool.engine.arrays import Genes
from genepool.engine.core.packing import LazyArray, UnreadableStateError, pack_in_pieces, unpack

FORMAT = 2
"""It is compressed as a whole, and holds a table as it is in memory."""
PLAIN_FORMAT = 1
"""Nothing is compressed, and numbers have double precision. An id is the hash of this form."""

# Each kind's stored name, its class, and the stored names of its fields, in the class's order.
_KINDS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "Table": (Table, ("names", "values", "written", "row_numbers", "notes")),
    "TsplibInstance": (TsplibInstance, ("name", "weight_type", "table", "display")),
    "VrplibInstance": (VrplibInstance, ("name", "kind", "nodes", "vehicles", "fields")),
}


def dump_dataset(dataset: Dataset) -> bytes:
    pieces, stored = list(pack_in_pieces(FORMAT, _as_tree(dataset))), io.BytesIO()
    size = sum(memoryview(piece).nbytes for piece in pieces)
    compressor = zstandard.ZstdCompressor(level=1)
    with compressor.stream_writer(stored, size, closefd=False) as writer:
        for piece in pieces:
            writer.write(piece)
    return stored.getvalue()


def read_dataset(stored: bytes) -> Dataset:
    is_plain = not stored.startswith(zstandard.FRAME_HEADER)
    tree = unpack(PLAIN_FORMAT, stored) if is_plain else unpack(FORMAT, _expand(stored))
    kind, keys = _KINDS[tree["@state"]]
    if kind is Table and is_plain:
        tree["written"] = [np.frombuffer(compress(text), np.uint8) for text in tree["written"]]
    elif kind is Table:  # it hands out copies of its columns, so these can stay views
        return Table(*(tree[key].copy() if key == "row_numbers" else tree[key] for key in keys))
    values = (tree[key] for key in keys)
    # Kernels are compiled for arrays that are aligned and can be written to.
    dataset: Dataset = kind(*(v.copy("K") if isinstance(v, np.ndarray) else v for v in values))
    return dataset


def identify(dataset: Dataset) -> str:
    tree, digest = _as_tree(dataset), hashlib.sha256()
    if isinstance(dataset, Table):
        numbers = dataset.values
        tree["written"] = list(map(_plain_text, dataset.written))
        tree["values"] = LazyArray(
            np.dtype(float), numbers.shape, lambda: (column.astype(float) for column in numbers)
        )
    for piece in pack_in_pieces(PLAIN_FORMAT, tree):
        digest.update(piece)
    return digest.hexdigest()[:24]


def _as_tree(dataset: Any) -> dict[str, Any]:
    [(name, keys)] = [
        (name, keys) for name, (kind, keys) in _KINDS.items() if type(dataset) is kind
    ]
    values = [getattr(dataset, field.name) for field in dataclasses.fields(dataset)]
    return {"@state": name, **dict(zip(keys, values, strict=True))}


def _plain_text(written: Genes) -> LazyArray:
    def pieces() -> Iterator[bytes]:
        yield decompress(written.data)

    return LazyArray(np.dtype(np.uint8), (len(next(pieces())),), pieces)


def _expand(stored: bytes) -> bytes:
    try:
        return zstandard.decompress(stored)
    except zstandard.ZstdError:
        raise UnreadableStateError("Stored state cannot be read: it is damaged") from None
