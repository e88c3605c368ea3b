"""Uploaded files, as they were read."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from genepool.engine.core.parts import FieldError


class UnreadableFileError(Exception):
    """A file that cannot be read. The message says where and why."""


class Dataset(ABC):
    """It is stored as read, so a job's data stays the same when a reader changes."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Show the uploader what was read, in JSON values."""


Datasets = Callable[[str], Dataset | None]
"""Finds a dataset by its id."""

AnyDataset = TypeVar("AnyDataset", bound=Dataset)


def find_dataset(datasets: Datasets, identifier: str, *kinds: type[AnyDataset]) -> AnyDataset:
    dataset = datasets(identifier)
    if dataset is None:
        raise FieldError("No such dataset. Upload the file to /v1/datasets for its id", "dataset")
    if not isinstance(dataset, kinds):
        raise FieldError("This problem cannot use a dataset of that format", "dataset")
    return dataset
