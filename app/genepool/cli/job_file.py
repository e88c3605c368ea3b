"""Reads a job file, and uploads the datasets that it names."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from genepool.cli.terminal import Exit, refuse
from genepool.client import ApiError, Client


def upload_options(given: list[str] | None) -> dict[str, Any]:
    options = dict(option.partition("=")[::2] for option in given or ())
    if "" in options.values() or "file" in options:
        refuse(Exit.BAD_INPUT, "--read takes an option and its value, such as decimal=comma")
    return options


def read_job(path: Path) -> dict[str, Any]:
    try:
        definition = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        refuse(Exit.BAD_INPUT, f"Cannot read {path}: {error.strerror}")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        refuse(Exit.BAD_INPUT, f"{path}, line {line}: This is not UTF-8. Save the file as UTF-8")
    except json.JSONDecodeError as error:
        # The line is not quoted, since it may hold a secret.
        place = f"{path}, line {error.lineno}, column {error.colno}"
        found = repr(error.doc[error.pos]) if error.pos < len(error.doc) else "the end of the file"
        refuse(Exit.BAD_INPUT, f"{place}: Not valid JSON. {error.msg}: found {found}")
    except (ValueError, RecursionError) as error:
        refuse(Exit.BAD_INPUT, f"{path}: {error}")
    if not isinstance(definition, dict):
        refuse(Exit.BAD_INPUT, f'{path}: A job is a JSON object, such as {{"fitness": ...}}')
    return definition


def with_upload(
    definition: dict[str, Any], folder: Path, client: Client, options: dict[str, Any]
) -> dict[str, Any]:
    """Replace each `"dataset": "@file"` by the id of that file, which is relative to the folder."""
    uploaded = dict(definition)
    if "fitness" in definition:
        uploaded["fitness"] = _uploaded(definition["fitness"], folder, client, options)
    if isinstance(data := definition.get("data"), dict):
        uploaded["data"] = {name: _uploaded(data[name], folder, client, options) for name in data}
    return uploaded


def _uploaded(settings: Any, folder: Path, client: Client, options: dict[str, Any]) -> Any:
    if not isinstance(settings, dict) or not str(settings.get("dataset")).startswith("@"):
        return settings
    file = folder / settings["dataset"].removeprefix("@")
    try:
        upload = client.upload(file, **options)
    except (OSError, ValueError) as error:
        refuse(Exit.BAD_INPUT, f"Cannot read {file}: {getattr(error, 'strerror', error)}")
    except ApiError as error:
        raise ApiError(error.status, f"{file}: {error.detail}", error.errors) from None
    return settings | {"dataset": upload.id}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would let the last of two equal keys win in silence."""
    if len(fields := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f'The key "{name}" appears twice in one object')
    return fields
