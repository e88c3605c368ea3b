"""A job's constraints, linearized at a fit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Floats
from genepool.engine.core.encoding import Encoding
from genepool.formulas.data import Constants
from genepool.formulas.syntax import Node, parse
from genepool.formulas.variables import variables_of
from genepool.problems.fitting.model import Model
from genepool.problems.fitting.slopes import usual_steps


class Restriction(NamedTuple):
    """One comparison of a constraint."""

    formula: str
    is_equality: bool
    gap: float
    """The left side less the right side."""
    normal: Floats
    """The gap's gradient."""


def restrictions_at(
    point: Floats, model: Model, encoding: Encoding, formulas: list[str], data: Constants
) -> Iterator[Restriction]:
    variables = variables_of(encoding, model.names)
    scope = variables.scope(data)
    steps = np.maximum(usual_steps(model, point), 1e-6 * np.minimum(model.high - model.low, 1e-3))
    probes = np.vstack((point, point + np.diag(steps), point - np.diag(steps)))
    rows = variables.to_numbers(probes)
    for formula in formulas:
        for left, symbol, right, is_required in _comparisons(parse(formula)):
            gaps = scope.number(left).run(rows) - scope.number(right).run(rows)
            for gap in np.broadcast_to(gaps, np.broadcast_shapes(gaps.shape, (len(rows), 1))).T:
                above, below = np.split(gap[1:], 2)
                normal = np.where(steps > 0, (above - below) / (2 * steps), 0.0)
                if np.isfinite(normal).all() and normal.any():
                    yield Restriction(formula, is_required and symbol == "==", gap[0], normal)


def _comparisons(node: Node, is_required: bool = True) -> Iterator[tuple[Node, str, Node, bool]]:
    """Give each with whether it must hold as written, which under `or` and `not` it need not."""
    if node.kind == "comparison":
        for left, operator, right in zip(node.parts, node.operators, node.parts[1:], strict=False):
            if operator.text != "in":
                yield left, operator.text, right, is_required
    elif node.kind in ("logic", "not") or (node.kind == "call" and node.text in ("all", "any")):
        needs_all = (node.operators[0] if node.kind == "logic" else node).text in ("and", "all")
        for part in node.parts:
            yield from _comparisons(part, is_required and needs_all)
