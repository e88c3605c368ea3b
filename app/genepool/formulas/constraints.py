"""A job's constraint formulas.

A condition becomes its excess: by how much it is broken, or at 0 and below, the room that is left.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.parts import within
from genepool.engine.encodings.mixed import Mixed
from genepool.formulas.binding import Scope, links_of
from genepool.formulas.lists import common_shape
from genepool.formulas.operands import Operand, Step, derived, in_turn
from genepool.formulas.syntax import FormulaError, Node, parse, pointing_into
from genepool.formulas.variables import variables_of

EQUALITY_TOLERANCE = 1e-6
"""How closely real numbers must agree: relatively, or absolutely where one side is 0."""

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def compile_constraints(
    formulas: list[str], encoding: Encoding, names: Sequence[str] = (), forced: Sequence[str] = ()
) -> Callable[[Genes], Floats]:
    """Return the function from `encoding.values(genes)` to a column for each formula."""
    variables = variables_of(encoding, names, forced)
    scope, steps = Scope.of(variables.operands), []
    for index, formula in enumerate(formulas):
        scope.used.clear()
        with within(index), pointing_into(formula), np.errstate(all="ignore"):
            tree = parse(formula)
            step = _over_entries(_excess(scope, tree, negated=False))
            if not scope.used:
                raise FormulaError("A constraint must use a variable", tree)
        if isinstance(encoding, Mixed):
            spans = [encoding.spans[name] for name in scope.used if encoding.variables[name].when]
            if spans:
                step = partial(_unless_inactive, step, [span.start for span in spans])
        steps.append(step)
    return variables.program(steps, scope.work)


def _excess(scope: Scope, node: Node, negated: bool) -> Operand:
    if node.kind == "not":
        return _excess(scope, node.parts[0], not negated)
    if node.kind == "logic":
        parts = [_excess(scope, part, negated) for part in node.parts]
        return _join(parts, node, needs_all=(node.operators[0].text == "and") != negated)
    if node.kind == "comparison":
        parts = [_link_excess(scope, *link, negated) for link in links_of(node)]
        return _join(parts, node, needs_all=not negated)
    if node.kind == "call" and node.text == "all" and len(node.parts) == 1 and not negated:
        inner = _excess(scope, node.parts[0], negated)
        return derived(_over_entries(inner), [inner], None)
    return _from_truth(scope, scope.condition(node), node, negated)


def _link_excess(scope: Scope, left: Node, operator: Node, right: Node, negated: bool) -> Operand:
    if operator.text == "in":
        return _from_truth(scope, scope.link(left, operator, right), operator, negated)
    sides = scope.sides(left, operator, right)
    symbol = _OPPOSITE[operator.text] if negated else operator.text
    is_exact = all(side.whole for side in sides)
    is_zero = any(side.constant and not side.value.any() for side in sides)

    def excess(a: Floats, b: Floats) -> Floats:
        if symbol in ("==", "!="):
            scale = 0.0 if is_exact else 1.0 if is_zero else np.maximum(abs(a), abs(b))
            gap = abs(a - b) - EQUALITY_TOLERANCE * scale
            gap = gap if symbol == "==" else -gap
        else:
            gap = a - b if symbol in ("<", "<=") else b - a
        if symbol in ("<", ">", "!="):  # a tie breaks these, by the least that the sides can differ
            least = 1.0 if is_exact else np.spacing(np.maximum(abs(a), 1e-150))
            return gap + least if is_exact else np.where(gap == 0, least, gap)
        return gap

    return scope.combine(excess, sides, operator)


def _from_truth(scope: Scope, truth: Operand, node: Node, negated: bool) -> Operand:
    return scope.combine(lambda holds: holds if negated else 1.0 - holds, [truth], node)


def _join(parts: list[Operand], node: Node, *, needs_all: bool) -> Operand:
    length, present = common_shape(parts, node)
    join = _all_of if needs_all else _any_of
    run = in_turn(parts[0], [(join, part) for part in parts[1:]])
    return derived(run, parts, length, present=present)


def _all_of(a: Floats, b: Floats) -> Floats:
    """Add up what is broken, so that mending either part counts. An undefined part decides last."""
    broken = np.fmax(a, 0.0) + np.fmax(b, 0.0)
    return np.where(broken > 0, broken, np.maximum(a, b))


def _any_of(a: Floats, b: Floats) -> Floats:
    nearest = np.fmin(a, b)
    return np.where(nearest <= 0, nearest, np.minimum(a, b))


def _over_entries(excess: Operand) -> Step:
    """A condition on a list must hold for every entry."""
    if excess.length is None:
        return excess.run

    def run(rows: Floats) -> Floats:
        entries = excess.run(rows)
        if excess.present:
            entries = np.where(excess.present(rows), entries, 0.0)
        broken = np.maximum(entries, 0.0).sum(axis=1, keepdims=True)
        return np.where(broken > 0, broken, entries.max(axis=1, keepdims=True))

    return run


def _unless_inactive(step: Step, conditional_loci: list[int], rows: Floats) -> Floats:
    """A constraint does not apply where it would need a variable that is inactive."""
    excess = step(rows)
    inactive = np.isnan(rows[:, conditional_loci]).any(axis=1, keepdims=True)
    return np.where(inactive & np.isnan(excess), 0.0, excess)
