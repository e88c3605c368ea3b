"""A run on a built-in fitness: ask, evaluate and tell in one loop."""

from genepool.engine.arrays import Genes
from genepool.engine.gate import score
from genepool.engine.landscape import Landscape
from genepool.engine.population import Population
from genepool.engine.runs.run import Run


class BuiltInRun(Run):
    def advance(self, until: float) -> None:
        state, landscape, clock = self.state, self.task.landscape, self.clock
        assert landscape is not None
        rows_at_once = landscape.rows_at_once()
        while state.generations <= self.hold_after and self.stop_reason() is None:
            left = self.budget - state.evaluations
            affordable = left if left < rows_at_once else rows_at_once
            if state.pending.awaited.size:
                self._continue_batch(landscape, affordable)
            else:
                first_ticket = state.asked
                genes = self.ask(None)
                if 0 < len(genes) <= affordable:
                    scored = self._evaluate(landscape, genes, first_ticket)
                    if self.tell(scored) and self._seconds_at_row < until:
                        continue  # the history has just read the clock
                elif len(genes):
                    state.pending.add(genes, first_ticket)
                    self._continue_batch(landscape, affordable)
                else:
                    self.tell(self.task.nobody())
            if clock() >= until:
                return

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
