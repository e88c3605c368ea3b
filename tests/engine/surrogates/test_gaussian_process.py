import numpy as np
import pytest

from genepool.engine.jit.rng import new_rng
from genepool.engine.surrogates.kriging.gaussian_process import GaussianProcess
from genepool.engine.surrogates.kriging.hyperparameters import Hyperparameters
from genepool.engine.surrogates.kriging.inputs import Inputs
from tests.support.catalogue import encoding_of

POINTS, UNSEEN = np.random.default_rng(1).random((2, 60, 3))


def fitted(points, values, categorical=None, noisy=False):
    categorical = np.zeros(points.shape[1], bool) if categorical is None else categorical
    settings = Hyperparameters.start(categorical, noisy)
    settings.fit(points, values, steps=60)
    return GaussianProcess(points, values, settings), settings


def smooth(points):
    return np.sin(4 * points[:, 0]) + points[:, 1] ** 2


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-200, 0), (8e307, 0), (1e-3, 1e4)])
def test_it_is_accurate_in_any_unit_and_ignores_an_idle_variable(scale, offset):
    process, settings = fitted(POINTS, offset + scale * smooth(POINTS))
    assert (process.predict(UNSEEN) - offset) / scale == pytest.approx(smooth(UNSEEN), abs=0.01)
    assert settings.weights[2] < 0.01 * settings.weights[:2].min()


@pytest.mark.parametrize("sign", [1, -1])
def test_values_may_span_powers_of_ten_in_either_direction(sign):
    process, _ = fitted(POINTS, sign * np.exp(5 * smooth(POINTS)))
    errors = process.predict(UNSEEN) / (sign * np.exp(5 * smooth(UNSEEN))) - 1
    assert np.median(abs(errors)) < 0.05


@pytest.mark.parametrize("declared", [True, False])
def test_noise_is_learnt_and_smoothed_away(declared):
    # Only close neighbours can tell undeclared noise from fine detail.
    points = POINTS if declared else np.vstack((POINTS, POINTS[:10] + 0.002))
    noise = np.random.default_rng(2).normal(0, 0.2, len(points))
    process, _ = fitted(points, smooth(points) + noise, noisy=declared)
    assert np.std(process.predict(points) - smooth(points)) < 0.6 * noise.std()


def test_believing_a_point_lowers_its_variance_and_moves_no_mean():
    process, _ = fitted(POINTS[:8], smooth(POINTS[:8]))
    means, deviations = process.posterior(UNSEEN)
    process.believe(UNSEEN[:1])
    assert process.posterior(UNSEEN)[0] == pytest.approx(means)
    assert process.posterior(UNSEEN)[1][0] < deviations[0] / 5


def test_repeated_points_and_equal_values_do_no_harm():
    points = POINTS[:2].repeat(20, axis=0)
    assert fitted(points, np.full(40, 7.0))[0].predict(UNSEEN) == pytest.approx(7)
    assert fitted(points, smooth(points))[0].predict(points) == pytest.approx(smooth(points))


def test_it_learns_from_results_outside_the_bounds_and_off_the_steps():
    inputs = Inputs(encoding_of({"type": "integer", "low": [0], "high": [10]}))
    outside = np.array([[-6.5], [-4.2], [-2.3], [-0.7], [10.4], [12.1], [14.8], [17.5]])
    process, _ = fitted(inputs.points(outside), (outside[:, 0] - 4) ** 2)
    assert process.predict(inputs.points(np.arange(11.0)[:, None])).argmin() == 4


def test_categories_conditions_and_the_order_of_numeric_choices():
    variables = {
        "kind": {"type": "categorical", "choices": ["a", "b", "c"]},
        "rate": {"type": "real", "low": 0, "high": 1, "when": {"kind": ["b"]}},
        "width": {"type": "categorical", "choices": [64, 8, 128, 16, 32]},
    }
    encoding = encoding_of({"type": "mixed", "variables": variables})
    genes, inputs = encoding.sample(120, new_rng(1)), Inputs(encoding)
    candidates = encoding.decode(genes)
    costs = np.array(
        [2 * (x["kind"] == "c") + x.get("rate", 0.5) + np.log2(x["width"]) for x in candidates]
    )
    points, is_held_out = inputs.points(genes), np.array([x["width"] == 32 for x in candidates])
    process, _ = fitted(points[~is_held_out], costs[~is_held_out], inputs.categorical)
    assert process.predict(points[is_held_out]) == pytest.approx(costs[is_held_out], abs=0.2)
