"""An algorithm in NumPy."""

from dataclasses import dataclass
from typing import Literal

from genepool.plugin import Algorithm, Population, State, numpy_generator


@dataclass
class EliteSamplingState(State):
    members: Population


class EliteSampling(Algorithm):
    """Draws children from a normal distribution that is fitted to the better half."""

    type: Literal["elite_sampling"] = "elite_sampling"
    fits = frozenset({"real"})

    def resolve(self, task):
        return super().resolve(task).with_defaults(population_size=max(50, len(task.initial)))

    def start(self, task, rng):
        return EliteSamplingState(task.empty_population())

    def ask(self, state, task, rng, count):
        if len(state.members) < self.size:
            return task.encoding.sample(self.size, rng)
        elite = state.members.genes[: max(self.size // 2, 2)]
        shape = self.size, task.genome.length
        return numpy_generator(rng).normal(elite.mean(axis=0), elite.std(axis=0), shape)

    def tell(self, state, task, rng, scored):
        self.adopt(state, task, rng, scored)
        return True

    def adopt(self, state, task, rng, immigrants):
        state.members = state.members.join(immigrants).fittest(self.size)

    def population(self, state):
        return state.members
