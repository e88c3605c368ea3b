"""Optuna's samplers, as peers on expensive black boxes."""

from importlib.util import find_spec

import optuna

HAS_TORCH = find_spec("torch") is not None
SAMPLERS = {"Optuna TPE": "TPESampler"} | ({"Optuna GP": "GPSampler"} if HAS_TORCH else {})
MISSING = "" if HAS_TORCH else " Optuna's GP is left out, since `torch` is not installed."


def new_study(sampler: str, seed: int, objectives: int = 1) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(
        sampler=getattr(optuna.samplers, sampler)(seed=seed), directions=["minimize"] * objectives
    )
