"""Small design problems from the engineering optimization literature, as cost and constraints."""

from math import pi, sqrt

import numpy as np

from benchmarks.constrained import Design, Reply


def tubular_column(x: np.ndarray) -> Reply:
    diameter, wall = x
    stress = 2500 / (pi * diameter * wall)
    buckling = pi**2 * 0.85e6 * (diameter**2 + wall**2) / (8 * 250**2)
    return 9.82 * diameter * wall + 2 * diameter, [stress - 500, stress - buckling], []


def two_bar_truss(x: np.ndarray) -> Reply:
    """Tubes under a load of 33,000 pounds, which must neither yield nor buckle."""
    diameter, height = x
    length = sqrt(30**2 + height**2)
    stress = 33_000 * length / (pi * 0.1 * height * diameter)
    buckling = pi**2 * 3e7 * (diameter**2 + 0.01) / (8 * length**2)
    return 0.06 * pi * diameter * length, [stress - 1e5, stress - buckling], []


def gas_compressor(x: np.ndarray) -> Reply:
    length, ratio, diameter, slack = x
    pipe = 8.61e5 * sqrt(length / slack) * ratio * diameter ** (-2 / 3) + 3.69e4 * diameter
    stations = (7.72e8 * ratio**0.219 - 765.43e6) / length
    return pipe + stations, [(slack + 1) / ratio**2 - 1], []


def himmelblau(x: np.ndarray) -> Reply:
    a, b, c, d, e = x
    first = 85.334407 + 0.0056858 * b * e + 0.00026 * a * d - 0.0022053 * c * e
    second = 80.51249 + 0.0071317 * b * e + 0.0029955 * a * b + 0.0021813 * c**2
    third = 9.300961 + 0.0047026 * c * e + 0.0012547 * a * c + 0.0019085 * c * d
    limits = [-first, first - 92, 90 - second, second - 110, 20 - third, third - 25]
    return 5.3578547 * c**2 + 0.8356891 * a * e + 37.293239 * a - 40792.141, limits, []


def car_side(x: np.ndarray) -> Reply:
    """The weight of a car's side, under limits on the loads of an impact."""
    a, b, c, d, e, f, g = x
    pillar = 10.58 - 0.674 * a * b - 0.67275 * b
    door = 16.45 - 0.489 * c * g - 0.843 * e * f
    limits = [
        1.16 - 0.3717 * b * d - 0.0092928 * c - 1,
        0.261
        - 0.0159 * a * b
        - 0.06486 * a
        - 0.019 * b * g
        + 0.0144 * c * e
        + 0.0154464 * f
        - 0.32,
        0.74 - 0.61 * b - 0.031296 * c - 0.031872 * g + 0.227 * b**2 - 0.32,
        28.98 + 3.818 * c - 4.2 * a * b + 1.27296 * f - 2.68065 * g - 32,
        33.86 + 2.95 * c - 5.057 * a * b - 3.795 * b - 3.4431 * g + 1.45728 - 32,
        46.36 - 9.9 * b - 4.4505 * a - 32,
        4.72 - 0.5 * d - 0.19 * b * c - 4,
        pillar - 9.9,
        door - 15.7,
    ]
    return (
        1.98 + 4.9 * a + 6.67 * b + 6.98 * c + 4.01 * d + 1.78 * e + 1e-5 * f + 2.73 * g,
        limits,
        [],
    )


def heat_exchangers(x: np.ndarray) -> Reply:
    """Three in a row: their areas, and the temperatures between them."""
    first, second, third, warm, hot = x
    duties = [1e5 * (warm - 100), 1e5 * (hot - warm), 1e5 * (500 - hot)]
    transfers = [120 * first * (300 - warm), 80 * second * (400 - hot), 40 * third * 100]
    return first + second + third, np.subtract(duties, transfers).tolist(), []


def clutch_brake(x: np.ndarray) -> Reply:
    """The mass of a brake with several discs, of which there is a whole number."""
    surfaces, inner, outer, thickness, force = x
    area = pi * max(outer**2 - inner**2, 1.0)
    radius = 2 / 3 * (outer**2 + outer * inner + inner**2) / (outer + inner)
    torque, pressure = 0.5 * force * surfaces * radius / 1000, force / area
    speed, stopping = pi * radius * 250 / 30 / 1000, 55 * pi * 250 / 30 / (torque + 3)
    length = (surfaces + 1) * (thickness + 0.5)
    limits = [20 + inner - outer, length - 30, pressure - 1, pressure * speed - 10, speed - 10]
    return area * thickness * (surfaces + 1) * 7.8e-6, [*limits, stopping - 15, 60 - torque], []


def stepped_cantilever(x: np.ndarray) -> Reply:
    """Three segments, whose widths come in steps."""
    widths, heights, arms = x[:3], x[3:], np.array([300, 200, 100])
    stresses = 6 * 5e4 * arms / (widths * heights**2)
    deflection = (
        5e4 * 100**3 / (3 * 2e7) * (12 * np.array([19, 7, 1]) / (widths * heights**3)).sum()
    )
    limits = [*(stresses - 14_000), deflection - 1.2, *(heights - 20 * widths)]
    return 100 * widths @ heights, limits, []


DESIGNS = {
    "Tubular column": Design(tubular_column, [2, 0.2], [14, 0.8], 26.531328),
    "Two-bar truss": Design(two_bar_truss, [0.5, 5], [5, 60], 12.812601),
    "Gas compressor": Design(gas_compressor, [20, 1, 20, 0.1], [50, 10, 50, 60], 2964895.4),
    "Himmelblau's process": Design(
        himmelblau, [78, 33, 27, 27, 27], [102, 45, 45, 45, 45], -31025.56
    ),
    "Heat exchangers": Design(
        heat_exchangers, [100, 1000, 1000, 100, 100], [1e4, 1e4, 1e4, 300, 400], 7049.2493
    ),
    "Clutch brake": Design(clutch_brake, [2, 60, 90, 1, 1], [9, 80, 110, 3, 1000], 0.31365661, [1]),
    "Stepped cantilever": Design(
        stepped_cantilever, [1, 1, 1, 20, 20, 20], [5, 5, 5, 65, 65, 65], 29280.815, [0.2] * 3
    ),
    "Car side": Design(
        car_side,
        [0.5, 0.45, 0.5, 0.5, 0.875, 0.4, 0.4],
        [1.5, 1.35, 1.5, 1.5, 2.625, 1.2, 1.2],
        23.585658,
    ),
}
"""Each optimum is the best of several runs of SLSQP on exact values, with the stepped variables
held at each of the values near their relaxed optimum."""
