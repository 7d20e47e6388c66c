"""`prepare` from end to end: the colony, the step, the trips and the account of every row."""

import json

import numpy as np
import pandas as pd
import pytest
from builders import COLONY, there_and_back, track_at

import haulout
from haulout import HauloutError
from haulout.inference.preparation.findings import AnimalsWithoutTrips, ColonyProposed, OwnTripsKept, TripsFound
from haulout.landscapes.sphere import distance_km

# Hourly distances from the colony, in km.
ASHORE = np.zeros(12)
TRIP = there_and_back()

REAL_COLONIES = {
    "kerguelen_seals.csv": (70, -49),
    "kerguelen_raw_argos.csv": (70.22, -49.35),
    "macquarie_pups_argos.csv.gz": (158.94, -54.5),
    "marion_seal_split_dates.csv": (37.85, -46.88),
    "ano_nuevo_smru_diag.txt": (-122.33, 37.11),
    "aleutian_wildlife_computers.csv": (173.24, 52.84),
    "grey_seal_movebank.csv": (-2.79, 56.45),
    "adelie_day_first.csv": (-58.44, -62.18),
    "boobies_gps.csv.gz": (-5.73, -16.01),
}


def gap(hours):
    return np.full(hours, np.nan)


def gps_bird(rng, name, ranges_km):
    """Noisy fixes about every 2 minutes. Before each 3-hour trip, the bird is at its nest and makes one short hop."""
    nest = np.zeros(60)
    hop = there_and_back(km=0.8, steps=4)
    km = np.concatenate([[*nest, *hop, *nest, *there_and_back(range_km, steps=90)] for range_km in ranges_km] + [nest])
    track = track_at(km, name, hours=1 / 30)
    track[["lon", "lat"]] += rng.normal(scale=2e-4, size=(len(track), 2))
    track["time"] += pd.to_timedelta(rng.integers(-20, 20, len(track)), "s")
    return track


def test_trips_are_cut_and_time_ashore_is_kept():
    prepared = haulout.prepare(track_at([*ASHORE, *TRIP, *ASHORE, *TRIP[:25]]), COLONY)
    assert prepared.trips["complete"].tolist() == [True, False]
    assert prepared.trips["ashore_days"][0] == pytest.approx(13 / 24)
    assert prepared.summary["rows_left_out"] == {"ashore or between trips": 24}


def test_many_short_gps_trips_are_found_in_unsorted_rows():
    rng = np.random.default_rng(1)
    ranges_km = rng.uniform(20, 60, size=(4, 8))
    birds = [gps_bird(rng, f"bird{number}", ranges) for number, ranges in enumerate(ranges_km)]
    shuffled = pd.concat(birds).sample(frac=1, random_state=1)

    prepared = haulout.prepare(shuffled, COLONY)
    trips = prepared.trips.sort_values(["animal_id", "start"])
    assert trips["range_km"].tolist() == pytest.approx(ranges_km.ravel(), rel=0.05)
    assert (trips["duration_days"] * 24).tolist() == pytest.approx([3] * 32, abs=0.25)
    assert trips["complete"].all()
    assert prepared.audit["row"].tolist() == list(range(1, len(shuffled) + 1))


def long_and_short_trips(outing, colony=COLONY, nests_km=(0,) * 6, noise_km=0):
    """Each bird makes two trips of 600 km and four days, and eight outings. Fixes are 10 minutes apart."""
    stay = np.zeros(36)
    long_trip = there_and_back(km=600, steps=576)
    km = np.concatenate([[*stay, *trip] for trip in 2 * [long_trip, *4 * [outing]]] + [stay])
    birds = [track_at(km + nest, f"bird {n}", hours=1 / 6, colony=colony) for n, nest in enumerate(nests_km)]
    tracks = pd.concat(birds)
    tracks[["lon", "lat"]] += np.random.default_rng(1).normal(scale=noise_km / 111, size=(len(tracks), 2))
    return tracks


@pytest.mark.parametrize(
    "flaws",
    [{}, {"noise_km": 0.5}, {"nests_km": (0, 0, 0, 0, 0, 2.5)}, {"nests_km": (4,) * 6}],
    ids=["none", "noise", "an outlying nest", "a rough colony"],
)
def test_short_trips_are_kept_among_long_ones(flaws):
    trips = haulout.prepare(long_and_short_trips(there_and_back(km=20, steps=48), **flaws), COLONY).trips
    assert trips["range_km"].round(-1).value_counts().to_dict() == {20: 48, 600: 12}
    assert trips["complete"].all()


@pytest.mark.parametrize(
    "tracks",
    [
        {"outing": there_and_back(km=20, steps=6)},
        {"outing": np.array([5, *[8] * 94, 5])},
        {"outing": 3 + there_and_back(km=0.5, steps=48)},
        {"outing": np.zeros(96), "noise_km": 1.5},
        {"outing": there_and_back(km=20, steps=48), "colony": (25, -25)},
    ],
    ids=["brief dips", "rests on a sandbank", "rafting", "noise at the nest", "walks on land"],
)
def test_other_outings_do_not_shrink_the_radius(tracks):
    prepared = haulout.prepare(long_and_short_trips(**tracks), tracks.get("colony", COLONY))
    assert prepared.radius_km == pytest.approx(0.03 * 600, rel=0.1)


