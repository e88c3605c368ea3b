from functools import cached_property
from itertools import accumulate, pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Flags, Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.parts import FieldError, within
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.encodings.variables.choices import BooleanVariable, CategoricalVariable
from genepool.engine.encodings.variables.collections import (
    ItemsVariable,
    PermutationVariable,
    SubsetVariable,
)
from genepool.engine.encodings.variables.conditions import (
    Conditions,
    Switch,
    check_presence,
    count_combinations,
    find_switches,
    read_conditions,
)
from genepool.engine.encodings.variables.numbers import (
    IntegerVariable,
    NumberVariable,
    RealVariable,
    Steps,
)
from genepool.engine.encodings.variables.variable import Variable

MAX_VARIABLES = 1000
MAX_LOCI = 10_000
_UNCHANGED = Steps(first=0.0, step=1.0, divisor=1.0, high=np.inf)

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
        values = self._steps.at(genes) if self._steps else genes.copy()
        for variable, span in self._recoded:
            values[:, span] = variable.values(genes[:, span])
        return values

    def plain(self, genes: Genes) -> Floats:
        """Return genes for the same candidates, in which equal values look alike."""
        plain = genes.copy()
        for variable, span in self._recoded:
            plain[:, span] = variable.plain(genes[:, span])
        return plain

    @cached_property
    def choice_ranks(self) -> dict[int, Floats]:
        """By locus, the ranks from 0 to 1 of the categories that choose among several numbers."""
        return {
            self.spans[name].start: np.array(each.choices).argsort().argsort() / (each.count() - 1)
            for name, each in self.variables.items()
            if isinstance(each, CategoricalVariable) and each.count() > 2 and each.is_numeric
        }

    @cached_property
    def choice_loci(self) -> Flags:
        """The loci of everything but numbers."""
        flags = [not isinstance(each, NumberVariable) for each in self.variables.values()]
        return np.repeat(flags, [span.stop - span.start for span in self.spans.values()])

    def active(self, values: Floats) -> Flags:
        """Return which of each row's loci have an effect, from the array that `values` gave."""
        flags = np.ones(values.shape, bool)
        for switch in self._switches:
            switch.apply(values, flags)
        return flags

    def active_loci(self, genes: Genes) -> Flags:
        """Return the same from the genes."""
        return self.active(self.values(genes) if self._switches else genes)

    def decode(self, genes: Genes) -> list[Any]:
        values, spans = self.values(genes), self.spans
        columns = [each.decode(values[:, spans[name]]) for name, each in self.variables.items()]
        candidates = [dict(zip(spans, row, strict=True)) for row in zip(*columns, strict=True)]
        if self._switches:
            names = list(spans)
            inactive = ~self.active(values)[:, [span.start for span in spans.values()]]
            for row, variable in np.argwhere(inactive).tolist():
                del candidates[row][names[variable]]
        return candidates

    def encode(self, x: Any) -> Genes:
        if not isinstance(x, dict):
            raise FieldError("Expected an object with a value for each variable")
        genes, variables, spans = self._middle.copy(), self.variables, self.spans
        for name, value in x.items():
            with within(name):
                if name not in variables:
                    raise FieldError(f"There is no variable named {name!r}")
                genes[spans[name]] = variables[name].encode(value)
        check_presence(x, variables, self._conditions)
        return np.array([genes], float)

    @cached_property
    def _steps(self) -> Steps | None:
        """Reads every variable with even steps in one go, and leaves the other loci as they are."""
        steps = [_UNCHANGED] * len(self._middle)
        for name, each in self.variables.items():
            if isinstance(each, NumberVariable) and each.step and not each.log:
                steps[self.spans[name].start] = each.steps
        return None if set(steps) == {_UNCHANGED} else Steps(*np.array(steps, float).T.copy())

    @cached_property
    def _recoded(self) -> list[tuple[Variable, slice]]:
        """The other variables whose genes are not their values."""
        return [
            (each, self.spans[name])
            for name, each in self.variables.items()
            if isinstance(each, ItemsVariable) or (isinstance(each, NumberVariable) and each.log)
        ]

    @cached_property
    def _switches(self) -> list[Switch]:
        return find_switches(self._conditions, self.spans)

    @cached_property
    def _conditions(self) -> Conditions:
        return read_conditions(self.variables)

    @cached_property
    def _count(self) -> int:
        return count_combinations(self.variables, self._conditions)

    @cached_property
    def _middle(self) -> list[float]:
        """The genes of the variables that a user's candidate leaves out."""
        genome = self.build_genome()
        middle = (genome.low + genome.high) / 2
        return np.where(genome.whole, np.floor(middle), middle).tolist()
