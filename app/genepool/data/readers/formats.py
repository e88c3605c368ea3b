"""The formats of files, and the reader of each."""

from typing import Literal

from genepool.data.dataset import Dataset
from genepool.data.readers.table import TableOptions, read_table
from genepool.data.readers.tsplib import read_tsplib
from genepool.data.readers.vrplib import read_vrplib

Format = Literal["table", "tsplib", "vrplib"]


def read_file(content: bytes, file_format: str, options: TableOptions) -> Dataset:
    if file_format == "table":
        handed_over = [content]
        del content  # unless the caller keeps it, the reader can free it
        return read_table(handed_over.pop(), options)
    return read_tsplib(content) if file_format == "tsplib" else read_vrplib(content)
