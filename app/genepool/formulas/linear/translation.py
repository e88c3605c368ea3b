"""Translates bound formulas into a linear model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from genepool.engine.arrays import Indices
from genepool.formulas import terms
from genepool.formulas.domain import Domain
from genepool.formulas.functions import COMPARE
from genepool.formulas.linear.affine import Affine, NotLinearError, check_size
from genepool.formulas.linear.model import Model
from genepool.formulas.linear.tables import Tables
from genepool.formulas.operands import Operand
from genepool.formulas.variables import Variables

_FEW_LEVELS = 32
"""Up to here a table gives a condition a tighter form than an inequality with a big constant."""


class Translation:
    """Its methods raise `NotLinearError`."""

    def __init__(self, domain: Domain, variables: Variables) -> None:
        self.model, self._domain = Model(domain), domain
        self._tables = Tables(self.model, domain, variables)

    @np.errstate(all="ignore")
    def require(self, condition: Operand) -> None:
        for part in terms.conjuncts(condition):
            if (found := terms.comparison(part)) is None:
                self._require("<=", -self.affine(part) + 1.0)
            else:
                self._require(found.symbol, self.affine(found.lesser) - self.affine(found.greater))

    @np.errstate(all="ignore")
    def affine(self, operand: Operand) -> Affine:
        if operand.constant:
            return Affine.fixed(operand.value)
        is_test = operand.truth and not isinstance(operand.term, terms.Loci)
        if is_test and self._tables.levels(operand) <= _FEW_LEVELS:
            return self._tables.tabulate(operand)
        try:
            result = self._translate(operand.term)
        except NotLinearError:
            return self._tables.tabulate(operand)
        if operand.truth:
            return replace(result, low=result.low.clip(0, 1), high=result.high.clip(0, 1))
        return result

    def _require(self, symbol: str, gap: Affine) -> None:
        model = self.model
        excess, _ = model.in_units(gap, strict=symbol == "<")
        if symbol != "==":
            model.at_most_zero(excess)
            return
        model.equal_to_zero(excess)
        # Where the two directions round apart, no whole number of units meets the equality.
        model.at_most_zero(Affine.fixed((excess.offset + model.in_units(-gap)[0].offset).max()))

    def _translate(self, term: terms.Term) -> Affine:
        match term:
            case terms.Loci(indices=indices):
                return self._loci(indices)
            case terms.Take(indices=indices):
                return self.affine(term.parts[0]).take(indices)
            case terms.Join():
                return Affine.joined([self.affine(part) for part in term.parts])
            case terms.Reduce(name=name, groups=groups):
                return self._reduce(name, self.affine(term.parts[0]), groups)
            case terms.RunningSum(groups=groups):
                values = self.affine(term.parts[0])
                size = len(values) // groups
                check_size(len(values) * size // 2)
                starts = size * np.arange(groups)[:, None]
                totals, addends = ((starts + each).ravel() for each in np.tril_indices(size))
                return values.take(addends).sums(totals)
            case terms.Call(name=name):
                return self._call(name, [self.affine(part) for part in term.parts])
            case terms.Chain(names=names):
                return self._chain(names, [self.affine(part) for part in term.parts])
        raise NotLinearError

    def _loci(self, loci: Indices) -> Affine:
        domain = self._domain
        if not domain.plain[loci].all():
            raise NotLinearError
        columns = Affine.of_columns(loci, domain.low[loci], domain.high[loci])
        return columns * domain.step[loci] + domain.first[loci]

    def _reduce(self, name: str, values: Affine, groups: int) -> Affine:
        size = len(values) // groups
        match name:
            case "sum":
                return values.sums(np.arange(len(values)) // size)
            case "mean":
                return self._reduce("sum", values, groups) * (1 / size)
            case "max" | "any" | "or":
                return self.model.maximum(values, groups)
            case "min" | "all" | "and":
                return -self.model.maximum(-values + 1.0, groups) + 1.0
            case "prod" if self.model.is_binary(values):
                return self._reduce("min", values, groups)
        raise NotLinearError

    def _across(self, name: str, parts: Sequence[Affine]) -> Affine:
        """Reduce several lists entry by entry."""
        length = max(map(len, parts))
        joined = Affine.joined([part.spread(length) for part in parts])
        order = np.arange(len(joined)).reshape(len(parts), length).T.ravel()
        return self._reduce(name, joined.take(order), length)

    def _chain(self, names: Sequence[str], parts: Sequence[Affine]) -> Affine:
        if names[0] in ("+", "-"):
            signed = [
                -part if name == "-" else part
                for name, part in zip("+" + "".join(names), parts, strict=True)
            ]
            return self._across("sum", signed)
        if names[0] in ("min", "max", "and", "or"):
            return self._across(names[0], parts)
        result = parts[0]
        for name, part in zip(names, parts[1:], strict=True):
            result = self._call(name, [result, part])
        return result

    def _call(self, name: str, parts: Sequence[Affine]) -> Affine:
        model, a, b = self.model, parts[0], parts[-1]
        if name in COMPARE:
            return self._compare(name, a - b)
        match name:
            case "negative":
                return -a
            case "not":
                return -a + 1.0
            case "*":
                return model.product(a, b)
            case "/" if b.is_fixed:
                return a * (1 / b.offset)
            case "abs":
                magnitude = self._across("max", [a, -a])
                return replace(magnitude, low=magnitude.low.clip(0))
            case "clip":
                return self._across("min", [self._across("max", parts[:2]), b])
            case "floor":
                return model.floor(a)
            case "ceil":
                return -model.floor(-a)
            case "%" | "mod" if b.is_fixed:
                return a - model.floor(a * (1 / b.offset)) * b.offset
            case "if" | "where" if model.is_binary(a):
                return b + model.product(a, parts[1] - b)
        raise NotLinearError

    def _compare(self, symbol: str, gap: Affine) -> Affine:
        if symbol in ("==", "!="):
            equal = self._across("and", [self.model.indicator(each) for each in (gap, -gap)])
            return equal if symbol == "==" else -equal + 1.0
        return self.model.indicator(-gap if symbol[0] == ">" else gap, strict=len(symbol) == 1)
