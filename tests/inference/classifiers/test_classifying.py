"""`classify` from end to end, on paths whose modes are known."""

import json

import numpy as np
import pandas as pd
import pytest
from builders import track_at
from scipy import signal, special, stats

import haulout
from haulout.inference.classifiers.findings import LevelRaised, NoTransitions, TooShortToClassify
from haulout.landscapes.sphere import destination

STEPS = 500
FAST_AND_SLOW_KM = np.cumsum([0, *np.tile([10] * 12 + [1] * 12, 5)])  # hourly, in bouts of half a day


def paths(rng, step_km, turns):
    """Tracks from steps and turns, which have a row for each animal."""
    animals, steps = step_km.shape
    lon = np.zeros((animals, steps + 1))
    lat = np.zeros((animals, steps + 1))
    heading = rng.uniform(0, 6, animals)
    for t in range(steps):
        heading += turns[:, t]
        lon[:, t + 1], lat[:, t + 1] = destination(lon[:, t], lat[:, t], heading, step_km[:, t])
    time = pd.date_range("2020", periods=steps + 1, freq="9h")
    animal = np.repeat(range(animals), len(time))
    return pd.DataFrame({"id": animal, "time": np.tile(time, animals), "lon": lon.ravel(), "lat": lat.ravel()})


def one_mode(rng, animals, autocorrelation):
    """Tracks whose skewed step lengths drift, but never switch."""
    noise = rng.normal(size=(animals, STEPS))
    drift = signal.lfilter([np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], noise)
    step_km = stats.gamma.ppf(special.ndtr(drift), 4, scale=5)
    return paths(rng, step_km, turns=rng.vonmises(0, 1, step_km.shape))


def two_modes(rng, animals):
    """Tracks that switch between slow, tortuous steps and fast, straight ones; and which steps are the slow ones."""
    switches = rng.random((animals, STEPS)) < 0.04
    slow = np.cumsum(switches, axis=1) % 2 == 1
    slow_km = rng.gamma(2.3, 8.1 / 2.3, slow.shape)
    fast_km = rng.gamma(5.5, 30 / 5.5, slow.shape)
    turns = rng.vonmises(0, np.where(slow, 0.1, 4))
    return paths(rng, np.where(slow, slow_km, fast_km), turns), slow


@pytest.mark.parametrize("autocorrelation", [0, 0.5, 0.9])
def test_one_behaviour_seldom_has_transitions(autocorrelation):
    tracks = one_mode(np.random.default_rng(1), 100, autocorrelation)
    assert len(haulout.classify(tracks).summary["no_transitions_found"]) >= 95


def test_short_records_of_slowly_drifting_speed_seldom_have_transitions():
    tracks = one_mode(np.random.default_rng(1), 100, 0.9).groupby("id").head(100)
    assert len(haulout.classify(tracks).summary["no_transitions_found"]) >= 95


def test_an_animals_p_value_depends_neither_on_the_others_nor_on_threads():
    tracks = one_mode(np.random.default_rng(1), 12, 0.5)
    tracks = tracks[tracks.groupby("id").cumcount() < 100 + 30 * tracks["id"]]
    together = haulout.classify(tracks, epsilon=5, threads=2).animals["p_value"]
    shortest = haulout.classify(tracks[tracks["id"] < 8], epsilon=5, threads=1).animals["p_value"]
    assert shortest.tolist() == together[:8].tolist()


def test_a_few_long_and_gradual_bouts_are_found():
    rng = np.random.default_rng(1)
    mean_km = np.interp(range(STEPS), [40, 110, 400, 480], [30, 12, 12, 28])
    drift = signal.lfilter([0.3], [1, -0.7], rng.normal(size=(10, STEPS)))
    tracks = paths(rng, mean_km * np.exp(drift), turns=rng.vonmises(0, 1, drift.shape))
    assert haulout.classify(tracks).summary["no_transitions_found"] == []


