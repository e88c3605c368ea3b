"""Properties of every operator, on every encoding that it claims. A new one needs no edit here."""

import numpy as np
import pytest

from genepool.engine.core.encoding import Encoding
from genepool.engine.core.operators import Crossover, Mutation, Removal, Selection
from genepool.engine.core.parts import FieldError, members
from genepool.engine.core.population import Population
from genepool.engine.jit.rng import new_rng
from tests.support.catalogue import SIZES, assert_valid, encoding_of, encodings, scores_of

VARIATIONS = members(Crossover) | members(Mutation)
SAMPLES = {name: [encoding_of(encodings(size)[name]) for size in SIZES] for name in encodings(1)}
CLAIMS = [
    (operator, name)
    for operator, part in VARIATIONS.items()
    for name, samples in SAMPLES.items()
    if samples[0].genome.kind in part.fits
]
INF = np.inf
AWKWARD_SCORES = [
    scores_of([2, 1, -1, -2]),
    scores_of([0, 0, 0]),
    scores_of([5]),
    scores_of([0, 1, 7, 7]),
    scores_of([-1e308, 1e308, 0, -1e308]),
    scores_of([1e-320, 3e-320, 0]),
    scores_of([1, INF, 2, 0], [0, INF, 0, 3]),
    scores_of([1, 2, 3], [3, 2, 1]),
    scores_of([INF, INF], INF),
]


def test_the_samples_cover_every_encoding_and_operator():
    assert {samples[0].type for samples in SAMPLES.values()} == set(members(Encoding))
    assert {operator for operator, _ in CLAIMS} == set(VARIATIONS)


@pytest.mark.parametrize(("operator", "name"), CLAIMS)
def test_a_variation_gives_valid_candidates_and_repeats_itself(operator, name):
    for encoding in SAMPLES[name]:
        try:
            variation = VARIATIONS[operator](probability=1).resolve(encoding.genome)
        except FieldError:
            assert encoding.genome.length > 64  # only a limit on the size may refuse a claim
            continue
        assert variation.resolve(encoding.genome) == variation
        results = []
        for rng in new_rng(1), new_rng(1):
            genes = encoding.sample(6, rng)
            for _ in range(8):
                variation.apply(genes, encoding.genome, rng)
                variation.apply(genes[:0], encoding.genome, rng)
                encoding.repair(genes, rng)
            results.append(genes)
        assert np.array_equal(*results)
        assert_valid(encoding, encoding.decode(genes))
        if name in ("binary", "permutation", "sequence"):  # nothing hides behind the candidate
            assert np.array_equal(np.vstack([*map(encoding.encode, encoding.decode(genes))]), genes)


@pytest.mark.parametrize(("operator", "name"), CLAIMS)
def test_a_variation_acts_with_its_probability_only(operator, name):
    encoding, rng = SAMPLES[name][3], new_rng(2)
    parents = encoding.sample(40, rng)
    genes = parents.copy()
    VARIATIONS[operator](probability=0).resolve(encoding.genome).apply(genes, encoding.genome, rng)
    assert np.array_equal(genes, parents)


@pytest.mark.parametrize(("operator", "name"), [c for c in CLAIMS if c[0] in members(Crossover)])
def test_a_crossover_mixes_different_parents(operator, name):
    encoding, rng = SAMPLES[name][3], new_rng(3)
    parents = encoding.sample(40, rng)
    genes = parents.copy()
    VARIATIONS[operator](probability=1).resolve(encoding.genome).apply(genes, encoding.genome, rng)
    partners = parents[np.arange(40) ^ 1]
    assert ((genes != parents).any(axis=1) & (genes != partners).any(axis=1)).mean() > 0.5


@pytest.mark.parametrize("operator", VARIATIONS)
def test_a_misfit_names_what_would_fit(operator):
    for samples in SAMPLES.values():
        if samples[0].genome.kind not in VARIATIONS[operator].fits:
            with pytest.raises(FieldError, match=r"does not fit .* use \w+"):
                VARIATIONS[operator]().resolve(samples[0].genome)


@pytest.mark.parametrize("name", members(Selection))
def test_a_selection_never_favours_the_worse(name):
    selection, draws = members(Selection)[name](), 20_001
    for scores in AWKWARD_SCORES:
        before = scores.copy()
        chosen = selection.select(scores, draws, new_rng(4))
        shares = np.bincount(chosen, minlength=scores.shape[1]) / draws
        assert len(chosen) == draws and len(shares) == scores.shape[1]
        assert np.array_equal(scores, before)
        if (chances := selection.probabilities(scores)) is not None:
            assert chances.min() >= 0 and chances.sum() == pytest.approx(1)
            assert shares == pytest.approx(chances, abs=0.015)
        keys = [tuple(column) for column in scores[1:].T]
        for better, key in enumerate(keys):
            assert all(shares[better] > shares[i] - 0.02 for i, k in enumerate(keys) if key < k)


@pytest.mark.parametrize("name", members(Selection))
@pytest.mark.parametrize("factor", [2.0**-60, 2.0**60])
def test_a_selection_ignores_the_unit_of_fitness(name, factor):
    selection, costs = members(Selection)[name](), np.array([3.0, -1, 8, 2, 2])
    for signed in costs, costs - 9, costs + 9:
        plain = selection.select(scores_of(signed), 50, new_rng(5))
        assert np.array_equal(selection.select(scores_of(signed * factor), 50, new_rng(5)), plain)


@pytest.mark.parametrize("name", members(Removal))
@pytest.mark.parametrize("layout", ["binary", "real", "permutation"])
def test_a_removal_takes_different_members_and_none_that_is_spared(name, layout):
    removal, encoding, rng = members(Removal)[name](), SAMPLES[layout][5], new_rng(6)
    for scores in AWKWARD_SCORES:
        size = scores.shape[1]
        population = Population(encoding.sample(size, rng), scores)
        held = population.genes, scores
        for spared in np.arange(0), np.arange(1):
            for count in range(size - len(spared) + 1):
                arrivals = population.take(np.arange(count))
                for gone in (
                    removal.bind(encoding.genome)(*held, count, spared, rng),
                    removal.bind_for_newcomers(encoding.genome)(
                        *held, arrivals.genes, arrivals.scores, spared, rng
                    ),
                ):
                    assert len(gone) == len(set(gone) & set(range(len(spared), size))) == count
