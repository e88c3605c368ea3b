"""The engine-speed workloads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import moocore
import numpy as np


@dataclass(frozen=True)
class Timing:
    evaluations: int
    seconds: float
    quality: float


@dataclass(frozen=True)
class Workload:
    name: str
    problem: str
    size: int
    population: int
    generations_to_compare: int

    @cached_property
    def cities(self) -> np.ndarray:
        return np.random.default_rng(2027).random((self.size, 2))

    @cached_property
    def _distances(self) -> np.ndarray:
        return np.linalg.norm(self.cities[:, None] - self.cities, axis=2)

    def tour_lengths(self, tours: np.ndarray) -> np.ndarray:
        return self._distances[tours, np.roll(tours, -1, axis=1)].sum(axis=1)

    @staticmethod
    def hypervolume(front: Any) -> float:
        return moocore.hypervolume(np.asarray(front), ref=[1.1, 1.1])

    def definition(self) -> dict[str, Any]:
        settings, crossover, mutation = {
            "rastrigin": ({"dimensions": self.size}, "sbx", "polynomial"),
            "zdt1": ({"dimensions": self.size}, "sbx", "polynomial"),
            "onemax": ({"length": self.size}, "two_point", "bit_flip"),
            "tsp": ({"coordinates": self.cities.tolist()}, "order", "inversion"),
        }[self.problem]
        algorithm = {
            "type": "nsga2" if self.problem == "zdt1" else "generational",
            "population_size": self.population,
            "selection": {"type": "tournament", "size": 2},
            "crossover": {"type": crossover, "probability": 0.9},
            "mutation": {"type": mutation},
        }
        return {"fitness": {"type": self.problem} | settings, "algorithm": algorithm}


WORKLOADS = [
    Workload("Rastrigin, 30 variables, population 100", "rastrigin", 30, 100, 300),
    Workload("Rastrigin, 30 variables, population 10,000", "rastrigin", 30, 10_000, 15),
    Workload("OneMax, 1,000 bits, population 200", "onemax", 1000, 200, 150),
    Workload("Tour of 200 cities, population 200", "tsp", 200, 200, 150),
    Workload("NSGA-II on ZDT1, population 100", "zdt1", 30, 100, 150),
]
