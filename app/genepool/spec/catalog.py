"""Everything that a job can name, derived from the parts' own classes."""

import inspect
from functools import cache
from typing import Any

from genepool.answers import Answer
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.operators import Crossover, Mutation, Removal, Selection
from genepool.engine.core.parts import Part, members, type_of
from genepool.problems.fitness import Fitness
from genepool.spec.definition import Auto, Job

FAMILIES: dict[str, type[Part]] = {
    "encodings": Encoding,
    "fitness": Fitness,
    "algorithms": Algorithm,
    "selection": Selection,
    "crossover": Crossover,
    "mutation": Mutation,
    "removal": Removal,
}


class Entry(Answer):
    type: str
    description: str
    fits: list[str] | None
    """The kinds of genes that it works on, or null for any."""
    several_objectives: bool | None
    """For an algorithm: whether it is for several objectives or for one."""
    settings: dict[str, dict[str, Any]]
    """Each setting's JSON Schema. A `$ref` points into the OpenAPI document."""
    required: list[str]


@cache
def catalog() -> dict[str, list[Entry]]:
    schemas = Job.model_json_schema(ref_template="#/components/schemas/{model}")["$defs"]
    # A plug-in's class may have the name of another.
    found = {(each.get("title"), _constant_type(each)): each for each in schemas.values()}
    listed = {name: list(members(family).values()) for name, family in FAMILIES.items()}
    listed["algorithms"].insert(0, Auto)
    return {
        name: [_entry(part, found[part.__name__, type_of(part)]) for part in parts]
        for name, parts in listed.items()
    }


def _constant_type(schema: dict[str, Any]) -> Any:
    return schema.get("properties", {}).get("type", {}).get("const")


def _entry(part: type[Part], schema: dict[str, Any]) -> Entry:
    fits = getattr(part, "fits", None)
    return Entry(
        type=type_of(part),
        description=inspect.cleandoc(part.__doc__ or ""),
        fits=sorted(fits) if fits else None,
        several_objectives=getattr(part, "several_objectives", None),
        settings={name: field for name, field in schema["properties"].items() if name != "type"},
        required=[name for name in schema["required"] if name != "type"],
    )
