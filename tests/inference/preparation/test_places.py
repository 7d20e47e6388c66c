"""Several colonies, and haul-outs."""

import numpy as np
import pandas as pd
import pytest
from builders import COLONY, breeding_season, several_colonies, track_at

import haulout
from haulout import HauloutError
from haulout.landscapes.sphere import destination

TWO = {"west": COLONY, "east": (13.0, -19.0)}
BEACH = tuple(map(float, destination(*COLONY, 1.0, 60)))  # on the bearing of `track_at`


def swim(*legs):
    """Hourly distances from the colony at 4 km/h. A leg is the km to go to, and the hours to rest there."""
    km = [0.0] * 12
    for end, hours in legs:
        km += [*np.linspace(km[-1], end, int(abs(end - km[-1]) / 4) + 1)[1:], *[end] * hours]
    return km


def test_every_colony_is_proposed():
    prepared = haulout.prepare(several_colonies(**TWO))
    assert prepared.colonies[["lon", "lat"]].to_numpy() == pytest.approx(np.array([*TWO.values()]), abs=1e-3)
    pairs = prepared.trips["colony"] + " " + prepared.trips["animal_id"].str[:4]
    assert pairs.value_counts().to_dict() == {"colony 1 west": 10, "colony 2 east": 10}


def test_proposed_colonies_take_the_files_names():
    tracks = several_colonies(**TWO)
    prepared = haulout.prepare(tracks.assign(colony=tracks["id"].str[:4]))
    assert prepared.colonies["name"].tolist() == ["west", "east"]
    assert "stated_colony" not in prepared.tracks


@pytest.mark.parametrize(("colonies", "kept_as"), [(TWO, "stated_colony"), (COLONY, "colony")])
def test_a_column_of_the_users_called_colony_is_kept(colonies, kept_as):
    assert set(haulout.prepare(several_colonies(**TWO).assign(colony="mine"), colonies).tracks[kept_as]) == {"mine"}


def test_each_colony_gets_the_trips_that_it_would_alone():
    together = haulout.prepare(several_colonies(**TWO), TWO | {"empty": (20, -20)}, radius_km=3)
    alone = [haulout.prepare(several_colonies(**TWO), {name: TWO[name]}, radius_km=3).trips for name in TWO]
    pd.testing.assert_frame_equal(together.trips, pd.concat(alone, ignore_index=True))
    assert "No tagged animal makes trips from the other 1." in repr(together)


def test_a_trip_may_end_at_another_colony():
    tracks = track_at(swim((120, 0), (60, 48), (140, 0), (60, 24), (0, 12)))
    trips = haulout.prepare(tracks, {"home": COLONY, "beach": BEACH}).trips
    assert trips[["colony", "ends_at"]].to_numpy().tolist()[-2:] == [["beach", "beach"], ["beach", "home"]]
    assert trips["complete"].all()
    assert trips["duration_days"].sum() * 24 == pytest.approx((120 + 60 + 160 + 60) / 4, abs=3)


def test_passing_a_colony_ends_no_trip():
    tracks = track_at(swim((120, 0), (0, 12), (120, 0), (0, 12)))
    trips = haulout.prepare(tracks, {"home": COLONY, "beach": BEACH}).trips
    assert trips[["colony", "ends_at"]].to_numpy().tolist() == [["home", "home"]] * 2


def test_time_at_a_haul_out_is_not_time_at_sea():
    prepared = haulout.prepare(track_at(swim((120, 0), (60, 48), (0, 12), (120, 0), (0, 12))), COLONY)
    assert prepared.trips["ends_at"].tolist() == ["haul-out 1", "colony", "colony"]
    assert (prepared.trips["duration_days"] * 24).tolist() == pytest.approx([45, 15, 60])
    assert prepared.trips["ashore_days"][0] == 2
    assert (prepared.journeys.trips["duration_days"] * 24).tolist() == pytest.approx([60, 60])
    assert set(prepared.audit["reason"]) == {"", "ashore or between trips"}


@pytest.mark.parametrize(("colony", "trips"), [((-2.0, 55.77), 2), (COLONY, 1)], ids=["by the shore", "at sea"])
def test_a_few_still_hours_are_a_haul_out_only_by_the_shore(colony, trips):
    farne_islands = {"km": 28.4, "bearing": 2.07}  # from the first of those colonies
    km = swim((60, 0), (farne_islands["km"], 6), (0, 12))
    assert len(haulout.prepare(track_at(km, colony=colony, bearing=farne_islands["bearing"]), colony).trips) == trips


def test_prepared_tracks_read_back_as_they_stand(tmp_path):
    wanderer = track_at(swim((120, 0), (60, 48), (140, 24), (60, 24), (0, 12)))
    colonies = {"home": COLONY, "007": BEACH}
    first = haulout.prepare(pd.concat([breeding_season(2), wanderer]), colonies, out=tmp_path)
    assert {"007", "haul-out 1"} <= set(first.trips["ends_at"])
    again = haulout.prepare(tmp_path / "tracks.csv")
    pd.testing.assert_frame_equal(again.trips, first.trips)
    pd.testing.assert_frame_equal(again.journeys.trips, first.journeys.trips)


def test_colonies_that_cannot_be_right():
    with pytest.raises(HauloutError, match="'a' and 'b' are at one place"):
        haulout.prepare(breeding_season(2), {"a": COLONY, "b": COLONY})
    with pytest.raises(HauloutError, match="far from the tracks"):
        haulout.prepare(breeding_season(2), {"a": (10, 20), "b": (11, 20)})


def test_the_two_colonies_case(shared):
    prepared = haulout.prepare(shared / "cases/two_colonies.csv")
    assert prepared.colonies[["animals", "trips"]].to_numpy().tolist() == [[6, 12], [3, 6]]


def test_the_grey_seal_hauls_out_on_the_farne_islands_but_not_on_the_dogger_bank(shared):
    prepared = haulout.prepare(shared / "data/tracks/grey_seal_movebank.csv", (-2.79, 56.45))
    ends = prepared.tracks[prepared.tracks["ends_at"].notna()].groupby("trip_id").last()
    assert ends["lat"].between(55.6, 55.7).sum() >= 3
    assert (ends["lon"] < -1.5).all()


@pytest.mark.parametrize("name", ["adelie_day_first.csv", "macquarie_pups_argos.csv.gz", "kerguelen_seals.csv"])
def test_late_starts_and_benches_make_no_further_colonies(shared, name):
    assert len(haulout.prepare(shared / "data/tracks" / name).colonies) == 1


def test_prepared_tracks_of_two_colonies_can_be_taken_one_at_a_time(tmp_path):
    haulout.prepare(several_colonies(**TWO), TWO, out=tmp_path)
    assert set(haulout.prepare(tmp_path / "tracks.csv", COLONY).trips["animal_id"].str[:4]) == {"west"}


def test_a_tag_that_starts_late_does_not_make_the_nearest_colony_tagged():
    late = track_at([*range(80, 200, 4)], "late")
    colonies = haulout.prepare(pd.concat([breeding_season(2), late]), {"home": COLONY, "beach": BEACH}).colonies
    assert colonies["animals"].tolist() == [3, 0]
