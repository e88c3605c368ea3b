"""Keeps a table's text small in memory. Compressed pieces can simply be joined."""

from typing import Any

import zstandard


def compress(text: Any) -> bytes:
    # The library's own result keeps all the room that the worst case would have needed.
    return bytes(memoryview(zstandard.compress(text, level=1)))


def decompress(pieces: bytes | memoryview) -> bytes:
    reader = zstandard.ZstdDecompressor().stream_reader(pieces, read_across_frames=True)
    return reader.readall()
