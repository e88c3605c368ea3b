"""The operators that each kind of genome gets when a job names none."""

from genepool.engine.crossover.arithmetic import Sbx
from genepool.engine.crossover.permutation import OrderCrossover
from genepool.engine.crossover.positional import Uniform
from genepool.engine.genomes import Genome
from genepool.engine.mutation.bit_flip import BitFlip
from genepool.engine.mutation.numeric import Polynomial
from genepool.engine.mutation.reordering import Inversion
from genepool.engine.operators import Crossover, Mutation

_DEFAULTS: dict[str, tuple[Crossover, Mutation]] = {
    "bits": (Uniform(), BitFlip()),
    "real": (Sbx(), Polynomial()),
    "integer": (Sbx(eta=3), Polynomial(eta=5)),
    "mixed": (Sbx(), Polynomial()),
    "permutation": (OrderCrossover(), Inversion()),
}


def default_crossover(genome: Genome) -> Crossover:
    return _DEFAULTS[genome.kind][0].resolve(genome)


def default_mutation(genome: Genome) -> Mutation:
    return _DEFAULTS[genome.kind][1].resolve(genome)
