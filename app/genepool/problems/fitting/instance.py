"""A fit as the engine sees it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from genepool.engine.algorithms.continuous.least_squares.memetic_fit import MemeticFit
from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.instance import Rows
from genepool.engine.core.parts import FieldError
from genepool.engine.core.regression import RESIDUALS_AT_ONCE, Regression
from genepool.engine.core.stop import Stop
from genepool.engine.core.task import Task
from genepool.engine.encodings.mixed import Mixed
from genepool.problems.fitting.losses import Loss
from genepool.problems.fitting.model import Model
from genepool.problems.fitting.report import describe_fit
from genepool.problems.fitting.restrictions import restrictions_at

_WORK_PER_CALL = 100_000_000
_DEFAULT_WORK = 20_000_000_000


@dataclass(eq=False)
class CurveFitting(Regression):
    model: Model
    loss: Loss
    _recent: deque[tuple[Genes, Floats]] = field(default_factory=deque)
    """The last candidates and their residuals, kept only to save computing them again."""
    _recent_rows: int = 0

    @property
    def observations(self) -> int:
        return len(self.model.counted)

    @property
    def is_smooth(self) -> bool:
        return self.loss.is_smooth

    def suggest_algorithm(self, task: Task) -> MemeticFit:
        return MemeticFit()

    @property
    def variable_names(self) -> list[str]:
        return self.model.names

    @np.errstate(all="ignore")
    def evaluate(self, values: Genes) -> Floats:
        residuals = self.model.residuals(np.asarray(values, float))
        self._remember(values, residuals)
        return self.loss.total(residuals)

    @np.errstate(all="ignore")
    def residuals(self, values: Genes) -> Floats:
        recent, self._recent, self._recent_rows = self._recent, deque(), 0
        parts: list[tuple[Genes, Floats]] = []
        missing = len(values)
        while recent and missing > 0:
            parts.insert(0, recent.pop())
            missing -= len(parts[0][0])
        if parts and np.array_equal(np.concatenate([rows for rows, _ in parts]), values):
            return np.concatenate([each for _, each in parts]) if parts[1:] else parts[0][1]
        return self.model.residuals(values)  # the run was resumed in the middle of this batch

    def reweigh(self, residuals: Floats) -> Floats:
        return self.loss.reweigh(residuals)

    @np.errstate(all="ignore")
    def report(self, values: Genes) -> dict[str, Any]:
        point = np.asarray(values, float).ravel()
        restrictions = restrictions_at(
            point, self.model, self.encoding, self.job_constraints, self.job_data
        )
        return describe_fit(self.model, self.loss, point, list(restrictions))

    def table(self, values: Genes) -> Rows:
        errors = self.report(values)["standard_errors"]
        return [
            {"parameter": name, "value": value, "standard_error": errors[name]}
            for name, value in zip(self.model.names, np.ravel(values).tolist(), strict=True)
        ]

    def decode(self, genes: Genes) -> list[Any]:
        candidates = self.encoding.decode(genes)
        if isinstance(self.encoding, Mixed):
            return candidates
        return [dict(zip(self.model.names, x, strict=True)) for x in candidates]

    def encode(self, x: Any) -> Genes:
        names = self.model.names
        if not isinstance(x, dict) or x.keys() != set(names):
            raise FieldError(f"Expected an object with a value for each of {', '.join(names)}")
        if isinstance(self.encoding, Mixed):
            return self.encoding.encode(x)
        try:
            return self.encoding.encode([x[name] for name in names])
        except FieldError as error:
            error.loc = tuple(names[at] if isinstance(at, int) else at for at in error.loc)
            raise

    def rows_at_once(self) -> int:
        return max(
            1, min(_WORK_PER_CALL // self._work, RESIDUALS_AT_ONCE // len(self.model.observed))
        )

    def default_stop(self) -> Stop:
        """Allow hundreds of descents, or on a large table as few as twenty."""
        count = len(self.model.names)
        ample = min(60_000 * count, 500_000)
        return Stop(evaluations=max(min(ample, _DEFAULT_WORK // self._work), 500 * (count + 5)))

    @property
    def _work(self) -> int:
        """The operations for a candidate, with those of the residuals and the loss."""
        return self.model.work + 10 * len(self.model.observed)

    def _remember(self, values: Genes, residuals: Floats) -> None:
        self._recent.append((values.copy(), residuals))
        self._recent_rows += len(values)
        probes = len(self.model.names) + 1
        enough = max(RESIDUALS_AT_ONCE // max(self.observations, 100), probes)
        while self._recent_rows - len(self._recent[0][0]) >= enough:
            self._recent_rows -= len(self._recent.popleft()[0])
