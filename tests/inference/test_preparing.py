import numpy as np
import pandas as pd
import pytest
from builders import COLONY, argos_track, read_fixes, there_and_back, track_at

import haulout
from haulout import HauloutError
from haulout.inference.preparation import kalman
from haulout.inference.preparation.cleaning import clean
from haulout.inference.preparation.filtering import Walk
from haulout.inference.preparation.steps import moves
from haulout.landscapes.sphere import course, distance_km
from haulout.support.times import days_since_1970

ASHORE, TRIP = np.zeros(12), there_and_back()
FILES = {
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


def filtered(raw, at):
    """The filter's positions at the times of `at`, and their misses as km and bearing."""
    fixes = clean(read_fixes(raw)).fixes
    at = at[at["time"].between(fixes["time"].min(), fixes["time"].max())]
    found = Walk.fit(fixes).locate(fixes, days_since_1970(at["time"]))
    return found, *course(*found[["lon", "lat"]].to_numpy().T, *at[["lon", "lat"]].to_numpy().T)


def test_the_smoother_equals_conditioning_the_joint_normal():
    rng, n, memory, speed = np.random.default_rng(1), 12, 0.7, 3.0
    t, xy = np.append(0, np.cumsum(rng.exponential(0.5, n - 1))), rng.normal(size=(n, 2))
    noise = np.column_stack([rng.uniform(1, 2, n), rng.uniform(-0.5, 0.5, n), rng.uniform(1, 2, n)])
    xy[[4, 9]] = np.nan
    spread = speed**2 * memory**2 * (np.abs(lag := t[:, None] - t) / memory - 1 + np.exp(-np.abs(lag) / memory))
    prior = np.kron(spread[0] + spread[:, :1] - spread + 100 * (noise[0, 0] + noise[0, 2]), np.eye(2))
    seen = np.isfinite(xy).ravel()
    errors = np.zeros((2 * n, 2 * n))
    for i, (xx, both, yy) in enumerate(noise):
        errors[2 * i : 2 * i + 2, 2 * i : 2 * i + 2] = [[xx, both], [both, yy]]
    joint, miss = (prior + errors)[np.ix_(seen, seen)], (xy - xy[0]).ravel()[seen]
    gain = prior[:, seen] @ np.linalg.inv(joint)
    covariance, days = prior - gain @ prior[seen], np.diff(t, prepend=np.nan)
    expected = [
        *(xy[0] + (gain @ miss).reshape(n, 2)).T,
        covariance.diagonal()[::2],
        covariance.diagonal(1)[::2],
        covariance.diagonal()[1::2],
    ]
    assert kalman.smooth(days, xy, noise, memory, speed) == pytest.approx(np.transpose(expected), abs=1e-7)
    assert kalman.log_likelihood(days, xy, noise, memory, speed) == pytest.approx(
        -(np.linalg.slogdet(joint)[1] + miss @ np.linalg.solve(joint, miss)) / 2
    )


@pytest.mark.parametrize(("start", "outliers"), [((179.9, -50), 0), ((0, 86), 0), ((-0.1, 10), 0.03)])
def test_95_percent_ellipses_cover_the_truth(start, outliers):
    truth, fixes = argos_track(np.random.default_rng(1), start, outliers=outliers)
    found, km, bearing = filtered(fixes, truth[::6])
    x, y, r = (
        km * np.sin(bearing) / found["se_east_km"],
        km * np.cos(bearing) / found["se_north_km"],
        found["se_correlation"],
    )
    assert 0.90 <= np.mean((x * x - 2 * r * x * y + y * y) / (1 - r * r) < 5.991) <= 0.98
    assert km.max() < 25


def test_the_filter_beats_crawl_on_the_aleutian_seal(shared):
    rows = pd.read_csv(shared / "data/tracks/aleutian_wildlife_computers.csv")
    km = filtered(rows[rows["Type"] == "Argos"], read_fixes(rows[rows["Type"] == "FastGPS"]))[1]
    assert len(km) == 1058
    assert np.all(np.array([np.median(km), km.mean(), np.quantile(km, 0.95)]) < [1.62, 3.84, 13.8])


def test_the_filter_agrees_with_the_published_track(shared, seals):
    raw = pd.read_csv(shared / "data/tracks/kerguelen_raw_argos.csv").query("id == 'ct109-186-14'")
    assert np.median(filtered(raw, seals.tracks.query("animal_id == '3'"))[1]) < 3


@pytest.mark.parametrize(("name", "colony"), FILES.items())
def test_real_files_need_only_a_colony(shared, name, colony):
    path = shared / "data/tracks" / name
    prepared = haulout.prepare(path, colony)
    assert prepared.audit["row"].tolist() == list(range(2, len(pd.read_csv(path, sep="\0")) + 2))
    assert prepared.trips["range_km"].max() < 5000
    if "boobies" in name:
        assert len(prepared.trips) == pytest.approx(234, rel=0.1)


@pytest.mark.parametrize("lon", [[178, 179, -179, -178], [2, 1, 359, 358]])
def test_steps_across_a_seam_are_short(lon):
    fixes = read_fixes(track_at([0, 1, 2, 3]).assign(lon=lon, lat=0))
    assert moves(fixes, ["animal_id"])["step_km"][:3].tolist() == pytest.approx([111.2, 222.4, 111.2], abs=0.1)


def test_a_row_owns_the_step_that_it_begins():
    steps = moves(track_at([0, 1, 2, 52, 52]), ["id"])
    assert steps["step_km"].tolist() == pytest.approx([1, 1, 50, 0, np.nan], nan_ok=True)
    assert steps["turn"].tolist() == pytest.approx([np.nan, 0, 0, np.nan, np.nan], nan_ok=True, abs=1e-9)


def test_trips_are_cut_and_time_ashore_is_kept():
    prepared = haulout.prepare(track_at([*ASHORE, *TRIP, *ASHORE, *TRIP[:25]]), COLONY)
    assert prepared.trips["complete"].tolist() == [True, False]
    assert prepared.trips["ashore_days"][0] == pytest.approx(13 / 24)
    assert prepared.summary["rows_left_out"] == {"ashore or between trips": 24}


def test_one_regular_excursion_keeps_every_row_and_can_be_read_back():
    prepared = haulout.prepare(track_at([*ASHORE, *TRIP, *ASHORE]), COLONY)
    assert len(prepared.tracks) == 65
    pd.testing.assert_frame_equal(haulout.prepare(prepared.tracks, COLONY).trips, prepared.trips)


def test_a_gap_splits_trips_only_if_it_plainly_hides_a_visit():
    hidden = [*TRIP[:35], *[np.nan] * 20, *TRIP[6:]]
    far_out = [*TRIP[:20], *[np.nan] * 8, *TRIP[21:]]
    trips = haulout.prepare(pd.concat([track_at(hidden, "hidden"), track_at(far_out, "far")]), COLONY).trips
    assert trips["animal_id"].tolist() == ["hidden", "hidden", "far"]


def test_short_and_far_starting_animals():
    prepared = haulout.prepare(
        pd.concat([track_at(TRIP), track_at(TRIP[15:], "late"), track_at([0, 1], "brief")]), COLONY
    )
    assert prepared.trips["departed"].tolist() == [True, False]
    assert "brief" in prepared.notes[-1]


def test_a_colony_is_proposed():
    prepared = haulout.prepare(track_at([*ASHORE, *TRIP]))
    assert prepared.colony == COLONY
    assert "No colony was given" in repr(prepared)


def test_resampled_gps_stays_on_its_track_and_long_gaps_stay_missing():
    km = there_and_back(steps=200)
    km[50:70] = np.nan
    tracks = haulout.prepare(track_at(km), COLONY, step="90min").tracks
    hours = (tracks["time"] - pd.Timestamp("2020-01-20")) / pd.Timedelta("1h")
    assert hours[0] < 2
    assert tracks["lon"].isna().tolist() == hours.between(50, 69).tolist()
    assert (distance_km(*COLONY, tracks["lon"], tracks["lat"]) - (100 - abs(hours - 100))).abs().max() < 0.3


def test_two_fixes_at_one_time_keep_the_better():
    track = track_at(TRIP)
    prepared = haulout.prepare(pd.concat([track[5:6].assign(lat=track["lat"][5] + 0.045), track]), COLONY)
    assert prepared.tracks["lat"].tolist() == track["lat"].tolist()
    assert prepared.summary["rows_left_out"] == {"same time as a better fix": 1}


def test_a_slip_in_a_regular_track_is_left_missing():
    track = track_at(TRIP)
    track.loc[10, "lat"] *= -1
    prepared = haulout.prepare(track, COLONY)
    assert np.flatnonzero(prepared.tracks["lat"].isna()).tolist() == [10]
    assert prepared.trips["range_km"][0] == pytest.approx(100)


def test_a_step_longer_than_the_track():
    with pytest.raises(HauloutError, match="5 days, is longer than the longest track, 40 h"):
        haulout.prepare(track_at(TRIP), COLONY, step="5d")
