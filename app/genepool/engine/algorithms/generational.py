from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from pydantic import Field

from genepool.engine.algorithms.breeding import Breeding
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.kernel import kernel
from genepool.engine.loci import copy_into
from genepool.engine.parts import FieldError
from genepool.engine.population import Population, best_member, copy_member
from genepool.engine.state import State
from genepool.engine.task import Task


@dataclass(slots=True)
class GenerationalState(State):
    members: Population
    nursery: Population | None = None
    """The scored part of the next generation."""


class Generational(Breeding[GenerationalState]):
    """The classic genetic algorithm: each generation is bred from the one before."""

    type: Literal["generational"] = "generational"
    streams: ClassVar[bool] = True
    survival: Literal["replace", "plus"] = "replace"
    """Whether the children `replace` their parents, or the best of both survive (`plus`)."""
    elitism: int = Field(1, ge=0)
    """How many of the best members outlive a `replace`."""

    def resolve(self, task: Task) -> Self:
        resolved = super().resolve(task)
        if resolved.elitism >= resolved.size:
            raise FieldError(f"Must be below the population size, {resolved.size}", "elitism")
        return resolved

    def start(self, task: Task, rng: Rng) -> GenerationalState:
        return GenerationalState(task.nobody())

    def ask(self, state: GenerationalState, task: Task, rng: Rng, count: int | None) -> Genes:
        if len(state.members.genes):
            return self.breed(state.members, count or self._brood_size(), task, rng)
        missing = self.size - len(state.nursery or ())
        return task.encoding.sample(count or max(missing, len(task.initial)), rng)

    def tell(self, state: GenerationalState, task: Task, rng: Rng, scored: Population) -> bool:
        members, size = state.members, self.size
        children = scored if state.nursery is None else state.nursery.join(scored)
        born, needed = len(children.genes), self._brood_size() if len(members.genes) else size
        if born < needed:
            state.nursery = children
            return False
        state.nursery = None
        if born > needed:
            children = children.fittest(needed)
        if not len(members.genes):
            state.members = children
        elif self.survival == "plus":
            # Children come first and so win ties, which lets the population cross a plateau.
            state.members = children.join(members).fittest(size)
        else:
            self._replace(members, children)
        return True

    def adopt(self, state: GenerationalState, task: Task, rng: Rng, strangers: Population) -> None:
        if len(state.members):
            state.members = strangers.join(state.members).fittest(self.size)
        else:
            state.nursery = strangers.fittest(self.size)

    def population(self, state: GenerationalState) -> Population:
        return state.members

    def _brood_size(self) -> int:
        return self.size if self.survival == "plus" else self.size - self.elitism

    def _replace(self, members: Population, children: Population) -> None:
        if self.elitism > 1:
            members.put(slice(self.elitism), members.fittest(self.elitism))
        _overwrite_all_but_elite(members.genes, members.scores, children.genes, children.scores)


@kernel
def _overwrite_all_but_elite(
    genes: Genes, scores: Floats, new_genes: Genes, new_scores: Floats
) -> None:
    elite = len(genes) - len(new_genes)
    if elite == 1:  # the usual case needs no sort
        copy_member(genes, scores, best_member(scores), genes, scores, 0)
    copy_into(genes[elite:].reshape(-1), new_genes.reshape(-1))
    for row in range(len(scores)):
        copy_into(scores[row, elite:], new_scores[row])
