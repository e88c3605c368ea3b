"""The base of everything that a job definition can name, and how such parts are found."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self, TypeVar, Union, cast

from pydantic import BaseModel, ConfigDict, Field

Chance = Annotated[float, Field(ge=0, le=1)]


class FieldError(Exception):
    """A setting that cannot work, with the path to its field."""

    def __init__(self, message: str, *loc: str | int) -> None:
        super().__init__(message)
        self.message = message
        self.loc = loc


@contextmanager
def within(*loc: str | int) -> Iterator[None]:
    """Prefix the path of a `FieldError` raised inside."""
    try:
        yield
    except FieldError as error:
        error.loc = (*loc, *error.loc)
        raise


class Settings(BaseModel):
    """Immutable settings. A field's docstring is its description in the API."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    def with_defaults(self, **defaults: Any) -> Self:
        """Return a copy in which the given fields have these values where they had none."""
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.replace(**unset)

    def replace(self, **changes: Any) -> Self:
        # Not model_copy, which would carry cached properties over.
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return cast(Self, self.model_construct(**(fields | changes)))


def _require_type(schema: dict[str, Any]) -> None:
    schema["required"] = sorted({"type", *schema.get("required", [])})


class Part(Settings):
    """An encoding, fitness, algorithm or operator. A subclass fixes `type` with a `Literal`."""

    model_config = ConfigDict(json_schema_extra=_require_type)

    type: str


AnyPart = TypeVar("AnyPart", bound=Part)


def members(family: type[AnyPart]) -> dict[str, type[AnyPart]]:
    """Return a family's parts by their `type`, in alphabetical order."""
    found: dict[str, type[AnyPart]] = {}
    for part in family.__subclasses__():
        found |= members(part)
        field = part.model_fields["type"]
        if not field.is_required() and not inspect.isabstract(part):
            found[field.default] = part
    return dict(sorted(found.items()))


def discover(package: str, family: type[Part]) -> Any:
    """Import a package's modules and return the union of the family's parts, as a field type.

    This is why a new part needs no registration.
    """
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)
    return Annotated[Union[*members(family).values()], Field(discriminator="type")]
