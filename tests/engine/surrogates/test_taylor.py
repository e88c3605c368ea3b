import numpy as np
import pytest

from genepool.engine.jit.rng import new_rng
from genepool.engine.surrogates.taylor.coordinates import LINEAR, LOGARITHMIC, Coordinates
from genepool.engine.surrogates.taylor.model import Sample, TaylorModel, TaylorTuning

CENTRE = np.array([1.0, 2.0, 0.5])


def outputs(steps):
    x, y, z = (CENTRE + steps).T
    return np.array([x * y + z**2, 3e4 * x**3 / y / z**2 - 5e4]).T


@pytest.fixture(scope="module")
def model():
    steps = np.random.default_rng(0).uniform(-0.4, 0.4, (20, 3))
    coordinates = Coordinates(np.array([[1, 0.2, 0], [0, 1, 0], [0.1, 0, 1]]), 1 / CENTRE)
    sample = Sample(coordinates, steps, outputs(steps), outputs(np.zeros(3)))
    with np.errstate(all="ignore"):
        return TaylorModel(sample, TaylorTuning.first(2), 20, 1e6, new_rng(1))


def test_a_product_of_powers_less_a_limit_is_recognized(model):
    assert model.posterior.kinds.tolist() == [LINEAR, LOGARITHMIC]
    pole = outputs(np.zeros(3))[1] - model.units[1] / model.posterior.bends[1]
    assert pole == pytest.approx(-5e4, rel=1e-3)


def test_slopes_are_those_of_the_predictions(model):
    step, probes = np.array([0.1, -0.2, 0.15]), 1e-4 * np.eye(3)
    changes = [model.predict(step + each)[0] - model.predict(step - each)[0] for each in probes]
    assert model.predict(step)[1] == pytest.approx(np.array(changes).T / 2e-4, rel=1e-4)
