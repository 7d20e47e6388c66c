"""Ordinary settings under which a simulation could give a plausible wrong number."""

import numpy as np
import pytest
import shapely
import xarray
from builders import COLONY, breeding_season, quick_fit, simulate, toy_model, toy_tracks, zones_of

import haulout
from haulout import HauloutError
from haulout.inference.fitting.findings import InlandWater
from haulout.simulator.results.findings import AreasNotDrawn

CASPIAN = (50.1, 42.0)


def by(covariates):
    return {"base": "michelot", "states": {"forage": {"step": covariates}}}


@pytest.mark.parametrize("seals", [100, 1000])
def test_the_areas_hold_their_share_of_fresh_seals_time(seals):
    fresh = simulate(toy_model(), 2000, seed=99, tracks=2000).tracks
    held = []
    for seed in range(4):
        areas = simulate(toy_model(), seals, seed=seed, cell_km=5).areas.query("state == 'all'")
        held.append([shapely.contains_xy(area, fresh["lon"], fresh["lat"]).mean() for area in areas.geometry])
    assert np.mean(held, axis=0) == pytest.approx([0.52, 0.96], abs=0.03)
    assert np.mean(held, axis=0)[1] >= 0.945


def test_too_few_seals_give_no_areas(tmp_path):
    simulation = simulate(toy_model(), 20, out=tmp_path)
    assert simulation.areas.empty
    assert AreasNotDrawn(100) in simulation.use_of_space


def test_a_switch_as_steep_as_a_step_still_happens():
    steep = {"switch.search.inbound.intercept": -3806 * 10, "switch.search.inbound.days": 1277}
    always_searching = {"switch.search.forage.intercept": -50}
    trips = simulate(toy_model(coefficients=steep | always_searching), 200).trips
    assert (trips["outcome"] == "returned").all()
    assert (trips["outbound_days"] + trips["search_days"]).median() == 30


def test_trips_that_all_turn_home_on_one_day_are_simulated_so():
    fit = quick_fit(breeding_season(), starts=8)
    trips = haulout.simulate(fit, 200).trips
    assert (trips["duration_days"] - trips["inbound_days"]).median() == pytest.approx(3, abs=0.1)


@pytest.fixture(scope="module")
def by_sex_and_stage():
    tracks = toy_tracks()
    kind = tracks["animal_id"].astype(int) % 3
    return quick_fit(
        tracks.assign(sex=np.array(list("MFF"))[kind], stage=np.where(kind == 2, "juv", "ad")),
        model=by(["sex", "stage"]),
    )


class TestMixes:
    def test_a_kind_that_was_never_tagged_is_refused(self, by_sex_and_stage):
        with pytest.raises(HauloutError, match="never tagged"):
            simulate(by_sex_and_stage, 100, mix={"sex": {"M": 1}, "stage": {"juv": 1}})

    def test_the_order_never_matters(self, by_sex_and_stage):
        mix = {"sex": {"M": 1, "F": 1}, "stage": {"juv": 0.4, "ad": 0.6}}
        trips, others = (
            simulate(by_sex_and_stage, 2000, mix=dict(order(mix.items()))).trips for order in (list, reversed)
        )
        assert trips.equals(others)
        assert [(trips["sex"] == "m").mean(), (trips["stage"] == "juv").mean()] == pytest.approx([0.5, 0.4], abs=0.03)


class TestCodes:
    def test_numbers_can_be_categories_and_be_mixed(self):
        tracks = toy_tracks().assign(tag=lambda table: 1234561 + table["animal_id"].astype(int) % 3)
        coded = quick_fit(tracks, model=by(["category(tag)"]))
        worded = quick_fit(tracks.assign(tag="t" + tracks["tag"].astype(str)), model=by(["tag"]))
        assert coded.log_likelihood == pytest.approx(worded.log_likelihood)
        trips = simulate(coded, 50, mix={"tag": {"1234562": 1}}).trips
        assert set(trips["tag"]) == {1234562}
        assert trips["duration_days"].equals(simulate(worded, 50, mix={"tag": {"t1234562": 1}}).trips["duration_days"])

    def test_animals_that_are_numbered_are_still_categories(self):
        fit = quick_fit(toy_tracks(3), model=by(["animal_id"]))
        assert {"step.forage.animal_id=2", "step.forage.animal_id=3"} <= set(fit.model.coefficients)
        assert set(simulate(fit, 20, mix={"animal_id": {"2": 1}}).trips["animal_id"]) == {"2"}


class TestPlaces:
    def test_seals_in_an_inland_sea_are_fitted_and_simulated(self, tmp_path):
        fit = quick_fit(breeding_season(colony=CASPIAN), CASPIAN, land="global", out=tmp_path)
        assert InlandWater() in fit.headline
        trips = haulout.simulate(tmp_path, 200).trips
        assert (trips["outcome"] == "returned").mean() > 0.95
        assert trips["range_km"].median() == pytest.approx(115, rel=0.2)

    def test_a_colony_far_inland_is_refused(self):
        place = toy_model().place.with_land(zones_of(continent=(9, -21, 11, -19))).changed(coast_reach_km=50)
        with pytest.raises(HauloutError, match="far from open water"):
            simulate(toy_model(place=place), 10)

    def test_a_zone_may_be_called_colony(self):
        timing = simulate(toy_model(), 100, zones=zones_of(colony=(9, -21, 11, -19))).timing
        assert timing["place"].value_counts().to_dict() == {"colony": 100, "colony (home)": 100}

    def test_the_fit_says_at_which_depth_a_layer_is_read(self):
        axes = {"depth": [0.5, 50], "lat": np.arange(-30, -10), "lon": np.arange(20)}
        heat = xarray.DataArray(np.random.default_rng(1).normal(size=(2, 20, 20)), axes)
        assert "read at the surface" in repr(quick_fit(toy_tracks(4), COLONY, layers={"heat": heat}))
