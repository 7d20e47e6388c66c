import numpy as np
import pytest

from haulout.support.intervals import bootstrap_tail


@pytest.mark.parametrize("animals", [5, 10, 40])
def test_the_interval_of_a_mean_covers_as_often_as_it_says(animals):
    rng = np.random.default_rng(animals)
    samples = rng.normal(size=(2000, animals))
    counts = rng.multinomial(animals, np.full(animals, 1 / animals), size=1000)
    tail = bootstrap_tail(0.9, animals)
    low, high = np.quantile(samples @ counts.T / animals, [tail, 1 - tail], axis=1)
    assert np.mean((low <= 0) & (high >= 0)) == pytest.approx(0.9, abs=0.03)  # Plain percentiles give 78% from five.
