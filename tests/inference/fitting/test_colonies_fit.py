"""One fit to several colonies, and what carries over from them."""

import numpy as np
import pytest
import xarray
from builders import COLONY, quick_fit, several_colonies, toy_tracks
from scipy import special

from haulout import Model
from haulout.inference.fitting.grounds.transferring import POSITIONS, Alternatives, fit_transfer
from haulout.inference.model.grounds.ranges import Ranges

TWO = {"west": COLONY, "east": (13.0, -20.0)}


@pytest.fixture(scope="module")
def fit():
    return quick_fit(several_colonies(**TWO), TWO, model="default", bootstrap=8)


def test_moving_some_animals_with_their_colony_changes_no_estimate():
    tracks = toy_tracks(8)
    moved = tracks.assign(lon=tracks["lon"] + 40 * (tracks["animal_id"].astype(int) > 4))
    together = quick_fit(tracks)
    apart = quick_fit(moved, [COLONY, (50, -20)])
    assert apart.log_likelihood == pytest.approx(together.log_likelihood, abs=1e-4)
    assert apart.model.coefficients == pytest.approx(together.model.coefficients, rel=1e-3, abs=1e-3)


def test_each_colony_keeps_its_own_grounds(fit):
    alone = quick_fit(several_colonies(**TWO), TWO["east"], model="default").model
    east = fit.model.at("east")
    assert (east.site.colony, east.animals) == (TWO["east"], alone.animals)
    for own, expected in zip(east.grounds.itineraries, alone.grounds.itineraries, strict=True):
        assert abs(max(own.places, key=abs) - max(expected.places, key=abs)) < 0.01


def test_resampling_keeps_to_colonies(fit):
    counts = np.array([refit.counts for refit in fit.model.bootstrap])
    assert (counts.reshape(-1, 2, 5).sum(axis=2) == 5).all()
    assert len(np.unique(counts, axis=0)) == 8


def test_the_model_file_keeps_its_colonies(fit, tmp_path):
    (tmp_path / "model.json").write_text(fit.model.to_json())
    assert Model.load(tmp_path).model_dump() == fit.model.model_dump()


def test_a_layer_that_the_animals_ignore_earns_little_trust():
    rng = np.random.default_rng(1)
    lat, lon = np.arange(-25, -15, 0.25), np.arange(5, 22, 0.25)
    noise = xarray.DataArray(rng.normal(size=(len(lat), len(lon))), {"lat": lat, "lon": lon})
    colonies = TWO | {"far": (17.0, -20.0)}
    transfer = quick_fit(
        several_colonies(**colonies), colonies, model="default", layers={"noise": noise}
    ).model.grounds.transfer
    assert list(transfer.responses) == ["noise"]
    assert transfer.trust <= 0.6


def chosen_by(scores, rng, **readings):
    """Alternatives in which each trip took a position with chances that follow its scores."""
    trips = np.arange(len(scores))
    taken = (special.softmax(scores, axis=1).cumsum(axis=1) < rng.random((len(scores), 1))).sum(axis=1)
    with_real = {name: np.column_stack([values[trips, taken], values]) for name, values in readings.items()}
    crowding = with_real.pop("crowding", None)
    return Alternatives({name: values[..., None] for name, values in with_real.items()}, crowding, taken)


@pytest.mark.parametrize(("signs", "low", "high"), [((1, 1, 1), 0.8, 1), ((1, -1, 0), 0, 0.25)])
def test_habitat_is_recovered_and_trusted_only_if_the_colonies_agree(signs, low, high):
    rng = np.random.default_rng(2)
    food = rng.normal(size=(900, POSITIONS))
    colonies = np.arange(900) % 3
    alternatives = chosen_by(1.5 * np.array(signs)[colonies, None] * food, rng, food=food)
    transfer = fit_transfer(alternatives, np.ones(900), colonies)
    assert low <= transfer.trust <= high
    assert transfer.responses["food"].slopes[0] == pytest.approx(1.5 * np.mean(signs), abs=0.25)


def test_segregation_and_a_favourite_direction_are_recovered():
    rng = np.random.default_rng(3)
    crowding = rng.normal(size=(900, POSITIONS))
    one_colony = np.ones(900), np.zeros(900, int)
    assert fit_transfer(chosen_by(-crowding, rng, crowding=crowding), *one_colony).segregation == pytest.approx(
        1, abs=0.2
    )
    favour = np.tile(3 * np.cos(2 * np.pi * np.arange(POSITIONS) / POSITIONS), (900, 1))
    assert fit_transfer(chosen_by(favour, rng), *one_colony).concentrations == [3]


def test_the_power_of_size_and_the_spread_of_range_are_recovered():
    rng = np.random.default_rng(4)
    log_sizes = rng.normal(7, 1.5, 200)
    ranges = Ranges(0.25 * log_sizes + rng.normal(0, 0.15, 200), np.full(200, 10), log_sizes)
    assert ranges.fitted_power == pytest.approx(0.25, abs=0.02)
    assert ranges.spread(0.25) == pytest.approx(0.15, abs=0.02)
    assert ranges.spread(0) == pytest.approx(np.hypot(0.15, 0.25 * 1.5), abs=0.04)
