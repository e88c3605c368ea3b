"""Applies an operator many times, and compares what comes out with a distribution."""

from collections import Counter

import numpy as np
from pydantic import TypeAdapter
from scipy.stats import chisquare

from genepool.engine.jit.rng import new_rng
from genepool.engine.operators.crossover import AnyCrossover
from genepool.engine.operators.mutation import AnyMutation
from tests.support.catalogue import encoding_of

SIGNIFICANCE = 1e-4


def bits(text):
    return [int(bit) for bit in text]


def varied(operator, settings, parents, repeats=6000):
    """Return the children of many copies of one individual or pair, before any repair."""
    encoding = encoding_of(settings)
    variation = TypeAdapter(AnyCrossover | AnyMutation).validate_python(operator)
    genes = np.tile(np.vstack([encoding.encode(list(x)) for x in parents]), (repeats, 1))
    variation.resolve(encoding.genome).apply(genes, encoding.genome, new_rng(11))
    return [tuple(x) for x in encoding.decode(genes)]


def crossed(operator, settings, mother, father, repeats=6000):
    children = varied({"probability": 1} | operator, settings, [mother, father], repeats)
    return list(zip(children[::2], children[1::2], strict=True))


def assert_distribution(outcomes, weights):
    """`weights` maps each outcome to its relative chance, or lists equally likely ones."""
    seen, weights = Counter(outcomes), +Counter(weights)
    assert set(seen) <= set(weights)
    expected = np.array(list(weights.values())) * (seen.total() / weights.total())
    if len(weights) > 1:
        assert chisquare([seen[outcome] for outcome in weights], expected).pvalue > SIGNIFICANCE
