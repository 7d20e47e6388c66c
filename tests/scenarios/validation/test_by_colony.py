"""Scoring a model at whole colonies that it never saw."""

import numpy as np
import pytest
from builders import COLONY, breeding_season, quick_fit, several_colonies

import haulout
from haulout.landscapes.sphere import distance_km
from haulout.scenarios.validation.radius_maps import Distances, RadiusMaps, Setting
from haulout.simulator.results.trip_samples import Sample

THREE = {"west": COLONY, "east": (14.0, -20.0), "north": (12.0, -15.0)}


@pytest.fixture(scope="module")
def stored():
    return quick_fit(breeding_season(), model="default").model


def test_a_colony_that_is_left_out_lends_nothing(tmp_path):
    tracks = several_colonies(3, **THREE)
    is_north = tracks["id"].str.startswith("north")
    for axis, centre in zip(("lon", "lat"), THREE["north"], strict=True):
        tracks.loc[is_north, axis] = centre + (tracks[axis] - centre) / 2
    validation = haulout.validate(tracks, THREE, land="none", seals=3000, out=tmp_path)
    ranges = {name: maps.simulation.trips["range_km"].median() for name, maps in validation.by_colony.items()}
    assert ranges["north"] == pytest.approx(115, rel=0.15)
    assert ranges["west"] < 100
    assert validation.scores["map"].tolist() == ["default", "foraging-radius map"]
    assert validation.scores["gain"][0] == pytest.approx(validation.colonies["gain"][:3].mean())
    assert validation.verdict.startswith("At colonies left out")
    assert (tmp_path / "colonies.csv").exists()


def test_a_stored_models_score_is_that_of_its_own_map(stored):
    validation = haulout.validate(breeding_season(seed=2), COLONY, model=stored, seals=3000)
    maps = validation.by_colony["colony"].simulation.utilisation
    blocks = (maps["density"] * maps["cell_area"]).coarsen(lat=2, lon=2, boundary="pad").sum()
    blocks /= maps["cell_area"].coarsen(lat=2, lon=2, boundary="pad").sum()
    fixes = validation.prepared.tracks
    density = blocks.sel(lon=fixes["lon"].to_xarray(), lat=fixes["lat"].to_xarray(), method="nearest").to_series()
    floor = 0.01 / (np.pi * (1.3 * stored.observed["range_km"].max()) ** 2)
    expected = np.log(0.99 * density + floor).groupby(fixes["animal_id"]).mean().mean()
    assert validation.scores["score"][0] == pytest.approx(expected, abs=0.02)
    assert "a colony of the model" in repr(validation)


def test_a_stored_model_beats_the_radius_map_on_its_own_tracks_and_covers_another_colonys(stored):
    own = haulout.validate(breeding_season(), model=stored, seals=3000)
    assert own.scores["gain"][0] > 0.1
    assert "fitted to 6 of these very animals" in own.verdict
    elsewhere = haulout.validate(breeding_season(colony=(30, -20), seed=2), model=stored, seals=3000)
    assert "predicted as untagged" in repr(elsewhere)
    assert elsewhere.scores["inside_95"][0] > 0.9


def test_the_radius_map_spreads_the_distances_evenly(stored):
    rings = haulout.simulate(stored, 10).simulator.rings
    sample = Sample(np.array([40, 100.0]), np.array([1, 3.0]))
    shares = RadiusMaps(COLONY, rings, Distances(sample, sample)).shares(Setting(False, 0.05, 0))
    grid = rings.ocean.grid
    km = distance_km(*COLONY, grid.lon, grid.lat[:, None]).ravel()
    assert [shares[np.abs(km - ring) < 20].sum() for ring in (40, 100)] == pytest.approx([0.25, 0.75], abs=0.01)
    assert shares.reshape(grid.shape)[:, grid.lon > COLONY[0]].sum() == pytest.approx(0.5, abs=0.01)
