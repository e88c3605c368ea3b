"""Loads the installed plug-ins, and refuses those that would fail later or hide another part."""

import inspect
import sys
import traceback
from importlib.metadata import EntryPoint, entry_points
from typing import Any, get_args

from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.operators import Crossover, Mutation, Removal, Selection, Variation
from genepool.engine.core.parts import Part, Settings, descendants, is_named, type_of
from genepool.problems.fitness import Fitness, Problem
from genepool.spec.errors import PluginError

GROUP = "genepool.plugins"

_OPEN_FAMILIES: tuple[Any, ...] = (Problem, Algorithm, Selection, Crossover, Mutation, Removal)


def load_plugins() -> None:
    """Import every plug-in. It must come before `Job` is defined, which lists the parts."""
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.value):
        _load(entry)
    if parts := plugin_parts():
        for part in parts:
            _check(part)
        # An algorithm's schema lists the operators, and holds those of its nested settings.
        for model in sorted(descendants(Settings), key=lambda model: issubclass(model, Algorithm)):
            model.model_rebuild(force=True)


def plugin_parts() -> list[type[Part]]:
    outside = [part for part in descendants(Part) if not part.__module__.startswith("genepool.")]
    return list(filter(is_named, outside))


def _load(entry: EntryPoint) -> None:
    name = f"The plug-in {entry.name!r} ({entry.value})"
    if _is_being_imported(entry.module):
        raise PluginError(f"{name} must not import `optimize` or `genepool.spec` as it loads")
    try:
        entry.load()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.name == "<module>"]
        place = f" ({own[0].filename}, line {own[0].lineno})" if own else ""
        cause = f"{type(error).__name__}: {error}{place}"
        raise PluginError(f"{name} failed to load: {cause}") from error


def _is_being_imported(module: str) -> bool:
    """Its parts would then be defined too late."""
    return getattr(getattr(sys.modules.get(module), "__spec__", None), "_initializing", False)


def _check(part: type[Part]) -> None:
    if fault := _fault(part):
        raise PluginError(f"The plug-in's {_full_name(part)} {fault}")


def _fault(part: type[Part]) -> str | None:
    family = next((each for each in _OPEN_FAMILIES if issubclass(part, each)), None)
    field = part.model_fields["type"]
    if family is None:
        return "must be a fitness, an algorithm or an operator"
    if not isinstance(field.default, str) or get_args(field.annotation) != (field.default,):
        return 'must name itself as in `type: Literal["name"] = "name"`'
    if inspect.isabstract(part):
        return f"must define {', '.join(sorted(part.__abstractmethods__))}"
    if issubclass(part, Variation) and not hasattr(part, "fits"):
        return "must name the kinds of genes that it works on in `fits`"
    if (family, field.default) == (Algorithm, "auto"):
        return "has the type 'auto', which is built in"
    for other in filter(is_named, descendants(Fitness if family is Problem else family)):
        if other is not part and type_of(other) == field.default:
            return f"has the type {field.default!r}, and so does {_full_name(other)}"
    try:
        part.model_json_schema()
    except Exception as error:
        return f"has settings that JSON cannot hold: {error}"
    return None


def _full_name(part: type) -> str:
    return f"{part.__module__}.{part.__qualname__}"
