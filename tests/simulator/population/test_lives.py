"""Stays ashore and fidelity: fitted from trips, simulated, and reported as attendance."""

import datetime

import numpy as np
import pandas as pd
import pytest
from builders import COLONY, model_with_grounds, out_and_back, simulate, toy_model
from hypothesis import given
from hypothesis import strategies as st

import haulout
from haulout import HauloutError, Model
from haulout.inference.model.parts.life import Life
from haulout.inference.model.trips import Trip
from haulout.simulator.population.season.timetables import Timetable

SEASON = {"repeat": True, "departure": "2020-03-01", "until": "2021-03-01"}
HOUR = pd.Timedelta(hours=1)


def trips_of(rng, animals=30, each=6, wander_degrees=20, nights_ashore=False):
    """Trips of some hours at 10°E. Each animal has a bearing of its own, and may leave only between 6 and 16 h UTC."""
    trips = []
    for animal in range(animals):
        start = datetime.datetime(2020, 3, 1, 8)
        own_bearing = rng.uniform(0, 360)
        for _ in range(each):
            days = rng.uniform(1, 4) / 24
            end = start + datetime.timedelta(days)
            following = end + datetime.timedelta(hours=rng.gamma(3, 1))
            if nights_ashore and not 6 <= following.hour < 16:
                following = (following + 8 * HOUR).replace(hour=6)
            bearing = own_bearing + rng.normal(0, wander_degrees)
            trips.append(
                Trip(
                    animal=str(animal),
                    start=start,
                    departed=True,
                    complete=True,
                    bearing=bearing,
                    reach_km=20,
                    duration_days=days,
                    range_km=25,
                    ashore_days=(following - end) / (24 * HOUR),
                )
            )
            start = following
    return trips


def life_of(trips):
    return Life().refitted(trips, None, np.full(len(trips), COLONY[0]))


def fidelity(trips, animal):
    """By its definition, from a table."""
    places = trips["range_km"].to_numpy() * np.exp(1j * np.radians(trips["bearing"].to_numpy()))
    animals = trips[animal].to_numpy()
    first = np.flatnonzero(animals[1:] == animals[:-1])[:3000]
    one, other = places[first, None], places[first + 1]
    apart = abs(one - other) / (abs(one) + abs(other))
    return 1 - apart.diagonal().mean() / apart[animals[first, None] != animals[first]].mean()


@pytest.mark.parametrize("wander_degrees", [0, 20, 60, 1000])
def test_fidelity_recovers_how_far_animals_wander(wander_degrees):
    rng = np.random.default_rng(1)
    gaps = np.radians(wander_degrees) * np.sqrt(2) * rng.normal(size=100_000)
    expected = 1 - np.abs(np.sin(gaps / 2)).mean() / (2 / np.pi)
    assert life_of(trips_of(rng, 200, wander_degrees=wander_degrees)).fidelity == pytest.approx(expected, abs=0.04)


def test_few_pairs_or_one_animal_show_no_fidelity():
    rng = np.random.default_rng(1)
    assert life_of(trips_of(rng, 9, 2)).fidelity is life_of(trips_of(rng, 1, 50)).fidelity is None


def test_a_rhythm_is_found_only_where_there_is_one():
    rhythms = {
        nights: [life_of(trips_of(np.random.default_rng(seed), nights_ashore=nights)).rhythm for seed in range(10)]
        for nights in (False, True)
    }
    assert np.median(rhythms[False]) == 0
    assert min(rhythms[True]) >= 8


@given(st.integers(0, 1000), st.sampled_from([0, 2, 8]))
def test_over_a_day_a_timetable_chooses_each_member_by_its_weight(seed, rhythm):
    rng = np.random.default_rng(seed)
    times, weights = rng.random(12), rng.integers(1, 4, 12)
    groups = rng.permutation(np.arange(12) % 3)
    timetable = Timetable.of(times, groups, weights, rhythm)
    asked = times.repeat(weights * 300)
    for group in range(3):
        counts = np.bincount(timetable.choose(asked, group, np.arange(len(asked)) * 0.618034 % 1), minlength=12)
        own = weights * (groups == group)
        assert counts / counts.sum() == pytest.approx(own / own.sum(), abs=0.03)
        assert not counts[groups != group].any()


@pytest.mark.parametrize("wanted", [0, 0.3, 0.6, 0.95])
@pytest.mark.parametrize("colony", [COLONY, (14, -20)], ids=["tagged", "untagged"])
def test_simulated_seals_are_as_faithful_as_the_model_says(wanted, colony):
    routes = [out_and_back(150, bearing, 4) for bearing in range(0, 360, 45)]
    model = model_with_grounds(*routes, blur=(20, 0.2)).changed(life=Life(fidelity=wanted))
    trips = simulate(model, 600, colony=colony, **SEASON | {"until": "2020-06-01"}).trips
    assert fidelity(trips, "seal_id") == pytest.approx(wanted, abs=0.08)


