import numpy as np
import pytest

from genepool.engine.core.top_k import highest, nth_highest

LEVELS = np.array([-np.inf, np.inf, 0.0, *np.random.default_rng(0).normal(size=500)])


@pytest.mark.parametrize("levels", [1, 2, 5, 500])
def test_the_highest_agree_with_a_stable_sort(levels):
    chance = np.random.default_rng(levels)
    for size in (1, 2, 7, 60):
        major, minor = chance.choice(LEVELS[:levels], (2, size))
        spared = chance.permutation(size)[: size // 5]
        order = [member for member in np.lexsort((-minor, -major)) if member not in spared]
        for count in range(len(order) + 1):
            assert highest(major, minor, count, spared).tolist() == sorted(order[:count])
        for rank, value in enumerate(np.sort(major)[::-1], 1):
            assert nth_highest(major, rank, np.empty(size)) == value
