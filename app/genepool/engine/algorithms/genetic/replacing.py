"""The overlapping algorithms in which a removal rule makes room for the children."""

from collections.abc import Callable
from functools import cache, cached_property, partial

from genepool.engine.algorithms.genetic.overlapping import Overlapping
from genepool.engine.arrays import Rng
from genepool.engine.core.algorithm import Admit, Cycle
from genepool.engine.core.genome import Genome
from genepool.engine.core.parts import FieldError
from genepool.engine.core.population import Population
from genepool.engine.core.task import Task
from genepool.engine.operators.replacement import AnyRemoval
from genepool.engine.operators.replacement.ranked import Worst
from genepool.engine.operators.replacement.survival import bind_elite, move_in


class Replacing(Overlapping):
    removal: AnyRemoval = Worst()
    """Which members make way."""

    def bind_admission(self, genome: Genome) -> Admit:
        return partial(move_in, self.removal.bind_for_newcomers(genome), bind_elite(0), False)

    def admit(self, members: Population, children: Population, task: Task, rng: Rng) -> None:
        admit = self._admission(task.genome)
        admit(members.genes, members.scores, children.genes, children.scores, rng)

    def cycle(self, task: Task) -> Cycle:
        calls = self.bind_breeding(task.genome), self.bind_admission(task.genome)
        return Cycle(*calls, self.brood_size(), self.births_per_row())

    @cached_property
    def _admission(self) -> Callable[[Genome], Admit]:
        return cache(self.bind_admission)


def check_room(children: int | None, room: int) -> None:
    if children and children > room:
        raise FieldError(f"The population has room for {room} at a time", "children")
