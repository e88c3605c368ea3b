"""Reads a stored spec, also when a plug-in that it names is gone or has changed."""

from typing import Any

from pydantic import ConfigDict, Field, PrivateAttr, ValidationError, field_validator

from genepool.black_box.secrets import STORED
from genepool.engine.core.parts import Settings, members, type_of
from genepool.engine.core.population import Population
from genepool.problems.fitness import BlackBox
from genepool.spec.definition import AlgorithmOrAuto, AnyFitness, Job
from genepool.spec.errors import MissingPluginError
from genepool.spec.plugins import plugin_parts


class _Unavailable(Settings):
    """Stands for a fitness or an algorithm, and keeps its settings as they were stored."""

    model_config = ConfigDict(extra="allow")

    type: str

    @field_validator("type")
    @classmethod
    def _hold_no_secrets(cls, name: str) -> str:
        if name in members(BlackBox):
            raise ValueError("A black box's settings cannot be shown unmasked")
        return name

    def selection_probabilities(self, population: Population) -> None:
        return None


class _ReadOnlyJob(Job):
    fitness: AnyFitness | _Unavailable = Field(union_mode="left_to_right")  # type: ignore[assignment]
    algorithm: AlgorithmOrAuto | _Unavailable = Field(union_mode="left_to_right")  # type: ignore[assignment]

    _reason: str = PrivateAttr()


def read_spec(stored: str) -> Job:
    """Return a spec that can be shown. Whoever runs or changes it must `require_plugins`."""
    try:
        return Job.model_validate_json(stored, context=STORED)
    except ValidationError as errors:
        reason = next(filter(None, map(_about_a_plugin, errors.errors())), None)
        if reason is None:
            raise
    spec = _ReadOnlyJob.model_validate_json(stored, context=STORED)
    spec._reason = reason
    return spec


def require_plugins(spec: Job) -> None:
    if isinstance(spec, _ReadOnlyJob):
        raise MissingPluginError(f"{spec._reason} for the API and every worker, then resume")


def _about_a_plugin(error: Any) -> str | None:
    field, *steps = error["loc"] or [None]
    if field not in ("fitness", "algorithm"):
        return None
    if error["type"] == "union_tag_invalid":
        return f"The job's {field} needs {error['ctx']['tag']!r}. Install the plug-in that has it"
    installed = set(map(type_of, plugin_parts()))
    if changed := next((step for step in steps if step in installed), None):
        fault = f"{steps[-1]}: {error['msg']}"
        return f"{changed!r} refuses the job's settings ({fault}). Install its earlier plug-in"
    return None
