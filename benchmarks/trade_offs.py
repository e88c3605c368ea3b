"""Small published problems with two or three objectives, and their fronts.

A function takes a row for each variable, and returns costs, and constraints that hold at 0 or less.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import moocore
import numpy as np

ROOT_2 = 2**0.5


class TradeOff(NamedTuple):
    function: Callable[[Any], tuple[list[Any], list[Any]]]
    low: list[float]
    high: list[float]

    def feasible_costs(self, candidates: np.ndarray) -> np.ndarray:
        """Return a row of costs for each candidate, infinite where it is infeasible."""
        with np.errstate(all="ignore"):
            costs, constraints = map(np.array, self.function(candidates.T))
        is_feasible = (constraints <= 0).all(axis=0) & np.isfinite(costs).all(axis=0)
        return np.where(is_feasible, costs, np.inf).T

    def front(self) -> np.ndarray:
        """Approach the true front with 600,000 evaluations of a plain evolutionary search."""
        rng, span = np.random.default_rng(0), np.subtract(self.high, self.low)
        candidates = rng.uniform(self.low, self.high, (200_000, len(span)))
        for _ in range(200):
            costs = self.feasible_costs(candidates)
            kept = np.flatnonzero(np.isfinite(costs[:, 0]))
            kept = kept[moocore.is_nondominated(costs[kept])]
            shares = (costs[kept] - costs[kept].min(axis=0)) / np.ptp(costs[kept], axis=0)
            cells = np.floor(shares * (3000 if costs.shape[1] == 2 else 100))
            kept = kept[np.unique(cells, axis=0, return_index=True)[1]]
            parents, front = candidates[kept], costs[kept]
            base, first, second = parents[rng.integers(len(parents), size=(3, 2000))]
            scales = 10 ** rng.uniform(-4, 0, (2, 2000, 1))
            mutations = (rng.random(base.shape) < 0.3) * rng.normal(size=base.shape) * span
            children = base + scales[0] * (first - second) + scales[1] * mutations
            candidates = np.vstack((parents, children.clip(self.low, self.high)))
        return front


def zdt2(x: Any) -> Any:
    g = 1 + 9 * x[1:].mean(axis=0)
    return [x[0], g - x[0] ** 2 / g], []


def dtlz7(x: Any) -> Any:
    waves = (x[:2] * (1 + np.sin(3 * np.pi * x[:2]))).sum(axis=0)
    return [x[0], x[1], 3 * (2 + 9 * x[2:].mean(axis=0)) - waves], []


def branin_currin(x: Any) -> Any:
    a, b, u = 15 * x[0] - 5, 15 * x[1], x[0]
    valley = b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6
    branin = valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10
    ratio = np.polyval([2300, 1900, 2092, 60], u) / np.polyval([100, 500, 4, 20], u)
    return [branin, (1 - np.exp(-0.5 / np.maximum(x[1], 1e-9))) * ratio], []


def srn(x: Any) -> Any:
    costs = [2 + (x[0] - 2) ** 2 + (x[1] - 1) ** 2, 9 * x[0] - (x[1] - 1) ** 2]
    return costs, [x[0] ** 2 + x[1] ** 2 - 225, x[0] - 3 * x[1] + 10]


def constr(x: Any) -> Any:
    return [x[0], (1 + x[1]) / x[0]], [6 - x[1] - 9 * x[0], 1 + x[1] - 9 * x[0]]


def four_bar_truss(x: Any) -> Any:
    volume = 200 * (2 * x[0] + ROOT_2 * x[1] + np.sqrt(x[2]) + x[3])
    return [volume, 0.02 * (1 / x[0] + ROOT_2 / x[1] - ROOT_2 / x[2] + 1 / x[3])], []


def disc_brake(x: Any) -> Any:
    inner, outer, force, surfaces = x
    squares, cubes = outer**2 - inner**2, outer**3 - inner**3
    costs = [4.9e-5 * squares * (surfaces - 1), 9.82e6 * squares / (force * surfaces * cubes)]
    return costs, [
        20 - (outer - inner),
        2.5 * (surfaces + 1) - 30,
        force / (3.14 * squares) - 0.4,
        2.22e-3 * force * cubes / squares**2 - 1,
        900 - 2.66e-2 * force * surfaces * cubes / squares,
    ]


def vehicle_crash(x: Any) -> Any:
    a, b, c, d, e = x
    mass = 1640.2823 + np.array([2.3573285, 2.3220035, 4.5688768, 7.7213633, 4.4559504]) @ x
    deceleration = 6.5856 + 1.15 * a - 1.0427 * b + 0.9738 * c + 0.8364 * d
    deceleration += -0.3695 * a * d + 0.0861 * a * e + 0.3628 * b * d
    deceleration += -0.1106 * a**2 - 0.3437 * c**2 + 0.1764 * d**2
    intrusion = -0.0551 + 0.0181 * a + 0.1024 * b + 0.0421 * c - 0.0241 * b**2 + 0.0109 * d**2
    intrusion += -0.0073 * a * b + 0.024 * b * c - 0.0118 * b * d - 0.0204 * c * d - 0.008 * c * e
    return [mass, deceleration, intrusion], []


TRADE_OFFS = {
    "ZDT2": TradeOff(zdt2, [0] * 6, [1] * 6),
    "DTLZ7": TradeOff(dtlz7, [0] * 4, [1] * 4),
    "Branin-Currin": TradeOff(branin_currin, [0, 0], [1, 1]),
    "SRN": TradeOff(srn, [-20, -20], [20, 20]),
    "CONSTR": TradeOff(constr, [0.1, 0], [1, 5]),
    "Four-bar truss": TradeOff(four_bar_truss, [1, ROOT_2, ROOT_2, 1], [3] * 4),
    "Disc brake": TradeOff(disc_brake, [55, 75, 1000, 2], [80, 110, 3000, 20]),
    "Vehicle crash": TradeOff(vehicle_crash, [1] * 5, [3] * 5),
}