@pytest.mark.parametrize("name", ["kerguelen_seals.csv", "kerguelen_raw_argos.csv"])
def test_every_real_seal_gets_modes(shared, name):
    assert haulout.classify(shared / "data/tracks" / name).summary["no_transitions_found"] == []


@pytest.mark.parametrize(("animals", "level", "used"), [(1, 0.025, 0.025), (6, 0.025, 0.075), (8, 0.5, 1)])
def test_the_level_that_is_stated_is_the_one_used(animals, level, used):
    classified = haulout.classify(two_modes(np.random.default_rng(1), animals)[0], level=level)
    assert (classified.summary["level"], classified.summary["level_used"]) == (level, used)
    assert f"level {used})" in repr(classified)
    assert (LevelRaised(level, used) in classified.headline) == (used > level)


def test_two_modes_are_found():
    tracks, _ = two_modes(np.random.default_rng(1), 100)
    assert len(haulout.classify(tracks).summary["no_transitions_found"]) <= 10


@pytest.mark.parametrize(
    ("method", "statistic"),
    [
        ("partial-sum", "speed"),
        ("partial-sum", "turn"),
        ("partial-sum", "combined"),
        ("moving-average", "speed"),
        ("first-passage", "speed"),
        ("residence-time", "speed"),
        ("fractal", "speed"),
    ],
)
def test_every_method_recovers_clear_modes(method, statistic):
    tracks, slow = two_modes(np.random.default_rng(2), 4)
    modes = haulout.classify(tracks, method=method, statistic=statistic, level=1).modes["mode"]
    step_modes = modes.to_numpy().reshape(4, -1)[:, :-1]  # The last fix begins no step.
    assert np.mean(step_modes == np.where(slow, "intensive", "extensive")) > 0.8


def test_bouts_have_their_place_time_and_size():
    classified = haulout.classify(track_at(FAST_AND_SLOW_KM, start="2020-01-20"), epsilon=3)
    bout = classified.bouts.iloc[1]
    centre = track_at([125.5]).iloc[0]
    assert bout["mode"] == "intensive"
    assert bout["start"] == pd.Timestamp("2020-01-20 12:00")
    assert bout["duration_days"] == 0.5
    assert bout["path_km"] == pytest.approx(12)
    assert bout["radius_km"] == pytest.approx(5.5)
    assert [bout["lon"], bout["lat"]] == pytest.approx([centre["lon"], centre["lat"]])
    assert classified.modes["turning_point"][[12, 24]].tolist() == ["entering intensive", "leaving intensive"]


def test_a_gap_ends_a_bout_without_being_a_transition():
    km = FAST_AND_SLOW_KM.astype(float)
    km[16:20] = np.nan
    classified = haulout.classify(track_at(km), epsilon=3)
    assert classified.bouts["mode"].tolist()[:4] == ["extensive", "intensive", "intensive", "extensive"]
    assert classified.animals["transitions"].tolist() == [9]


def test_animals_that_get_no_modes_are_named_in_cautions():
    tracks = [track_at(FAST_AND_SLOW_KM), track_at(np.zeros(50), "still"), track_at([0, 1, 2, 3], "brief")]
    headline = haulout.classify(pd.concat(tracks), epsilon=3).headline
    cautions = [finding for finding in headline if finding.caution]
    assert cautions == [NoTransitions(["still"]), TooShortToClassify(["brief"])]
    records = [finding.record() for finding in headline]
    assert json.loads(json.dumps(records)) == records


def test_the_seals_agree_with_the_hmm(shared):
    modes = haulout.classify(shared / "data/tracks/kerguelen_seals.csv", epsilon=5).modes["mode"]
    forage = pd.read_csv(shared / "reference/kerguelen_steps.csv")["state"] == "forage"
    assert ((modes == "intensive") == forage).mean() == pytest.approx(0.86, abs=0.015)
