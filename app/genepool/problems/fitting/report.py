"""What a fit's result says about the fit."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from genepool.engine.arrays import Flags, Floats
from genepool.problems.fitting.losses import Loss, Squared
from genepool.problems.fitting.model import Model
from genepool.problems.fitting.restrictions import Restriction
from genepool.problems.fitting.uncertainty import LinearizedFit, Sensitivity

_FALSE_ALARMS = 0.01
"""The chance that normal noise of a known size puts any outlier in a report."""
_MAD_TO_SIGMA = 1.4826


@np.errstate(all="ignore")
def describe_fit(
    model: Model, loss: Loss, point: Floats, restrictions: list[Restriction]
) -> dict[str, Any]:
    fitted = model.predict(point[None])[0]
    residuals = model.observed - fitted
    weighted, is_free = model.weigh(residuals), model.low < model.high
    is_outlier = _find_outliers(weighted, int(is_free.sum()), model.weigh(model.observed))
    trusted = np.ones_like(is_outlier) if isinstance(loss, Squared) else ~is_outlier
    linearized = LinearizedFit(model, point, trusted)
    equalities = [each.normal for each in restrictions if each.is_equality]
    loose = linearized.sensitivity(np.reshape(equalities, (-1, len(point))))
    _, noise = _noise(weighted[trusted], loose)
    at_bounds = _at_bounds(model, point, loose.unit_errors * noise)
    active = [each for each in restrictions if _is_active(each, point, loose.factor * noise)]
    limits = [*np.eye(len(point))[np.isin(model.names, list(at_bounds))]]
    limits += [each.normal for each in active]
    # A parameter that the data leaves open meets a limit by chance, and is not fixed by it.
    binding = [normal for normal in limits if not normal[~loose.identified].any()]
    found = linearized.sensitivity(np.array([*equalities, *binding])) if binding else loose
    freedom, noise = _noise(weighted[trusted], found)
    errors = found.unit_errors * noise
    report = {
        "rss": _json(weighted @ weighted),
        "rmse": _json(np.sqrt(np.mean(residuals[model.counted] ** 2))),
        "r_squared": _json(_r_squared(model, weighted)),
        "residual_standard_deviation": _json(noise),
        "degrees_of_freedom": freedom,
        "standard_errors": dict(
            zip(model.names, _json(errors * (loss.error_factor or np.nan)), strict=True)
        ),
        "at_bounds": at_bounds,
        "active_constraints": list(dict.fromkeys(each.formula for each in active)),
        "unidentifiable": [model.names[at] for at in np.flatnonzero(is_free & ~found.identified)],
        "outliers": [
            {"index": at, "row": int(model.row_numbers[at]), "residual": _json(residuals[at])}
            for at in model.counted[is_outlier].tolist()
        ],
    }
    columns = [{"name": name, "values": each.tolist()} for name, each in model.columns.items()]
    return report | {
        "warnings": _warnings(report),
        "column": columns[0] if len(columns) == 1 else None,
        "observed": _json(model.observed),
        "fitted": _json(fitted),
        "residuals": _json(residuals),
    }


def _noise(residuals: Floats, found: Sensitivity) -> tuple[int, float]:
    """Return the degrees of freedom, and the residual standard deviation."""
    freedom = len(residuals) - found.rank
    return freedom, float(np.linalg.norm(residuals)) / math.sqrt(freedom) if freedom else math.nan


def _is_active(restriction: Restriction, point: Floats, spread: Floats) -> bool:
    """Count an inequality as active if its slack is nothing beside the error of the slack."""
    error = np.linalg.norm(restriction.normal @ spread)
    near = np.fmax(1e-4 * error, 1e-9 * abs(restriction.normal) @ abs(point))
    return not restriction.is_equality and bool(abs(restriction.gap) <= near)


def _find_outliers(residuals: Floats, parameters: int, observed: Floats) -> Flags:
    """Compare each residual with a scale that outliers cannot inflate."""
    sizes = abs(residuals)
    spare = np.sort(sizes)[parameters:]  # a fit can make this many as small as it likes
    if len(spare) < 2:
        return np.zeros(len(sizes), bool)
    sigma = _MAD_TO_SIGMA * np.median(spare) * (1 + 5 / len(spare))
    limit = sigma * NormalDist().inv_cdf(1 - _FALSE_ALARMS / (2 * len(sizes)))
    return sizes > np.maximum(limit, 1e-9 * np.maximum(abs(observed), np.median(abs(observed))))


def _r_squared(model: Model, weighted: Floats) -> float:
    roots = model.weigh(np.ones_like(model.observed))
    mean = np.average(model.observed[model.counted], weights=roots**2)
    return float(
        1 - (np.linalg.norm(weighted) / np.linalg.norm(model.weigh(model.observed - mean))) ** 2
    )


def _at_bounds(model: Model, point: Floats, errors: Floats) -> dict[str, str]:
    """Count a parameter as on a bound if the distance is nothing beside its error."""
    span, found = model.high - model.low, {}
    for side, bound in (("low", model.low), ("high", model.high)):
        near = np.fmax(1e-9 * np.minimum(abs(bound), span), np.minimum(1e-4 * errors, 1e-9 * span))
        for at in np.flatnonzero((abs(point - bound) <= near) & (span > 0)):
            found[model.names[at]] = side
    return found


def _warnings(report: dict[str, Any]) -> list[str]:
    warnings = [
        f"{name} is on its {side} bound: a better fit may lie beyond it, and the standard errors "
        "take it as fixed there"
        for name, side in report["at_bounds"].items()
    ]
    warnings += [
        f"The fit is at the limit of {formula[:100]}: a better one may lie beyond it, and the "
        "standard errors take it as an equality"
        for formula in report["active_constraints"]
    ]
    if names := ", ".join(report["unidentifiable"]):
        warnings.append(f"The data does not determine {names}: other values fit equally well")
    if not report["degrees_of_freedom"]:
        warnings.append("There are no more rows than parameters, so the noise cannot be estimated")
    return warnings


def _json(values: Any) -> Any:
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
