"""Draws small jobs that mix features, each with an oracle in exact fractions."""

import itertools
import json
import operator
import random
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "==": operator.eq,
    "!=": operator.ne,
}


def exact(number):
    """Return the decimal that a number is written as."""
    return Fraction(str(number))


@dataclass
class Space:
    encoding: dict
    terms: list
    """How a formula names each of a candidate's numbers."""
    candidates: list
    """All of them, or for real numbers, some."""
    numbers: Callable = list
    algorithms: tuple = ()
    is_finite: bool = True


def _indexed(count):
    return [f"x[{index}]" for index in range(count)]


def _grid(*axes):
    return [list(x) for x in itertools.product(*axes)]


_TENTHS = [step / 10 for step in range(8)]
_FOR_NUMBERS = ("cma_es", "differential_evolution")
SPACES = [
    Space({"type": "binary", "length": 5}, _indexed(5), _grid(*[(0, 1)] * 5), list, ("gomea",)),
    Space(
        {"type": "integer", "length": 3, "low": -1, "high": 2},
        _indexed(3),
        _grid(*[range(-1, 3)] * 3),
        algorithms=_FOR_NUMBERS,
    ),
    Space(
        {"type": "real", "length": 2, "low": 0, "high": 0.7, "code": "gray", "decimals": 1},
        _indexed(2),
        _grid(_TENTHS, _TENTHS),
    ),
    Space(
        {
            "type": "mixed",
            "variables": {
                "a": {"type": "real", "low": 0, "high": 0.7, "step": 0.1},
                "b": {"type": "real", "low": 0.05, "high": 0.5, "step": 0.15},
                "kind": {"type": "categorical", "choices": ["oak", "ash"]},
            },
        },
        ["a", "b", "(kind == 'oak')"],
        [
            {"a": a, "b": b, "kind": kind}
            for a, b, kind in _grid(_TENTHS, (0.05, 0.2, 0.35, 0.5), ("oak", "ash"))
        ],
        lambda x: [x["a"], x["b"], int(x["kind"] == "oak")],
        _FOR_NUMBERS,
    ),
    Space(
        {"type": "permutation", "items": 4},
        _indexed(4),
        [list(x) for x in itertools.permutations(range(4))],
    ),
    Space(
        {"type": "subset", "items": 6, "size": {"min": 1, "max": 3}},
        _indexed(6),
        [list(x) for size in (1, 2, 3) for x in itertools.combinations(range(6), size)],
        lambda x: [int(item in x) for item in range(6)],
    ),
    Space(
        {"type": "sequence", "items": 3, "max_length": 3},
        ["len(x)", "sum(x)", "x[0]"],
        [x for size in (1, 2, 3) for x in _grid(*[range(3)] * size)],
        lambda x: [len(x), sum(x), x[0]],
    ),
    Space(
        {"type": "real", "length": 2, "low": 0, "high": 0.7},
        _indexed(2),
        _grid(_TENTHS, _TENTHS),
        algorithms=_FOR_NUMBERS,
        is_finite=False,
    ),
]


class Polynomial:
    """A sum of a candidate's numbers or of their squares, with decimal weights."""

    def __init__(self, space, dice, power=1):
        self.space, self.power = space, power
        self.weights = [dice.randint(-12, 33) / 10 for _ in space.terms]

    def __call__(self, x):
        pairs = zip(self.weights, self.space.numbers(x), strict=True)
        return sum(exact(weight) * exact(number) ** self.power for weight, number in pairs)

    def __str__(self):
        power = f"^{self.power}" if self.power > 1 else ""
        pairs = zip(self.weights, self.space.terms, strict=True)
        return " + ".join(f"({weight})*{term}{power}" for weight, term in pairs)


