import moocore
import numpy as np
import pytest

from genepool.engine.algorithms.surrogate_assisted.improvement import OpenRegion


@pytest.mark.parametrize("objectives", [2, 3, 4])
@pytest.mark.parametrize("scale", [1e-12, 0.05])
def test_the_expected_gain_is_the_mean_of_exact_ones(objectives, scale):
    rng = np.random.default_rng(objectives)
    front = abs(rng.normal(size=(12, objectives)))
    front = (front / np.linalg.norm(front, axis=1, keepdims=True)).round(1)  # with ties
    mean, reference = np.full(objectives, 0.9 / objectives**0.5), np.full(objectives, 1.2)
    region = OpenRegion(front, np.full(objectives, -1e3), reference)
    draws = mean + scale * rng.standard_t(4, (3000 if scale > 0.01 else 1, objectives))
    volumes = [moocore.hypervolume(np.vstack((front, draw)), ref=reference) for draw in draws]
    exact = np.mean(volumes) - moocore.hypervolume(front, ref=reference)
    gain = region.expected_gains(mean[:, None], np.full((objectives, 1), scale))
    assert gain == pytest.approx(exact, rel=0.08 if scale > 0.01 else 1e-9)


def test_hopeless_candidates_can_still_be_told_apart():
    region = OpenRegion(np.zeros((1, 1)), np.array([-1e6]), np.zeros(1))
    gains = region.expected_gains(np.array([[1.0, 2.0]]), np.full((1, 2), 1e-3))
    assert gains[0] > gains[1] > 0
