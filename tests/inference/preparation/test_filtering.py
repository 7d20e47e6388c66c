"""The filter's positions and errors, against true tracks."""

import numpy as np
import pandas as pd
import pytest
from builders import argos_track, read_fixes
from scipy import stats

from haulout.inference.preparation.filter.filtering import Walk
from haulout.inference.preparation.screening.cleaning import clean
from haulout.inference.reading import reasons
from haulout.landscapes.sphere import course, distance_km
from haulout.support.times import days_since_1970


def filter_and_compare(raw, truth):
    """The filter's estimates at the times of `truth`, with the `miss_km` and `miss_bearing` from each to the truth."""
    fixes = clean(read_fixes(raw)).fixes
    truth = truth[truth["time"].between(fixes["time"].min(), fixes["time"].max())].reset_index(drop=True)
    found = Walk.fit(fixes).locate(fixes, days_since_1970(truth["time"]))
    miss_km, miss_bearing = course(found["lon"], found["lat"], truth["lon"], truth["lat"])
    return found.assign(miss_km=miss_km, miss_bearing=miss_bearing)


@pytest.mark.parametrize(
    ("start", "outliers"),
    [((179.9, -50), 0), ((0, 86), 0), ((-0.1, 10), 0.03)],
    ids=["across 180", "near the pole", "with outliers"],
)
def test_95_percent_ellipses_cover_the_truth(start, outliers):
    truth, fixes = argos_track(np.random.default_rng(1), start, outliers=outliers)
    found = filter_and_compare(fixes, truth[::6])
    east = found["miss_km"] * np.sin(found["miss_bearing"]) / found["se_east_km"]
    north = found["miss_km"] * np.cos(found["miss_bearing"]) / found["se_north_km"]
    correlation = found["se_correlation"]
    squared_mahalanobis = (east**2 - 2 * correlation * east * north + north**2) / (1 - correlation**2)
    assert 0.90 <= np.mean(squared_mahalanobis < stats.chi2.ppf(0.95, df=2)) <= 0.98
    assert found["miss_km"].max() < 25


def test_filtered_positions_beat_the_raw_fixes():
    truth, fixes = argos_track(np.random.default_rng(2), (70, -49))
    truth = truth.loc[fixes.index]
    raw_km = distance_km(fixes["lon"], fixes["lat"], truth["lon"], truth["lat"])
    filtered_km = filter_and_compare(fixes, truth)["miss_km"]
    assert filtered_km.mean() < 0.6 * raw_km.mean()
    assert filtered_km.quantile(0.95) < 0.5 * raw_km.quantile(0.95)


def test_a_fix_is_trusted_across_its_ellipse_but_not_along_it():
    rng = np.random.default_rng(3)
    truth, fixes = argos_track(rng, (0, 0))
    truth = truth.loc[fixes.index]
    error_degrees = rng.normal(scale=0.05, size=len(truth))  # about 5.6 km, and all of it north-south
    fixes = fixes.assign(lon=truth["lon"], lat=truth["lat"] + error_degrees, lc="B", smaj=8000, smin=50, eor=0)
    found = filter_and_compare(fixes, truth)
    east_km = found["miss_km"] * np.sin(found["miss_bearing"])
    assert east_km.abs().mean() < 0.05
    assert found["se_north_km"].median() > 10 * found["se_east_km"].median()


def test_fixes_in_the_wrong_hemisphere_are_left_out():
    _, raw = argos_track(np.random.default_rng(4), (159, -54))
    slips = raw.index[[100, 101, 300]]
    raw.loc[slips, "lat"] *= -1
    fixes = read_fixes(raw)
    clean(fixes)
    too_fast = fixes["reason"] == reasons.TOO_FAST
    assert too_fast[fixes["lat"] > 0].tolist() == [True, True, True]
    assert too_fast.mean() < 0.02


def test_the_filter_beats_crawl_on_the_aleutian_seal(shared):
    rows = pd.read_csv(shared / "data/tracks/aleutian_wildlife_computers.csv")
    gps = read_fixes(rows[rows["Type"] == "FastGPS"])
    km = filter_and_compare(rows[rows["Type"] == "Argos"], gps)["miss_km"]
    assert len(km) == 1058
    assert km.median() < 1.62
    assert km.mean() < 3.84
    assert km.quantile(0.95) < 13.8


def test_the_filter_agrees_with_the_published_track(shared, seals):
    raw = pd.read_csv(shared / "data/tracks/kerguelen_raw_argos.csv").query("id == 'ct109-186-14'")
    published = seals.tracks.query("animal_id == '3'")
    assert filter_and_compare(raw, published)["miss_km"].median() < 3
