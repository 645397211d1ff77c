"""The test for a model that has changed behind its name."""

import pytest

from cotbench.models.drift import MOST_REPEATS, WITNESSES
from tests.support.drift_simulation import Simulated, simulate


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("noise", [0.05, 0.3, 1])
def test_a_model_that_is_only_noisy_is_rarely_called_changed(noise, bare):
    model = Simulated(0.7, noise, bare=bare)
    changed, most = simulate(model, model, 300)
    assert changed <= 0.05
    assert most <= MOST_REPEATS


def test_a_repeatable_model_is_asked_once_for_each_witness():
    assert simulate(Simulated(0.7), Simulated(0.7), 20) == (0, WITNESSES)


@pytest.mark.parametrize("bare", [False, True])
def test_a_model_that_has_collapsed_is_found(bare):
    old = Simulated(0.9, 0.05, bare=bare)
    assert simulate(old, old._replace(accuracy=0, weights=1), 100)[0] >= 0.95
