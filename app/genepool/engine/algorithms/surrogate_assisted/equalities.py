"""Moves candidates onto the modelled equalities, which evolution alone would seldom hit."""

import numpy as np

from genepool.engine.arrays import Genes
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.surrogates.kriging.black_box import BlackBoxModel

_STEPS = 3
_DIFFERENCE = 1e-4
_MOST_LOCI = 12


def project(model: BlackBoxModel, genome: Numbers, genes: Genes) -> None:
    """Take Gauss-Newton steps in the real genes, in place, all with the first one's Jacobian."""
    loci = np.flatnonzero(~genome.whole & (genome.low < genome.high))[:_MOST_LOCI]
    if not model.equalities or not len(loci):
        return
    points = model.inputs.points(genes)
    start, gaps = points[:, loci], model.imbalances(points)
    probes = np.eye(points.shape[1])[loci] * _DIFFERENCE
    changes = [model.imbalances(points + probe) - gaps for probe in probes]
    jacobians = np.stack(changes, axis=1) / _DIFFERENCE
    for _ in range(_STEPS):
        gram = jacobians.mT @ jacobians + 1e-9 * np.eye(gaps.shape[1])
        wanted = points[:, loci] - (jacobians @ np.linalg.solve(gram, gaps[..., None]))[..., 0]
        points[:, loci] = wanted.clip(0, 1)
        jacobians[points[:, loci] != wanted] = 0  # a gene that has met its bound stays there
        gaps = model.imbalances(points)
    genes[:, loci] += (points[:, loci] - start) * (genome.high - genome.low)[loci]
