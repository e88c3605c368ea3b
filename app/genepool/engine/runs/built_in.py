"""A run on a built-in fitness: ask, evaluate and tell in one loop."""

from functools import cached_property

from genepool.engine.arrays import Genes
from genepool.engine.gate import score
from genepool.engine.landscape import Landscape
from genepool.engine.population import Population
from genepool.engine.runs.bursts import Bursts
from genepool.engine.runs.run import Run

STEPS_BEFORE_BURSTS = 64
"""A run shorter than this would not repay the setting up, or the first time, the compiling."""


class BuiltInRun(Run):
    _steps = 0

    def advance(self, until: float) -> None:
        state, landscape = self.state, self.task.landscape
        assert landscape is not None
        rows_at_once = landscape.rows_at_once()
        while state.generations <= self.hold_after and self.stop_reason() is None:
            left = self.budget - state.evaluations
            affordable = left if left < rows_at_once else rows_at_once
            if state.pending.awaited.size:
                self._continue_batch(landscape, affordable)
            elif not self._take_burst():
                self._take_step(landscape, affordable)
            if self.clock() >= until:
                return

    @cached_property
    def _bursts(self) -> Bursts | None:
        return Bursts.of(self)

    def _take_burst(self) -> bool:
        self._steps += 1
        is_due = self._steps > STEPS_BEFORE_BURSTS and self.state.generations > 0
        return is_due and self._bursts is not None and self._bursts.take_one()

    def _take_step(self, landscape: Landscape, affordable: int) -> None:
        first_ticket = self.state.asked
        genes = self.ask(None)
        if len(genes) > affordable:
            self.state.pending.add(genes, first_ticket)
            self._continue_batch(landscape, affordable)
        elif len(genes):
            self.tell(self._evaluate(landscape, genes, first_ticket))
        else:
            self.tell(self.task.nobody())

    def _continue_batch(self, landscape: Landscape, affordable: int) -> None:
        pending = self.state.pending
        rows = pending.unissued()[:affordable]
        part = pending.members.take(rows)
        pending.fill(rows, self._evaluate(landscape, part.genes, int(part.tickets[0])).scores)
        if pending.is_complete():
            self.tell(pending.pop_scored())

    def _evaluate(self, landscape: Landscape, genes: Genes, first_ticket: int) -> Population:
        task, state, values = self.task, self.state, self._values(genes)
        fitness, constraints = landscape.evaluate(values), task.constraints(values)
        scored, failures = score(task, genes, fitness, constraints, first_ticket)
        state.evaluations += len(genes)
        state.failures += failures
        self.note(scored)
        return scored