def test_a_seal_never_borrows_the_trip_of_another_kind_of_animal():
    model = toy_model(life=Life(fidelity=0))
    trips = [trip.changed(traits={"sex": "fm"[number % 2]}) for number, trip in enumerate(model.trips)]
    by_seal = simulate(model.changed(trips=trips), 50, **SEASON).trips.groupby("seal_id")
    assert by_seal["takes_after"].nunique().min() > 1
    assert by_seal["sex"].nunique().max() == 1


def test_a_stay_can_be_stated_for_animals_that_were_never_seen_ashore():
    model = toy_model(trips=[trip.changed(ashore_days=None) for trip in toy_model().trips])
    with pytest.raises(HauloutError, match="--ashore-days"):
        simulate(model, 5, **SEASON)
    with pytest.raises(HauloutError, match="needs repeat"):
        simulate(model, 5, ashore_days=3)
    results = simulate(model, 5, ashore_days=3, **SEASON)
    stays = results.trips["departure"] - results.trips.groupby("seal_id")["return"].shift()
    assert set(stays.dropna()) == {72 * HOUR}
    assert results.attendance["observed_ashore_share"].isna().all()


def test_trips_that_end_at_sea_do_not_empty_the_colony():
    trips = simulate(toy_model(), 100, extent_km=200, **SEASON).trips
    assert (trips["outcome"] == "left the grid").mean() > 0.1
    assert trips.groupby("seal_id")["departure"].max().min() > pd.Timestamp("2020-12-01")


def test_attendance_is_that_of_counting_by_the_hour():
    results = simulate(toy_model(), 30, repeat=True, departure="2020-03-01", until="2020-06-01")
    table = results.attendance.set_index("date")
    hours = pd.date_range("2020-03-01 00:30", "2020-06-01", freq="h")

    def counts(starts, ends):
        inside = (starts.to_numpy() <= hours.to_numpy()[:, None]) & (hours.to_numpy()[:, None] < ends.to_numpy())
        return pd.Series(inside.sum(axis=1), hours).resample("D").mean()

    at_sea = counts(results.trips["departure"], results.trips["return"])
    assert table["ashore_share"].to_numpy() == pytest.approx(1 - at_sea.to_numpy() / 30, abs=0.003)
    starts = toy_model().observed["start"]
    watched = counts(starts, starts + 35 * 24 * HOUR)
    ashore = counts(starts + 30 * 24 * HOUR, starts + 35 * 24 * HOUR)
    assert table["observed_animal_days"].to_numpy() == pytest.approx(watched.to_numpy())
    assert table["observed_ashore_share"].to_numpy() == pytest.approx((ashore / watched).to_numpy(), nan_ok=True)


@pytest.mark.parametrize(
    ("file", "colony", "keeps_nights"),
    [("boobies_gps.csv.gz", (-5.73, -16.01), True), ("murre.csv.gz", (-82.016, 62.948), False)],
)
def test_real_seabirds_seasons_are_like_the_observed(shared, tmp_path, file, colony, keeps_nights):
    fit = haulout.fit(shared / "data/tracks" / file, colony, starts=2, bootstrap=0)
    (tmp_path / "model.json").write_text(fit.model.to_json())
    season = {"repeat": True, "departure": "2014-01-01", "until": "2014-01-31"}
    trips = haulout.simulate(Model.load(tmp_path), 300, out=tmp_path / "run", **season).trips
    stay_days = (trips.groupby("seal_id")["departure"].shift(-1) - trips["return"]) / (24 * HOUR)
    observed = fit.prepared.trips.dropna(subset="ashore_days")
    assert stay_days.mean() == pytest.approx(observed["ashore_days"].mean(), rel=0.15)
    assert len(trips) / 300 / 30 == pytest.approx(
        1 / (observed["ashore_days"] + observed["duration_days"]).mean(), rel=0.15
    )
    assert fidelity(trips, "seal_id") == pytest.approx(fidelity(fit.prepared.trips, "animal_id"), abs=0.08)
    at_night = (trips["departure"] + colony[0] / 15 * HOUR).dt.hour.isin([21, 22, 23, 0, 1, 2]).mean()
    assert (at_night < 0.05) == keeps_nights
    assert "Fidelity is 0." in repr(fit)
    assert len(pd.read_csv(tmp_path / "run/attendance.csv")) == 30
    assert "Attendance" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