class Constraint:
    """Its limit is met exactly by some candidate, so that rounding error would decide it."""

    def __init__(self, space, dice):
        self.side = Polynomial(space, dice)
        self.sign = dice.choice(list(COMPARISONS) if space.is_finite else ["<=", ">="])
        self.limit = self.side(dice.choice(space.candidates))
        self.rounding = 0 if space.is_finite else 1e-12

    def holds(self, x):
        """Return the verdict, or None for real numbers within rounding error of the limit."""
        if 0 < abs(self.side(x) - self.limit) <= self.rounding:
            return None
        return COMPARISONS[self.sign](self.side(x), self.limit)

    def __str__(self):
        return f"{self.side} {self.sign} {Decimal(self.limit.numerator) / self.limit.denominator}"


class DrawnJob:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.space = space = SPACES[seed % len(SPACES)]
        goals = dice.choices(["minimize", "maximize"], k=dice.choice([1, 1, 2]))
        self.signs = [1 if goal == "minimize" else -1 for goal in goals]
        self.objectives = [Polynomial(space, dice, dice.choice([1, 2])) for _ in goals]
        self.constraints = [Constraint(space, dice) for _ in range(dice.choice([0, 1, 1, 2]))]
        self.is_external = dice.random() < 0.65
        self.is_noisy = self.is_external and dice.random() < 0.25
        self.is_hostile = self.is_external and dice.random() < 0.5
        """Whether the black box has a constraint of its own, and fails at some candidates."""
        self.definition = {
            "seed": seed,
            "goal": goals if len(goals) > 1 else goals[0],
            "encoding": space.encoding,
            "fitness": self._draw_fitness(),
            "algorithm": self._draw_algorithm(),
            "constraints": [str(each) for each in self.constraints],
            "stop": {"evaluations": dice.randint(6, 30) * (1 if self.is_external else 10)},
            "runs": dice.choice([1, 1, 2, 3]),
            "initial": dice.sample(space.candidates, dice.choice([0, 0, 2])),
            "evaluated": [
                {"x": x} | self.score(x)
                for x in dice.sample(space.candidates, dice.choice([0, 0, 1, 8]))
            ],
        }
        if self.definition["runs"] > 1 and dice.random() < 0.5:
            self.definition["migration"] = {"interval": dice.randint(1, 3)}

    def score(self, x):
        """Return the black box's reply."""
        digest = zlib.crc32(json.dumps([float(each) for each in self.space.numbers(x)]).encode())
        if self.is_hostile and digest % 7 == 0:
            return {"fitness": None}
        scatter = self.dice.gauss if self.is_noisy else lambda mean, _: mean
        values = [scatter(float(objective(x)), 0.5) for objective in self.objectives]
        reply = {"fitness": values if len(values) > 1 else values[0]}
        return reply | ({"constraints": [scatter(digest % 5 - 3, 1)]} if self.is_hostile else {})

    def keeps_formulas(self, x):
        verdicts = [constraint.holds(x) for constraint in self.constraints]
        return False if False in verdicts else None if None in verdicts else True

    def is_feasible(self, result):
        """Judge a row with `x` and a reply's fields."""
        is_sound = result["fitness"] is not None and max(result.get("constraints") or [0]) <= 0
        return is_sound and self.keeps_formulas(result["x"])

    def costs(self, fitness):
        values = fitness if isinstance(fitness, list) else [fitness]
        return tuple(sign * value for sign, value in zip(self.signs, values, strict=True))

    def _draw_fitness(self):
        if self.is_external:
            pace = {
                "concurrency": self.dice.randint(1, 5),
                "asynchronous": self.dice.random() < 0.3,
            }
            return {"type": "external", "noisy": self.is_noisy} | pace
        formulas = [str(objective) for objective in self.objectives]
        return {"type": "expression", "formula": formulas if len(formulas) > 1 else formulas[0]}

    def _draw_algorithm(self):
        for_one = ["generational", "steady_state", *self.space.algorithms]
        named = self.dice.choice(for_one if len(self.signs) == 1 else ["nsga2"])
        return self.dice.choice([{"type": "auto"}, {"type": named, "population_size": 6}])
