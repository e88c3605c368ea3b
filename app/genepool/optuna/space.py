"""The search space that a study's trials have revealed, as a `mixed` encoding."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial

Range = FloatDistribution | IntDistribution


@dataclass(frozen=True)
class Space:
    """Holds every parameter that any trial had, over all the ranges that it had."""

    distributions: dict[str, BaseDistribution]

    def covering(self, trials: Iterable[FrozenTrial]) -> "Space":
        found = dict(self.distributions)
        for trial in trials:
            for name, each in trial.distributions.items():
                if not each.single():
                    found[name] = _hull(found.get(name, each), each)
        return Space(found)

    def encoding(self) -> dict[str, Any]:
        variables = {name: _variable(each) for name, each in self.distributions.items()}
        return {"type": "mixed", "variables": variables}

    def x_of(self, trial: FrozenTrial) -> dict[str, Any]:
        """Return the values of the variables that the trial used."""
        x = {name: value for name, value in trial.params.items() if name in self.distributions}
        for name, value in x.items():
            if isinstance(each := self.distributions[name], CategoricalDistribution):
                x[name] = _labels(each)[int(each.to_internal_repr(value))]
        return x

    def draw(self, rng: random.Random) -> dict[str, Any]:
        """Return a candidate, to fill in what a trial did not use."""
        return {name: _draw(each, rng) for name, each in self.distributions.items()}


def to_parameter(value: Any, distribution: BaseDistribution) -> Any:
    """Return the value that a trial can take for a variable's, which may have a wider range."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[_labels(distribution).index(value)]
    assert isinstance(distribution, Range)
    low, step = distribution.low, distribution.step
    stepped = low + round((value - low) / step) * step if step else value
    value = value if isinstance(step, float) and math.isclose(stepped, value) else stepped
    return min(max(value, low), distribution.high)


def _hull(one: BaseDistribution, other: BaseDistribution) -> BaseDistribution:
    """Optuna lets a name's bounds and step change, but not its kind, its scale or its choices."""
    if one == other or not (isinstance(one, Range) and isinstance(other, Range)):
        return one
    low, high = min(one.low, other.low), max(one.high, other.high)
    if isinstance(one, FloatDistribution):
        return FloatDistribution(low, high, one.log)
    step = math.gcd(one.step, int(other.step or 1), int(one.low - other.low))
    return IntDistribution(int(low), int(high), one.log, step)


def _variable(distribution: BaseDistribution) -> dict[str, Any]:
    if isinstance(distribution, CategoricalDistribution):
        return {"type": "categorical", "choices": _labels(distribution)}
    assert isinstance(distribution, Range)
    kind = "integer" if isinstance(distribution, IntDistribution) else "real"
    settings = {name: getattr(distribution, name) for name in ("low", "high", "log", "step")}
    return {"type": kind} | settings


def _labels(distribution: CategoricalDistribution) -> list[Any]:
    """Return the choices if JSON keeps them apart, and otherwise numbered texts."""
    choices: list[Any] = list(distribution.choices)
    is_plain = all(
        each is None
        or type(each) in (str, bool)
        or (type(each) in (int, float) and abs(each) < 2**53)
        for each in choices
    )
    if is_plain and len(set(choices)) == len(choices):
        return choices
    return [f"{at}: {each!r}"[:100] for at, each in enumerate(choices)]


def _draw(distribution: BaseDistribution, rng: random.Random) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return rng.choice(_labels(distribution))
    assert isinstance(distribution, Range)
    low, high, share = distribution.low, distribution.high, rng.random()
    value = low * (high / low) ** share if distribution.log else low + (high - low) * share
    return to_parameter(value, distribution)
