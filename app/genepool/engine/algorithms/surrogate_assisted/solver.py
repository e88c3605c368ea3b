"""Surrogate-assisted evolution (Jin, 2011), for any number of objectives."""

import math
from dataclasses import dataclass, field

import numpy as np

from genepool.engine.algorithms.continuous.progress import Stagnation
from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.algorithms.surrogate_assisted.acquisition import Acquisition
from genepool.engine.algorithms.surrogate_assisted.effort import Effort
from genepool.engine.algorithms.surrogate_assisted.equalities import project
from genepool.engine.algorithms.surrogate_assisted.evolution import Evolution, first_generation
from genepool.engine.algorithms.surrogate_assisted.exploration import distant_row, untried_value
from genepool.engine.algorithms.surrogate_assisted.training_set import best_first, most_informative
from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.core.population import Population
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.rng import numpy_generator
from genepool.engine.surrogates.kriging.black_box import BlackBoxModel, count_models
from genepool.engine.surrogates.kriging.hyperparameters import Hyperparameters
from genepool.engine.surrogates.kriging.inputs import Inputs

MOST_MEMBERS = 400
_POPULATION = 100
_BUILT_IN_BATCH = 16
_MOST_BELIEVED = 24
_LEAST_SCORES = 3
_DESIGN, _DESIGN_PER_LOCUS, _LARGEST_DESIGN = 4, 1.0, 12
_PARENTS = 10
_FIRST_FIT, _CALL_FIT = 6, 2
"""The most steps that can be due, and that one call takes, in multiples of those for a result."""
_MARGINS = (0.1, 0.1, 0.1, 1.0)
"""How far beyond a front's ends gains count, in turn. The wide one pushes the ends out."""
_SMALL_GAIN, _EXPLORE_EVERY = math.log(2e-3), 3
"""While the models expect less, one search in so many holds a gene at an untried value."""


