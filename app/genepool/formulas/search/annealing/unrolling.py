"""Builds the graph of a problem's formulas, with a node for each entry of each operation."""

import math
from collections.abc import Sequence

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.formulas import terms
from genepool.formulas.operands import Operand
from genepool.formulas.search.annealing import graph as kinds
from genepool.formulas.search.annealing.graph import Graph
from genepool.formulas.structure import Structure

_MOST_EDGES = 2_000_000
_SOURCE, _WEIGHT, _OFFSET = range(3)
_SENSES = {"<": kinds.STRICT, "<=": kinds.INEQUALITY, "==": kinds.EQUALITY}
_DIRECT = {
    "/": kinds.QUOTIENT,
    "==": kinds.EQUAL,
    "<=": kinds.AT_MOST,
    "abs": kinds.ABS,
    "floor": kinds.FLOOR,
    "exp": kinds.EXP,
    "sin": kinds.SINE,
    **dict.fromkeys(("^", "**", "pow"), kinds.POWER),
    **dict.fromkeys(("log", "ln"), kinds.LOG),
    **dict.fromkeys(("if", "where"), kinds.CHOICE),
}

Edges = Floats
"""For each entry of a list, the source, the weight and the offset that give it."""


class _UnsupportedError(Exception):
    """A function that has no kind of node, or a graph too large to help."""


def unroll(structure: Structure) -> Graph | None:
    builder = _Builder(structure)
    try:
        with np.errstate(all="ignore"):
            roots = [
                (_scaled(builder.edges(structure.objective), structure.sign)[None], kinds.COST)
            ]
            roots += map(builder.root, structure.conditions)
            return builder.finish(roots)
    except _UnsupportedError:
        return None