def test_one_regular_excursion_keeps_every_row_and_can_be_read_back():
    track = track_at([0, *TRIP, 0])
    prepared = haulout.prepare(track, COLONY)
    assert len(prepared.tracks) == len(track)

    read_back = haulout.prepare(prepared.tracks, COLONY)
    pd.testing.assert_frame_equal(read_back.trips, prepared.trips)
    assert OwnTripsKept() in read_back.headline


def test_a_gap_splits_trips_only_if_it_plainly_hides_a_visit():
    near_colony = track_at([*TRIP[:35], *gap(20), *TRIP[6:]], "near")
    far_out = track_at([*TRIP[:20], *gap(8), *TRIP[21:]], "far")
    trips = haulout.prepare(pd.concat([near_colony, far_out]), COLONY).trips
    assert trips["animal_id"].tolist() == ["near", "near", "far"]


def test_short_and_far_starting_animals():
    tracks = pd.concat([track_at(TRIP), track_at(TRIP[15:], "late"), track_at([0, 1], "brief")])
    prepared = haulout.prepare(tracks, COLONY)
    assert prepared.trips["departed"].tolist() == [True, False]
    assert AnimalsWithoutTrips(["brief"]) in prepared.headline
    assert "Too short to use, or never on a trip: brief." in prepared.notes


def test_the_headline_counts_only_selected_rows():
    tracks = pd.concat([track_at([*ASHORE, *TRIP, *ASHORE, *TRIP]), track_at(TRIP, "other")])
    prepared = haulout.prepare(tracks, COLONY, where={"id": "a"})
    (found,) = (finding for finding in prepared.headline if isinstance(finding, TripsFound))
    assert str(found) == "1 animal, 2 trips (2 complete) at steps of 1 h; 24 of 106 selected rows left out."


def test_findings_are_plain_json_even_with_no_speed_limit():
    prepared = haulout.prepare(track_at([0, 100, 0], hours=24), step="1h")
    records = [finding.record() for finding in prepared.headline]
    assert json.loads(json.dumps(records, allow_nan=False)) == records
    assert {record["kind"] for record in records if record["caution"]} == {"colony_proposed"}


def test_a_colony_is_proposed():
    prepared = haulout.prepare(track_at([*ASHORE, *TRIP]))
    assert prepared.colony == COLONY
    assert ColonyProposed(*COLONY) in prepared.headline
    assert "No colony was given" in repr(prepared)


@pytest.mark.parametrize(
    ("colony", "message"),
    [(COLONY[::-1], "look swapped"), ((100, 40), "far from the tracks"), ("10;-20", "LON,LAT")],
)
def test_a_wrong_colony_is_refused(colony, message):
    with pytest.raises(HauloutError, match=message):
        haulout.prepare(track_at(TRIP), colony)


def test_resampled_gps_stays_on_its_track_and_long_gaps_stay_missing():
    km = there_and_back(km=100, steps=200)
    km[50:70] = np.nan
    tracks = haulout.prepare(track_at(km, start="2020-01-20"), COLONY, step="90min").tracks
    hours = (tracks["time"] - pd.Timestamp("2020-01-20")) / pd.Timedelta("1h")
    true_km = 100 - abs(hours - 100)
    assert hours[0] < 2
    assert tracks["lon"].isna().tolist() == hours.between(50, 69).tolist()
    assert (distance_km(*COLONY, tracks["lon"], tracks["lat"]) - true_km).abs().max() < 0.3


def test_two_fixes_at_one_time_keep_the_better():
    track = track_at(TRIP)
    five_km_off = track[5:6].assign(lat=track["lat"][5] + 0.045)
    prepared = haulout.prepare(pd.concat([five_km_off, track]), COLONY)
    assert prepared.tracks["lat"].tolist() == track["lat"].tolist()
    assert prepared.summary["rows_left_out"] == {"same time as a better fix": 1}


def test_a_slip_in_a_regular_track_is_left_missing():
    track = track_at(TRIP)
    track.loc[10, "lat"] *= -1
    prepared = haulout.prepare(track, COLONY)
    assert np.flatnonzero(prepared.tracks["lat"].isna()).tolist() == [10]
    assert prepared.trips["range_km"][0] == pytest.approx(100)


def test_a_step_longer_than_the_track_is_refused():
    with pytest.raises(HauloutError, match="5 days, is longer than the longest track, 40 h"):
        haulout.prepare(track_at(TRIP), COLONY, step="5d")


@pytest.mark.parametrize(("name", "colony"), REAL_COLONIES.items())
def test_real_files_need_only_a_colony(shared, name, colony):
    path = shared / "data/tracks" / name
    lines_below_header = len(pd.read_csv(path, sep="\0"))
    prepared = haulout.prepare(path, colony)
    assert prepared.audit["row"].tolist() == list(range(2, lines_below_header + 2))
    assert prepared.trips["range_km"].max() < 5000
    if name == "boobies_gps.csv.gz":
        assert len(prepared.trips) == pytest.approx(234, rel=0.1)
