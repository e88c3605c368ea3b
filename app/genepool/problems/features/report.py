"""Describes the chosen model, beside models of all the columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.problems.features.design import fold_scatters, mean_squared_errors
from genepool.problems.features.models import Model, Pls
from genepool.problems.features.split import HELD_OUT
from genepool.problems.features.study import Study

MAX_BASELINE_RANK = 1000
LISTED_ROWS = 1000
FEW_ROWS = 30


@dataclass
class Fit:
    summary: dict[str, Any]
    intercept: float
    coefficients: Floats
    predicted: Floats
    """The response of the held-out rows."""


def describe_selection(study: Study, model: Model, chosen: Indices) -> dict[str, Any]:
    [fit] = _fit(study, chosen, [model])
    held_out = np.flatnonzero(study.folds == HELD_OUT)
    listed = study.row_numbers[held_out], study.response[held_out], fit.predicted[:LISTED_ROWS]
    means, is_chosen = study.features.mean(0), np.isin(np.arange(len(study.names)), chosen)
    baselines = _baselines(study, model)
    return {
        "model": fit.summary,
        "all_columns": baselines[0] if baselines else None,
        "all_columns_pls": baselines[1] if baselines else None,
        "intercept": _finite(fit.intercept),
        "coefficients": {
            study.names[column]: _finite(slope)
            for column, slope in zip(chosen, fit.coefficients, strict=True)
        },
        "features": [
            {"name": name, "mean": _finite(mean), "chosen": bool(flag)}
            for name, mean, flag in zip(study.names, means, is_chosen, strict=True)
        ],
        "rows": {"search": study.design.rows, "held_out": len(held_out)},
        "held_out": [
            {"row": int(row), "measured": float(measured), "predicted": _finite(predicted)}
            for row, measured, predicted in zip(*listed, strict=False)
        ],
        "folds": study.folds.tolist() if study.is_cross_validated else None,
        "notes": _notes(len(held_out), bool(baselines)),
    }


def _baselines(study: Study, model: Model) -> list[dict[str, Any]]:
    if min(len(study.names), study.design.rows) > MAX_BASELINE_RANK:
        return []
    return [fit.summary for fit in _fit(study, np.arange(len(study.names)), [model, Pls(None)])]


def _fit(study: Study, chosen: Indices, models: list[Model]) -> list[Fit]:
    design = study.design
    columns, axes = design.columns[[*chosen, -1]], None
    if len(chosen) > design.rows:
        # A rotation of the columns changes none of the models, and leaves only one for each row.
        axes, rotated = np.linalg.qr(columns[:-1])
        columns = np.vstack((rotated, columns[-1]))
    scatters = fold_scatters(columns, design.edges)
    whole, fits = columns @ columns.T, []
    for model in models:
        errors = mean_squared_errors(model, scatters, design.rows)
        level = int(errors.argmin())
        slopes = model.fit(whole, design.rows)[level]
        rmse = _rms(slopes @ columns[:-1] - columns[-1])
        summary = model.describe(level, len(chosen)) | {
            "rmse": _finite(rmse * design.scales[-1]),
            "cv_rmse": _finite(errors[level] ** 0.5 * design.scales[-1])
            if study.is_cross_validated
            else None,
        }
        fits.append(_test(study, chosen, slopes if axes is None else axes @ slopes, summary))
    return fits


def _test(study: Study, chosen: Indices, slopes: Floats, summary: dict[str, Any]) -> Fit:
    """Return the model in the table's own units, with its error on the held-out rows."""
    means, scales, held_out = study.design.means, study.design.scales, study.folds == HELD_OUT
    coefficients = slopes * scales[-1] / scales[chosen]
    predicted = (study.features[held_out][:, chosen] - means[chosen]) @ coefficients + means[-1]
    rmse = r2 = None
    if len(measured := study.response[held_out]):
        error, spread = _rms(predicted - measured), _rms(measured - measured.mean())
        rmse = _finite(error)
        r2 = _finite(1 - np.square(error / spread)) if np.ptp(measured) else None
    summary = summary | {"held_out_rmse": rmse, "held_out_r2": r2}
    return Fit(summary, float(means[-1] - means[chosen] @ coefficients), coefficients, predicted)


def _notes(held_out: int, has_baselines: bool) -> list[str]:
    notes = []
    if not held_out:
        notes.append("No rows were held out, so every error here flatters the chosen columns.")
    elif held_out < FEW_ROWS:
        notes.append(f"With so few rows held out ({held_out}), their error is a rough estimate.")
    if not has_baselines:
        limit = f"more than {MAX_BASELINE_RANK} rows and as many features"
        notes.append(f"The all-columns models are left out of a table with {limit}.")
    return notes


def _rms(residuals: Floats) -> float:
    return float(np.hypot.reduce(np.abs(residuals)) / len(residuals) ** 0.5)


def _finite(number: Any) -> float | None:
    return float(number) if np.isfinite(number) else None
