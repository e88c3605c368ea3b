"""What an outside package needs to write a fitness, an operator or an algorithm.

These names are kept from release to release, and the modules that they come from are not.
"""

from pydantic import Field

from genepool.data.dataset import Datasets
from genepool.engine.arrays import Floats, Genes, Indices, Rng, Scores
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.genome import Genome
from genepool.engine.core.instance import ProblemInstance
from genepool.engine.core.operators import Crossover, Mutation, Removal, Selection
from genepool.engine.core.parts import FieldError
from genepool.engine.core.population import Population, is_better, ranking
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.encodings.binary import Binary
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.encodings.numbers import Integer, Real
from genepool.engine.encodings.permutation import Permutation
from genepool.engine.encodings.sequence import Sequence
from genepool.engine.encodings.subset import Subset
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import get_gene, set_gene
from genepool.engine.jit.rng import draw_index, draw_normal, draw_unit, new_rng, numpy_generator
from genepool.problems.fitness import Problem
from genepool.problems.python_fitness import ArrayFitness, KernelFitness

__all__ = [
    "Algorithm",
    "ArrayFitness",
    "Binary",
    "Crossover",
    "Datasets",
    "Encoding",
    "Field",
    "FieldError",
    "Floats",
    "Genes",
    "Genome",
    "Indices",
    "Integer",
    "KernelFitness",
    "Mixed",
    "Mutation",
    "Permutation",
    "Population",
    "Problem",
    "ProblemInstance",
    "Real",
    "Removal",
    "Rng",
    "Scores",
    "Selection",
    "Sequence",
    "State",
    "Subset",
    "Task",
    "draw_index",
    "draw_normal",
    "draw_unit",
    "get_gene",
    "is_better",
    "kernel",
    "new_rng",
    "numpy_generator",
    "ranking",
    "set_gene",
]
