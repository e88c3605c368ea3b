from functools import cached_property
from itertools import accumulate, pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Flags, Floats, Genes
from genepool.engine.encoding import Encoding
from genepool.engine.genomes import Numbers
from genepool.engine.parts import FieldError, within
from genepool.engine.variables.choices import BooleanVariable, CategoricalVariable
from genepool.engine.variables.collections import PermutationVariable, SubsetVariable
from genepool.engine.variables.conditions import Conditions, count_combinations, read_conditions
from genepool.engine.variables.numbers import IntegerVariable, NumberVariable, RealVariable

MAX_VARIABLES = 1000
MAX_LOCI = 10_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
AnyVariable = Annotated[
    RealVariable
    | IntegerVariable
    | BooleanVariable
    | CategoricalVariable
    | SubsetVariable
    | PermutationVariable,
    Field(discriminator="type"),
]


class Column(NamedTuple):
    """One variable over a population."""

    values: Genes
    """Floats, integers, booleans, or for a category its choices as objects. A subset has a row of
    booleans for each individual, and a permutation a row of item indices."""
    active: Flags
    """Where the variable's conditions hold. Elsewhere its value means nothing."""


class Mixed(Encoding):
    """Named variables of any types. A candidate is an object such as `{"rate": 0.01}`."""

    type: Literal["mixed"] = "mixed"
    variables: dict[Name, AnyVariable] = Field(min_length=1, max_length=MAX_VARIABLES)
    """Each variable by its name."""

    def resolve(self) -> Self:
        variables = {}
        for name, variable in self.variables.items():
            with within("variables", name):
                variables[name] = variable.resolve()
        with within("variables"):
            read_conditions(variables)
        resolved = self.replace(variables=variables)
        if resolved.dimensions > MAX_LOCI:
            raise FieldError(f"There are more than {MAX_LOCI} variables and items", "variables")
        return resolved

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Each variable's loci."""
        ends = accumulate((len(each.loci()) for each in self.variables.values()), initial=0)
        return {
            name: slice(*span) for name, span in zip(self.variables, pairwise(ends), strict=True)
        }

    def build_genome(self) -> Numbers:
        loci = [locus for variable in self.variables.values() for locus in variable.loci()]
        low, high, whole, nominal = np.array(loci, float).T.copy()
        return Numbers(len(loci), "mixed", low, high, whole > 0, nominal > 0)

    def count_candidates(self) -> int:
        return self._count

    def values(self, genes: Genes) -> Floats:
        """Return a column per locus, in which numeric variables have the user's own units."""
        values = np.empty_like(genes)
        for name, span in self.spans.items():
            values[:, span] = self.variables[name].values(genes[:, span])
        return values

    def plain(self, genes: Genes) -> Floats:
        """Return genes for the same candidates, in which equal subsets and orders look alike."""
        return np.hstack(
            [self.variables[name].plain(genes[:, at]) for name, at in self.spans.items()]
        )

    @cached_property
    def choice_loci(self) -> Flags:
        """The loci of everything but numbers."""
        flags = [not isinstance(each, NumberVariable) for each in self.variables.values()]
        return np.repeat(flags, [span.stop - span.start for span in self.spans.values()])

    def columns(self, values: Floats) -> dict[str, Column]:
        """Return every variable by name, from the array that `values` gave."""
        active = self._active(values)
        return {
            name: Column(self.variables[name].column(values[:, span]), active[name])
            for name, span in self.spans.items()
        }

    def active_loci(self, genes: Genes) -> Flags:
        """Return which of each row's loci have an effect on its candidate."""
        flags = np.ones(genes.shape, bool)
        if any(self._conditions.values()):
            for name, active in self._active(self.values(genes)).items():
                flags[:, self.spans[name]] = active[:, None]
        return flags

    def decode(self, genes: Genes) -> list[Any]:
        values = self.values(genes)
        columns = [
            self.variables[name].decode(values[:, span]) for name, span in self.spans.items()
        ]
        candidates = [dict(zip(self.spans, row, strict=True)) for row in zip(*columns, strict=True)]
        for name, active in self._active(values).items():
            for row in np.flatnonzero(~active).tolist() if self._conditions[name] else ():
                del candidates[row][name]
        return candidates

    def encode(self, x: Any) -> Genes:
        if not isinstance(x, dict):
            raise FieldError("Expected an object with a value for each variable")
        genes = self._middle.copy()
        for name, value in x.items():
            with within(name):
                if name not in self.variables:
                    raise FieldError(f"There is no variable named {name!r}")
                genes[0, self.spans[name]] = self.variables[name].encode(value)
        active = self.active_loci(genes)[0]
        for name in self._conditions:
            if active[self.spans[name].start] != (name in x):
                inactive = "Must be left out, since its `when` does not hold"
                raise FieldError(inactive if name in x else "Required", name)
        return genes

    def _active(self, values: Floats) -> dict[str, Flags]:
        always, active = np.ones(len(values), bool), dict[str, Flags]()
        for name, needs in self._conditions.items():
            active[name] = always
            for other, levels in needs.items():
                holds = (values[:, self.spans[other]] == list(levels)).any(axis=1)
                active[name] = active[name] & active[other] & holds
        return active

    @cached_property
    def _conditions(self) -> Conditions:
        return read_conditions(self.variables)

    @cached_property
    def _count(self) -> int:
        return count_combinations(self.variables, self._conditions)

    @cached_property
    def _middle(self) -> Genes:
        """The genes of the variables that a user's candidate leaves out."""
        genome = self.build_genome()
        middle = (genome.low + genome.high) / 2
        return np.where(genome.whole, np.floor(middle), middle)[None]
