"""Says what a field of a request should look like, from the JSON Schema of its model."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter

Schema = dict[str, Any]

_DEEPEST = 3


class Shapes:
    """Words what belongs at a path in one request's body."""

    def __init__(self, model: Any, body: Any) -> None:
        self._root, self._body = _schema_of(model), body

    def expected(self, path: Sequence[str | int]) -> str | None:
        """Return the shape that the path needs, and its field's description."""
        options, description = self._follow(path)
        shapes = self._sketch(options, 0)
        return f"Expected {shapes}. {description}".rstrip() if shapes else None

    def unknown(self, path: Sequence[str | int]) -> str:
        """Return the fields that fit where the path ends in one that does not."""
        options, _ = self._follow(path[:-1])
        names = [name for each in options for name in each.get("properties", ()) if name != "type"]
        if not names:
            return "There is no such field, and this type has no settings. /v1/catalog has others"
        return f"There is no such field. These fit: {', '.join(dict.fromkeys(names))}"

    def _follow(self, path: Sequence[str | int]) -> tuple[list[Schema], str]:
        value, description = self._body, ""
        options = self._options(self._root, value)
        for step in path:
            value = value.get(step) if isinstance(value, dict) else value[step]
            fields = [field for each in options if (field := _child(each, step))]
            description = next(
                (f["description"] for f in fields if "description" in f), description
            )
            options = [option for field in fields for option in self._options(field, value)]
        return options, " ".join(description.split())

    def _options(self, schema: Schema, value: Any = None) -> list[Schema]:
        """Return a union's members, or the one that the value's `type` names."""
        if "$ref" in schema:
            return self._options(self._root["$defs"][schema["$ref"].rpartition("/")[2]], value)
        if "discriminator" in schema and isinstance(value, dict):
            named = schema["discriminator"]["mapping"].get(str(value.get("type")))
            return self._options({"$ref": named}, value) if named else [schema]
        if "anyOf" in schema:
            return [option for each in schema["anyOf"] for option in self._options(each, value)]
        return [] if schema.get("type") == "null" else [schema]

    def _sketch(self, options: list[Schema], depth: int) -> str:
        shapes = dict.fromkeys(self._shape(each, depth) for each in options)
        if "number" in shapes:
            shapes.pop("integer", None)
        return (" | " if depth else " or ").join(shapes)

    def _shape(self, schema: Schema, depth: int) -> str:
        def inner(child: Schema) -> str:
            return self._sketch(self._options(child), depth + 1) if depth < _DEEPEST else "..."

        match schema:
            case {"discriminator": {"mapping": types}}:
                listed = "..." if depth else " | ".join(map(json.dumps, types))
                return f'{{"type": {listed}, ...}}'
            case {"enum": values}:
                return " | ".join(map(json.dumps, values))
            case {"const": value}:
                return json.dumps(value)
            case {"prefixItems": items}:
                return f"[{', '.join(map(inner, items))}]"
            case {"items": item}:
                return f"[{inner(item)}, ...]"
            case {"properties": fields}:
                pairs = (f'"{name}": {inner(field)}' for name, field in fields.items())
                return f"{{{', '.join(pairs)}}}"
            case {"additionalProperties": dict(entry)}:
                return f"{{name: {inner(entry)}, ...}}"
        return str(schema.get("type", "any value"))


def _child(schema: Schema, step: str | int) -> Schema | None:
    if isinstance(step, int):
        child = dict(enumerate(schema.get("prefixItems", ()))).get(step, schema.get("items"))
    else:
        child = schema.get("properties", {}).get(step, schema.get("additionalProperties"))
    return child if isinstance(child, dict) else None


@cache
def _schema_of(model: Any) -> Schema:
    return TypeAdapter(model).json_schema()
