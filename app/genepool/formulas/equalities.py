"""Moves candidates onto a job's equalities, whose feasible region is too thin to search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.least_squares.multi_start import probe_offsets
from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.encodings.subspace import Subspace
from genepool.formulas.binding import Scope
from genepool.formulas.constraints import compile_constraints
from genepool.formulas.syntax import parse
from genepool.formulas.variables import variables_of

MAX_MOVED = 200
"""Past this many real variables, the derivatives would cost more than the search."""
_ITERATIONS = 12
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Projection:
    """Newton's method, with the shortest step that the bounds allow. It calls no fitness."""

    encoding: Encoding
    space: Subspace
    gaps: Callable[[Genes], Floats]
    """The left side less the right side, of each equality."""
    excess: Callable[[Genes], Floats]

    @np.errstate(all="ignore")
    def __call__(self, genes: Genes) -> None:
        at_once = max(1, _NUMBERS_AT_ONCE // (genes.shape[1] * (len(self.space) + 1)))
        for start in range(0, len(genes), at_once):
            rows = genes[start : start + at_once]
            for _ in range(_ITERATIONS):
                off = np.flatnonzero((self.excess(self.encoding.values(rows)) > 0).any(axis=1))
                if not len(off):
                    break
                rows[np.ix_(off, self.space.loci)] = self._step(rows[off])

    def _step(self, genes: Genes) -> Floats:
        space, points = self.space, self.space.points(genes)
        offsets = probe_offsets(points, space.low, space.high)
        probes = genes[:, None].repeat(len(space) + 1, axis=1)
        probes[:, np.arange(1, len(space) + 1), space.loci] += offsets
        gaps = self.gaps(self.encoding.values(probes.reshape(-1, genes.shape[1])))
        gaps = gaps.reshape(*probes.shape[:2], -1)
        slopes = (gaps[:, 1:] - gaps[:, :1]) * (space.span / offsets)[:, :, None]
        slopes, gaps = (np.nan_to_num(each, posinf=0, neginf=0) for each in (slopes, gaps[:, 0]))
        step = _shortest_step(slopes, gaps)
        held = ((points <= space.low) & (step < 0)) | ((points >= space.high) & (step > 0))
        if held.any():
            step = _shortest_step(slopes * ~held[:, :, None], gaps)
        return space.nearest(points + np.nan_to_num(step * space.span))


def compile_equalities(
    formulas: list[str], encoding: Encoding, names: Sequence[str] = ()
) -> Callable[[Genes], None] | None:
    """Return a repair, in place, for those valid constraints that read `a == b` of real numbers."""
    genome = encoding.genome
    if not formulas or not isinstance(genome, Numbers):
        return None
    variables = variables_of(encoding, names)
    scope, steps, equalities = Scope.of(variables.operands), [], []
    for formula in formulas:
        tree = parse(formula)
        if [operator.text for operator in tree.operators] == ["=="]:
            sides = scope.sides(tree.parts[0], tree.operators[0], tree.parts[1])
            if not all(side.whole for side in sides) and not any(side.length for side in sides):
                steps.append(scope.combine(np.subtract, sides, tree).run)
                equalities.append(formula)
    loci = np.flatnonzero(~genome.whole & (genome.low < genome.high))
    if not steps or not 0 < len(loci) <= MAX_MOVED:
        return None
    space = Subspace(
        genome.low[None], loci, genome.low[loci], genome.high[loci], genome.whole[loci]
    )
    gaps = variables.program(steps, scope.work)
    return Projection(encoding, space, gaps, compile_constraints(equalities, encoding, names))


def _shortest_step(slopes: Floats, gaps: Floats) -> Floats:
    sizes = abs(slopes).max(axis=1, keepdims=True)
    sizes[sizes == 0] = 1.0
    normals = slopes / sizes
    # The ridge lets equalities repeat each other, or have no slope.
    overlap = normals.transpose(0, 2, 1) @ normals + 1e-10 * np.eye(gaps.shape[1])
    return -(normals @ np.linalg.solve(overlap, (gaps / sizes[:, 0])[:, :, None]))[:, :, 0]