@dataclass(slots=True)
class SurrogateSolver(Solver):
    """Fits models to the results, evolves candidates on them, and proposes the worthiest.

    A batch may take several calls, all but the last of which give no rows. An asynchronous black
    box gets the rows that each call has found.
    """

    members: Population
    """The best first."""
    pending: Genes
    """The rows under way, and after them those of the batch being made."""
    pending_ids: Indices
    survivors: Genes
    """The last population on the models, from which the next evolution goes on."""
    stagnation: Stagnation
    hyperparameters: list[Hyperparameters] = field(default_factory=list)
    unfitted: int = _FIRST_FIT
    """How many results the hyperparameters have yet to follow."""
    searches: int = 0
    expected_gain: float = 0.0
    """The log of the latest one."""
    predicted_best: Genes | None = None

    @classmethod
    def start(cls, task: Task, known: Population) -> "SurrogateSolver":
        empty, stagnation = task.genome.empty(), Stagnation(20 + task.genome.length)
        solver = cls(task.empty_population(), empty, np.empty(0, np.int64), empty, stagnation)
        solver.adopt(task, known)
        return solver

    @np.errstate(all="ignore")  # results may be of any size, and what is not finite is passed over
    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        count = count or _BUILT_IN_BATCH
        design = min(_DESIGN + _DESIGN_PER_LOCUS * task.genome.length, _LARGEST_DESIGN)
        if (
            np.count_nonzero(np.isfinite(self.members.cost)) < _LEAST_SCORES
            or len(self.members) + len(self.pending) - self._made(first_id) < design
        ):
            self._fill_space(task, rng, count, first_id)
        else:
            self._think(task, rng, count, first_id)
        batch = self.pending[self.pending_ids >= first_id]
        return batch if len(batch) == count or task.asynchronous else batch[:0]

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        waiting = ~np.isin(self.pending_ids, scored.ids)
        self.pending, self.pending_ids = self.pending[waiting], self.pending_ids[waiting]
        before = self.members
        self.adopt(task, scored)
        self.stagnation.note(before, self.members, len(scored))

    def adopt(self, task: Task, immigrants: Population) -> None:
        joined = best_first(immigrants.join(self.members))  # newcomers win ties, to cross plateaus
        self.members = most_informative(joined, MOST_MEMBERS)
        self.unfitted = min(self.unfitted + len(immigrants), _FIRST_FIT)

    def is_done(self, incumbent: Population) -> bool:
        return self.stagnation.is_over()

    def population(self) -> Population:
        return self.members.take(np.arange(min(len(self.members), _POPULATION)))

    def centre(self) -> Genes | None:
        return self.predicted_best

    def _fill_space(self, task: Task, rng: Rng, count: int, first_id: int) -> None:
        inputs = Inputs(task.encoding)
        for _ in range(min(count, _MOST_BELIEVED)):
            self._add(distant_row(task, inputs, self._taken(), rng), first_id)
        self._add(task.encoding.sample(max(count - _MOST_BELIEVED, 0), rng), first_id)

    def _think(self, task: Task, rng: Rng, count: int, first_id: int) -> None:
        """Do one call's work: follow new results, and then add rows to the batch."""
        # A row that broke a formula was never scored.
        was_sent = np.isfinite(self.members.cost) | np.isinf(self.members.violation)
        known = self.members.take(np.flatnonzero(was_sent))
        effort = Effort.of(task, count_models(known), len(known))
        followed = min(self.unfitted, _CALL_FIT * effort.searches_per_call)
        steps = followed * effort.fit_steps
        model = BlackBoxModel(
            task, most_informative(known, effort.rows), self.hyperparameters, steps
        )
        self.unfitted -= followed
        if self.unfitted and not task.asynchronous:
            return
        acquisition = Acquisition(task, model, known, _MARGINS[self.searches % len(_MARGINS)])
        self.predicted_best = acquisition.front_genes[:1]
        believed = max(len(self.pending) - _MOST_BELIEVED, 0)
        for _ in range(effort.searches_per_call):
            if not (missing := count - self._made(first_id)):
                break
            if believed < len(self.pending):
                acquisition.believe(self.pending[believed:][:_MOST_BELIEVED])
            believed, wanted = len(self.pending), min(math.ceil(count / effort.searches), missing)
            self._add(self._search(acquisition, effort, wanted, rng), first_id)

    def _search(self, acquisition: Acquisition, effort: Effort, count: int, rng: Rng) -> Genes:
        """Return the worthiest row that evolution finds, and then the winners of tournaments in its
        first generation, which are more varied."""
        task, genome = acquisition.task, numbers(acquisition.task)
        front = numpy_generator(rng).permutation(acquisition.front_genes)
        parents = np.concatenate((front, self.members.genes[: max(_PARENTS - len(front), 3)]))
        genes = first_generation(task, parents, max(effort.offspring, 2 * count), rng)
        genes = np.concatenate((genes, self.survivors))
        self.searches += 1
        held = self._held_gene(task, rng)

        def repair(children: Genes) -> None:
            if held:
                children[:, held[0]] = held[1]
            project(acquisition.model, genome, children)
            task.repair(children, rng)

        evolved = Evolution(task, acquisition.worth, repair).run(genes, effort.generations, rng)
        if not held:
            self.survivors, self.expected_gain = evolved.survivors, evolved.worth
        tournaments = np.array_split(np.arange(len(genes)), count)[1:]
        winners = [each[evolved.first_worth[each].argmax()] for each in tournaments]
        return np.concatenate((evolved.survivors[:1], genes[winners]))

    def _held_gene(self, task: Task, rng: Rng) -> tuple[int, float] | None:
        """A model that has seen too little of a variable's range can be sure and wrong."""
        turn, phase = divmod(self.searches, _EXPLORE_EVERY)
        if phase or self.expected_gain > _SMALL_GAIN:
            return None
        locus = turn % task.genome.length
        return locus, untried_value(task, locus, self._taken(), rng)

    def _taken(self) -> Genes:
        return np.concatenate((self.members.genes, self.pending))

    def _made(self, first_id: int) -> int:
        """Count the rows of the batch being made."""
        return int(np.count_nonzero(self.pending_ids >= first_id))

    def _add(self, genes: Genes, first_id: int) -> None:
        next_id = first_id + self._made(first_id)
        self.pending = np.concatenate((self.pending, genes))
        self.pending_ids = np.append(self.pending_ids, next_id + np.arange(len(genes)))
