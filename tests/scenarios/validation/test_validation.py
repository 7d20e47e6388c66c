import numpy as np
import pandas as pd
import pytest
import xarray
from builders import COLONY, toy_model, toy_tracks, zones_of

import haulout
from haulout.landscapes.sphere import RADIUS_KM
from haulout.scenarios.validation.rivals import Smoother
from haulout.scenarios.validation.scoring import Scorer


def test_the_kernel_maps_score_equals_a_direct_sum():
    place = toy_model(land=zones_of(island=(10.5, -21, 11.5, -19))).site
    tracks = toy_tracks(5)
    scorer = Scorer.of(place.ocean(place.grid(14, 700)), tracks, np.arange(5), np.full(5, 250))
    rival = Smoother.over_space(scorer).fixed()
    blocks = scorer.blocks
    others = scorer.animal != 0
    km = RADIUS_KM * np.arccos(np.minimum(blocks.centres @ blocks.centres[scorer.block[others]].T, 1))
    density = (
        np.exp(-0.5 * (km / rival.width.km) ** 2)
        @ (1 / np.bincount(scorer.animal)[scorer.animal[others]])
        * blocks.sea_share
    )
    sea_km2 = np.pi * (1.3 * 250) ** 2 - 104.5 * 222.4
    assert rival.scores[0, 0] == pytest.approx(
        np.log(0.99 * density[scorer.block[~others]] / (density @ blocks.area) + 0.01 / sea_km2).mean(), abs=0.03
    )


def test_a_held_out_animal_lends_nothing_to_its_own_map():
    tracks = toy_tracks(40)
    lon = tracks.groupby("animal_id")["lon"].mean().sort_values()
    tracks = tracks[tracks["animal_id"].isin([lon.index[0], *lon.index[-5:]])]
    validation = haulout.validate(
        tracks, COLONY, model="michelot", land="none", seals=2000, zones=zones_of(west=(5, -25, 9, -15))
    )
    scores = validation.animals.query("map == 'michelot'").set_index("animal_id")["score"]
    assert scores[lon.index[0]] < scores.drop(lon.index[0]).min() - 1
    assert pd.notna(validation.arrivals.set_index("animal_id")["arrival_date"]).sum() == 1


@pytest.mark.parametrize("animals", [1, 3])
def test_a_few_animals_are_too_few_to_tell(animals):
    assert (
        "too few to tell"
        in haulout.validate(toy_tracks(animals), COLONY, model="michelot", land="none", seals=300).verdict
    )


def test_the_true_model_beats_a_kernel_map_and_its_areas_hold_their_shares():
    scores = haulout.validate(toy_tracks(20), COLONY, model="michelot", land="none", seals=5000).scores.set_index("map")
    assert scores["gain"]["michelot"] > 0
    assert scores["inside_50"]["michelot"] == pytest.approx(0.5, abs=0.12)
    assert scores["inside_95"]["michelot"] == pytest.approx(0.95, abs=0.05)


def test_the_default_model_predicts_the_seals(seals):
    scores = haulout.validate(seals).scores.set_index("map")
    assert scores["score"]["kernel map"] == pytest.approx(-16.61, abs=0.05)
    assert scores["gain"]["default"] >= 0.25
    assert 0.85 <= scores["inside_95"]["default"] <= 0.99


def test_the_adaptive_kernel_equals_a_direct_sum():
    place = toy_model(land=zones_of(island=(10.5, -21, 11.5, -19))).site
    scorer = Scorer.of(place.ocean(place.grid(14, 700)), toy_tracks(5), np.arange(5), np.full(5, 250))
    smoother = Smoother.over_space(scorer)
    rival = smoother.adaptive()
    blocks = scorer.blocks
    from_colony = np.maximum(blocks.colony_km[scorer.block], 11)
    widths = np.maximum(rival.width.km * (from_colony / np.median(from_colony)) ** rival.width.power, 5.4)
    km = RADIUS_KM * np.arccos(np.minimum(blocks.centres @ blocks.centres[scorer.block].T, 1))
    kernels = np.exp(-0.5 * (km / widths) ** 2) / widths**2 / np.bincount(scorer.animal)[scorer.animal]
    sea = blocks.sea_share * (blocks.colony_km < 1.6 * from_colony.max())
    everyone, others = (kernels[:, kept].sum(axis=1) * sea for kept in (slice(None), scorer.animal != 0))
    held_out = others[scorer.block[scorer.animal == 0]] / (others @ blocks.area)
    assert rival.scores[0, 0] == pytest.approx(np.log(0.99 * held_out + 0.01 * scorer.uniform[0]).mean(), abs=0.05)
    assert np.abs(smoother.density(rival.width) - everyone / (everyone @ blocks.area)) @ blocks.area < 0.05


def test_a_validation_names_the_best_rival_and_sets_trips_side_by_side(tmp_path):
    validation = haulout.validate(toy_tracks(6), COLONY, land="none", seals=2000, out=tmp_path)
    best = validation.scores.iloc[1:].set_index("map")["score"].idxmax()
    assert validation.headline[1].rival == best
    assert best in validation.verdict

    likeness = pd.read_csv(tmp_path / "likeness.csv")
    totals = likeness.groupby("figure")[["observed", "simulated"]].sum()
    assert totals.loc[["time_share_by_bearing", "time_share_by_distance_km"]].to_numpy() == pytest.approx(1)
    assert totals["simulated"]["median_range_km"] == pytest.approx(totals["observed"]["median_range_km"], rel=0.15)
    with xarray.open_dataset(tmp_path / "adaptive_kernel.nc") as kernel:
        assert float((kernel["density"] * kernel["cell_area"]).sum()) == pytest.approx(1, rel=1e-4)
