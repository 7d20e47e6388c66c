import numpy as np
import pandas as pd
import pytest
from builders import track_at
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, special, stats

import haulout
from haulout.inference.classifiers.partial_sum import partial_sum, rising
from haulout.inference.classifiers.search_indices import passage_time
from haulout.landscapes.sphere import destination


def literal_max_min(sums, epsilon):
    """The appendix's tables, one row at a time."""
    end, tau, labels = len(sums) - 1, 0, []
    up = sums[0] < sums[min(epsilon, end)]
    while tau < end:
        start, best, unchanged = tau, None, 0
        while unchanged != epsilon and tau < end:
            tau += 1
            if best is None or (sums[tau] > sums[best] if up else sums[tau] < sums[best]):
                best, unchanged = tau, 0
            else:
                unchanged += 1
        tau = best if unchanged == epsilon else end
        labels, up = labels + [up] * (tau - start), not up
    return labels


def paths(rng, steps, turns):
    lon, lat, heading = [np.zeros(len(steps))], [np.zeros(len(steps))], rng.uniform(0, 6, len(steps))
    for km, turn in zip(steps.T, turns.T, strict=True):
        there = destination(lon[-1], lat[-1], heading := heading + turn, km)
        lon, lat = [*lon, there[0]], [*lat, there[1]]
    time = pd.date_range("2020", periods=len(lon), freq="9h")
    return pd.DataFrame(
        {
            "id": np.repeat(range(len(steps)), len(lon)),
            "time": np.tile(time, len(steps)),
            "lon": np.ravel(lon, "F"),
            "lat": np.ravel(lat, "F"),
        }
    )


def two_modes(rng, tracks):
    slow = np.cumsum(rng.random((tracks, 500)) < 0.04, axis=1) % 2 == 1
    return paths(
        rng,
        np.where(slow, rng.gamma(2.3, 8.1 / 2.3, slow.shape), rng.gamma(5.5, 30 / 5.5, slow.shape)),
        rng.vonmises(0, np.where(slow, 0.1, 4)),
    ), slow


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=60), st.integers(1, 8))
def test_max_min_equals_the_literal_algorithm(values, epsilon):
    sums = np.cumsum([0.0, *values])
    assert rising(sums, epsilon).tolist() == literal_max_min(sums, epsilon)


def test_a_worked_example_with_a_tie():
    assert rising(np.array([0, 1, 2, 1, 2, 1, 0, -1, 0.0]), 3).tolist() == [True] * 2 + [False] * 6


def test_a_long_step_weighs_as_much_as_several_short_ones():
    whole, split = (
        partial_sum(np.array([1, 4.0]), np.array([3, 1.0])),
        partial_sum(np.array([1, 1, 1, 4.0]), np.ones(4)),
    )
    assert 2 * whole == pytest.approx(split[[0, 3, 4]])


def test_passage_time_on_a_straight_line():
    points = np.outer(np.arange(50.0), [2, 0, 0])
    assert np.exp(passage_time(points, np.arange(50.0), 7)[10:40]) == pytest.approx(7)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_one_behaviour_seldom_has_transitions(memory):
    rng = np.random.default_rng(1)
    latent = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(100, 500)))
    classified = haulout.classify(
        paths(rng, stats.gamma.ppf(special.ndtr(latent), 4, scale=5), rng.vonmises(0, 1, latent.shape))
    )
    assert len(classified.summary["no_transitions_found"]) >= 90


def test_two_modes_are_found():
    assert len(haulout.classify(two_modes(np.random.default_rng(1), 100)[0]).summary["no_transitions_found"]) <= 10


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"statistic": "turn"},
        {"statistic": "combined"},
        *({"method": name} for name in ("moving-average", "first-passage", "residence-time", "fractal")),
    ],
)
def test_every_method_recovers_clear_modes(options):
    tracks, slow = two_modes(np.random.default_rng(2), 4)
    modes = haulout.classify(tracks, level=1, **options).modes["mode"].to_numpy().reshape(4, -1)[:, :-1]
    assert np.mean(modes == np.where(slow, "intensive", "extensive")) > 0.8


def test_bouts_have_their_place_time_and_size():
    classified = haulout.classify(track_at(np.cumsum([0, *np.tile([10] * 12 + [1] * 12, 5)])), epsilon=3)
    bout = classified.bouts.iloc[1]
    assert (bout["mode"], bout["start"], bout["duration_days"]) == ("intensive", pd.Timestamp("2020-01-20 12:00"), 0.5)
    assert (bout["path_km"], bout["radius_km"]) == pytest.approx((12, 5.5))
    assert classified.modes["turning_point"][[12, 24]].tolist() == ["entering intensive", "leaving intensive"]


def test_the_seals_agree_with_the_hmm_and_give_a_model(shared, seals):
    modes = haulout.classify(shared / "data/tracks/kerguelen_seals.csv", epsilon=5, level=1).modes["mode"]
    forage = pd.read_csv(shared / "reference/kerguelen_steps.csv")["state"] == "forage"
    assert ((modes == "intensive") == forage).mean() == pytest.approx(0.86, abs=0.015)
    simulation = haulout.simulate(haulout.fit(seals, model="partial-sum", starts=2, bootstrap=0), 2000)
    assert simulation.summary["median_duration_days"] == pytest.approx(
        seals.trips.query("complete")["duration_days"].median(), rel=0.25
    )
