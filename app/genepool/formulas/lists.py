"""What a formula can do with a list, and with the labels of items."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genepool.engine.arrays import Flags, Floats
from genepool.engine.core.encoding import MAX_LENGTH
from genepool.formulas import terms
from genepool.formulas.functions import REDUCTIONS, reduce_groups
from genepool.formulas.operands import Operand, Step, constant, derived, take
from genepool.formulas.syntax import FormulaError, Node
from genepool.spelling import suggest

_WORDS = {"true": True, "false": False, "null": None}


def common_shape(
    operands: Sequence[Operand], node: Node
) -> tuple[int | None, Callable[[Floats], Flags] | None]:
    """Return the length of an entrywise result, and which of its entries exist."""
    lengths = sorted({each.length for each in operands if each.length})
    if len(lengths) > 1:
        raise FormulaError(f"Lists of {lengths[0]} and {lengths[-1]} entries do not match", node)
    masks = list(dict.fromkeys(each.present for each in operands if each.present))
    if len(masks) > 1:
        return lengths[0], lambda rows: np.logical_and.reduce([mask(rows) for mask in masks])
    return lengths[0] if lengths else None, masks[0] if masks else None


def gather(entries: Sequence[Operand], node: Node) -> Operand:
    if any(each.length for each in entries):
        raise FormulaError("A list holds single numbers, not lists", node)

    def run(rows: Floats) -> Floats:
        table = np.empty((len(rows), len(entries)))
        for column, entry in enumerate(entries):
            table[:, column : column + 1] = entry.run(rows)
        return table

    whole, truth = all(each.whole for each in entries), all(each.truth for each in entries)
    return derived(run, terms.Join(tuple(entries)), len(entries), whole=whole, truth=truth)


def counting(ends: list[int], node: Node) -> Operand:
    start, stop = [0, *ends][-2:]
    if not 0 < stop - start <= MAX_LENGTH:
        raise FormulaError(f"A range has 1 to {MAX_LENGTH:,} entries", node)
    return constant(np.arange(stop - start, dtype=np.float64) + float(start))


def pick(target: Operand, index: int, node: Node) -> Operand:
    length = _length(target, node)
    if not (0 if target.present else -length) <= index < length:
        raise FormulaError(f"The index must be from 0 to {length - 1}", node)
    return take(target, np.array([index % length]), is_list=False)


def cut(target: Operand, span: slice, node: Node) -> Operand:
    if target.present and any((end or 0) < 0 for end in (span.start, span.step)):
        raise FormulaError("A sequence varies in length, so count from its start", node)
    if span.step == 0 or not (kept := range(_length(target, node))[span]):
        raise FormulaError(f"This slice of {target.length} entries is empty", node)
    part, present = take(target, np.arange(_length(target, node))[span]), target.present
    if present is None:
        return part
    dropped = max(-(span.stop or 0), 0)  # x[:-1] ends one before each candidate's own end
    return replace(
        part,
        present=lambda rows: present(rows)[:, dropped:][:, span.start :: span.step][:, : len(kept)],
    )


def reduce(target: Operand, call: Node) -> Operand:
    length, name, present = _length(target, call), call.text, target.present
    if name == "len" and target.items:
        name = "sum"
    elif name == "len" and not present:
        return constant(length)

    def run(rows: Floats) -> Floats:
        return reduce_groups(name, target.run(rows), 1, present(rows) if present else True)

    whole = name == "len" or (REDUCTIONS[name].keeps_whole and target.whole)
    term = terms.Reduce((target,), name, 1)
    return derived(run, term, None, whole=whole, truth=name in ("all", "any"))


def running_sum(target: Operand, node: Node) -> Operand:
    def run(rows: Floats) -> Floats:
        return target.run(rows).cumsum(axis=1)

    term = terms.RunningSum((target,))
    return derived(run, term, _length(target, node), whole=target.whole, present=target.present)


def contains(target: Operand, item: Node) -> Operand:
    if item.kind == "text" and item.text in target.forced:
        return _flag(lambda rows: np.ones((len(rows), 1)), target)
    if target.items:
        return pick(target, int(entry_for(item, target.items).value), item)
    found = position(target, item).run
    return _flag(lambda rows: 1.0 - np.isnan(found(rows)), target)


def position(target: Operand, item: Node) -> Operand:
    """Return the index at which an item first occurs, which is undefined if it does not."""
    _length(target, item)
    if target.items or not is_literal(item):
        raise FormulaError('Expected a list in order and an item, as in position(x, "a")', item)
    entry = entry_for(item, target.labels).value

    def run(rows: Floats) -> Floats:
        matches = target.run(rows) == entry
        if target.present:
            matches &= target.present(rows)
        return np.where(matches.any(axis=1), matches.argmax(axis=1), np.nan)[:, None]

    return derived(run, terms.Term((target,)), None, whole=True)


def is_literal(node: Node) -> bool:
    if node.kind == "negative":
        return node.parts[0].kind == "number"
    return node.kind in ("text", "number") or (node.kind == "name" and node.text in _WORDS)


def entry_for(literal: Node, labels: Sequence[Any] | None) -> Operand:
    """Return the number that stands for a literal: itself, or its position among the labels."""
    value = _literal_value(literal)
    if labels is None:
        if value is None or isinstance(value, str):
            raise FormulaError(
                "This is compared with numbers. Put backticks around a name", literal
            )
        return constant(value)
    for index, label in enumerate(labels):
        if label == value and isinstance(label, bool) == isinstance(value, bool):
            return constant(index)
    hint = suggest(str(value), map(str, labels))
    raise FormulaError(f"{str(value)[:80]!r} is not one of the labels. {hint}", literal)


def _literal_value(literal: Node) -> Any:
    if literal.kind == "negative":
        return -float(literal.parts[0].text)
    if literal.kind == "name":
        return _WORDS[literal.text]
    return float(literal.text) if literal.kind == "number" else literal.text


def _flag(run: Step, target: Operand) -> Operand:
    return derived(run, terms.Term((target,)), None, whole=True, truth=True)


def _length(target: Operand, node: Node) -> int:
    if target.length is None:
        raise FormulaError("This needs a list, not a single number", node)
    return target.length
