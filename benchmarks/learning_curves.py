"""Model trainings, each a validation loss over its epochs as a function of eight settings."""

from collections.abc import Callable
from typing import Any

import numpy as np

EPOCHS, SCATTER = 40, 0.003
VARIABLES: dict[str, dict[str, Any]] = {
    "rate": {"type": "real", "low": 1e-3, "high": 1.0, "log": True},
    "decay": {"type": "real", "low": 1e-4, "high": 1.0, "log": True},
    "dropout": {"type": "real", "low": 0.0, "high": 0.8},
    "smoothing": {"type": "real", "low": 0.0, "high": 1.0},
    "augmentation": {"type": "real", "low": 0.0, "high": 1.0},
    "warm_up": {"type": "real", "low": 0.0, "high": 1.0},
    "layers": {"type": "integer", "low": 1, "high": 6},
    "solver": {"type": "categorical", "choices": ["sgd", "momentum", "adam"]},
}

Training = Callable[[dict[str, Any]], tuple[list[float], float]]
"""Gives the losses, and how far the last would be above the optimum without scatter."""

_EPOCH = np.arange(1, EPOCHS + 1)


def training(family: str, seed: int) -> Training:
    """Return an instance. Its seed places the optimum, and draws the scatter between epochs."""
    rng = np.random.default_rng(seed)
    optimum, penalties = rng.uniform(0.2, 0.8, 7), rng.permutation([0, 0.03, 0.08])
    optimum[3] = round(5 * optimum[3]) / 5  # a whole number of layers

    def curve(x: dict[str, Any]) -> tuple[list[float], float]:
        rate, decay = np.log10(x["rate"]) / 3 + 1, np.log10(x["decay"]) / 4 + 1
        shares = [rate, decay, x["dropout"] / 0.8, (x["layers"] - 1) / 5]
        offsets = np.array([*shares, x["smoothing"], x["augmentation"], x["warm_up"]]) - optimum
        distance = [1.5, 0.8, 0.5, 0.3, 0.3, 0.2, 0.1] @ offsets**2 + 0.5 * offsets[0] * offsets[1]
        choice = penalties[VARIABLES["solver"]["choices"].index(x["solver"])]
        final = 0.1 + 0.9 * np.tanh(distance + choice)
        losses = final + (1.2 - final) * FAMILIES[family](offsets, rng)
        return (losses + rng.normal(0, SCATTER, EPOCHS)).tolist(), final - 0.1

    return curve


def _decay(epochs: float) -> np.ndarray:
    """What is left to learn, which reaches 0 at the last epoch."""
    return np.exp(-_EPOCH / epochs) - np.exp(-EPOCHS / epochs)


FAMILIES = {
    "Same pace": lambda offsets, rng: _decay(6),
    "Random pace": lambda offsets, rng: _decay(6 * rng.lognormal(0, 0.4)),
    "Higher rates start faster": lambda offsets, rng: _decay(6 * np.exp(-2 * offsets[0])),
    "Deeper models start slower": lambda offsets, rng: (
        (1 + _EPOCH / (2 * np.exp(2 * offsets[3]))) ** -1.0 * (1 - _EPOCH / EPOCHS)
    ),
}