class _Builder:
    def __init__(self, structure: Structure) -> None:
        self._domain = domain = structure.domain
        self._nodes, self._edge_count = len(domain), 0
        self._groups: list[tuple[int, Edges]] = []
        """Runs of nodes of one kind, with a row of edges for each node."""
        self._truths: list[Indices] = []
        self._tables = [np.full(1, np.nan)]

    def root(self, condition: Operand) -> tuple[Edges, int]:
        if (comparison := terms.comparison(condition)) is None:
            return _negated(self.edges(condition))[:, None], kinds.INEQUALITY
        lesser, symbol, greater = comparison
        sides = _side_by_side([self.edges(lesser), _scaled(self.edges(greater), -1.0)])
        return sides, _SENSES[symbol]

    def finish(self, roots: Sequence[tuple[Edges, int]]) -> Graph:
        senses = np.concatenate([np.full(len(self._add(kinds.SUM, rows)), s) for rows, s in roots])
        domain, groups = self._domain, self._groups
        counts = [len(domain), *(len(rows) for _, rows in groups)]
        sizes = np.repeat([0, *(rows.shape[1] for _, rows in groups)], counts)
        sources, weights, offsets = np.vstack([rows.reshape(-1, 3) for _, rows in groups]).T.copy()
        sources, is_used = sources.astype(np.int64), weights != 0
        uses = np.flatnonzero(is_used)[sources[is_used].argsort(kind="stable")]
        first_use = sources[uses].searchsorted(np.arange(self._nodes + 1))
        low, high = np.full(self._nodes, -np.inf), np.full(self._nodes, np.inf)
        for nodes in self._truths:
            low[nodes], high[nodes] = 0.0, 1.0
        low[: len(domain)], high[: len(domain)] = domain.low, domain.high
        matters = (np.diff(first_use)[: len(domain)] > 0) & (domain.low < domain.high)
        if not (matters & domain.whole).any():
            raise _UnsupportedError
        return Graph(
            kinds=np.repeat([kinds.VARIABLE, *(kind for kind, _ in groups)], counts),
            low=low,
            high=high,
            first_edge=np.append(0, sizes.cumsum()),
            sources=sources,
            weights=weights,
            offsets=offsets,
            first_use=first_use,
            users=np.arange(self._nodes).repeat(sizes)[uses],
            use_weights=weights[uses],
            table=np.concatenate(self._tables),
            senses=senses,
            movable=np.flatnonzero(matters),
            whole=domain.whole,
        )

    def edges(self, operand: Operand) -> Edges:
        if operand.constant:
            return _fixed(operand.value)
        edges = self._unroll(operand.term, [self.edges(part) for part in operand.term.parts])
        if operand.truth:
            is_itself = (edges[:, _WEIGHT] == 1) & (edges[:, _OFFSET] == 0)
            is_negated = (edges[:, _WEIGHT] == -1) & (edges[:, _OFFSET] == 1)
            self._truths.append(edges[is_itself | is_negated, _SOURCE].astype(np.int64))
        return edges

    def _unroll(self, term: terms.Term, parts: list[Edges]) -> Edges:
        domain = self._domain
        match term:
            case terms.Loci(indices=loci) if domain.plain[loci].all():
                return np.column_stack((loci, domain.step[loci], domain.first[loci]))
            case terms.Take(indices=indices):
                return parts[0][indices]
            case terms.Join():
                return np.vstack(parts)
            case terms.Reduce(name=name, groups=groups):
                return self._reduce(name, parts[0].reshape(groups, -1, 3))
            case terms.RunningSum(groups=groups):
                earlier = _plain(self._nodes - 1 + np.arange(len(parts[0])))
                earlier[:: len(earlier) // groups] = 0.0
                return self._add(kinds.SUM, _side_by_side([parts[0], earlier]))
            case terms.Lookup(table=table):
                start = sum(map(len, self._tables))
                self._tables.append(table)
                return self._add(kinds.LOOKUP, _scaled(parts[0], 1.0, start)[:, None])
            case terms.Position(shape=shape):
                return (
                    self._call("+", [_scaled(parts[0], shape[1]), parts[1]])
                    if shape[1:]
                    else parts[0]
                )
            case terms.Call(name=name):
                return self._call(name, parts)
            case terms.Chain(names=names):
                return self._chain(names, parts)
        raise _UnsupportedError

    def _chain(self, names: Sequence[str], parts: list[Edges]) -> Edges:
        if names[0] in ("+", "-") and len(parts) > 2:
            signs = [1.0, *(1.0 if name == "+" else -1.0 for name in names)]
            return self._reduce("sum", _side_by_side(list(map(_scaled, parts, signs))))
        if names[0] in ("min", "max", "and", "or"):
            return self._reduce(names[0], _side_by_side(parts))
        result = parts[0]
        for name, part in zip(names, parts[1:], strict=True):
            result = self._call(name, [result, part])
        return result

    def _call(self, name: str, parts: list[Edges]) -> Edges:
        a, b = parts[0], parts[-1]
        if name in ("+", "*") and not a[:, _WEIGHT].any():
            a, b = b, a
        fixed = None if b[:, _WEIGHT].any() else b[:, _OFFSET]
        match name:
            case "+":
                return (
                    _scaled(a, 1.0, fixed)
                    if fixed is not None
                    else self._reduce("sum", _side_by_side(parts))
                )
            case "*":
                return (
                    _scaled(a, fixed)
                    if fixed is not None
                    else self._reduce("prod", _side_by_side(parts))
                )
            case "/" if fixed is not None:
                return _scaled(a, 1 / fixed)
            case "-":
                return self._call("+", [a, _scaled(b, -1.0)])
            case "negative":
                return _scaled(a, -1.0)
            case "not":
                return _negated(a)
            case ">=":
                return self._call("<=", [b, a])
            case "<" | ">" | "!=":
                return _negated(self._call({"<": ">=", ">": "<=", "!=": "=="}[name], parts))
            case "sqrt":
                return self._call("^", [a, _fixed(0.5)])
            case "cos":
                return self._call("sin", [_scaled(a, 1.0, math.pi / 2)])
            case "log2" | "log10":
                return _scaled(self._call("log", parts), 1 / math.log(int(name[3:])))
            case "ceil":
                return _scaled(self._call("floor", [_scaled(a, -1.0)]), -1.0)
            case "%" | "mod":
                times = self._call("floor", [self._call("/", parts)])
                return self._call("-", [a, self._call("*", [times, b])])
            case "hypot":
                return self._reduce("norm", _side_by_side(parts))
            case "clip":
                return self._chain(["min"], [self._chain(["max"], parts[:2]), b])
        if name not in _DIRECT:
            raise _UnsupportedError
        return self._add(_DIRECT[name], _side_by_side(parts))

    def _reduce(self, name: str, rows: Edges) -> Edges:
        match name:
            case "sum" | "prod":
                return self._add(kinds.SUM if name == "sum" else kinds.PRODUCT, rows)
            case "max" | "any" | "or":
                return self._add(kinds.MAXIMUM, rows)
            case "min" | "all" | "and":
                return _negated(self._add(kinds.MAXIMUM, _negated(rows)))
            case "mean":
                return _scaled(self._reduce("sum", rows), 1 / rows.shape[1])
            case "norm":
                return self._root_of(self._reduce("sum", self._squared(rows)))
            case "var":
                square_of_mean = self._squared(self._reduce("mean", rows))
                return self._call("-", [self._reduce("mean", self._squared(rows)), square_of_mean])
            case "std":
                return self._root_of(self._reduce("var", rows))
        raise _UnsupportedError

    def _squared(self, edges: Edges) -> Edges:
        return self._call("^", [edges.reshape(-1, 3), _fixed(2.0)]).reshape(edges.shape)

    def _root_of(self, squares: Edges) -> Edges:
        # Rounding error may leave a sum of squares just below 0.
        return self._call("sqrt", [self._call("abs", [squares])])

    def _add(self, kind: int, rows: Edges) -> Edges:
        self._edge_count += rows.size // 3
        if self._edge_count > _MOST_EDGES:
            raise _UnsupportedError
        self._groups.append((kind, rows))
        self._nodes += len(rows)
        return _plain(np.arange(self._nodes - len(rows), self._nodes))


def _plain(nodes: Indices) -> Edges:
    return np.column_stack((nodes, np.ones(len(nodes)), np.zeros(len(nodes))))


def _fixed(numbers: Floats | float) -> Edges:
    offsets = np.reshape(numbers, -1)
    return np.column_stack((np.zeros((len(offsets), 2)), offsets))


def _scaled(edges: Edges, factor: Floats | float, shift: Floats | float = 0.0) -> Edges:
    sources, weights, offsets = np.moveaxis(edges, -1, 0)
    return np.stack(np.broadcast_arrays(sources, weights * factor, offsets * factor + shift), -1)


def _negated(truths: Edges) -> Edges:
    return _scaled(truths, -1.0, 1.0)


def _side_by_side(parts: Sequence[Edges]) -> Edges:
    if len(parts) * max(map(len, parts)) > _MOST_EDGES:
        raise _UnsupportedError
    return np.stack(np.broadcast_arrays(*parts), axis=1)
