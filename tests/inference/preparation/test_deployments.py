"""Tags as they are really set and handled: only a live animal's time at sea makes trips and sets their scales."""

import numpy as np
import pandas as pd
import pytest
from builders import COLONY, breeding_season, quick_fit, there_and_back, track_at

import haulout
from haulout import HauloutError
from haulout.inference.preparation.findings import AnimalsElsewhere, OwnTripsKept, OwnTripsSetAside
from haulout.inference.reading import reasons

SEALS = breeding_season()
FIRST = SEALS[SEALS["id"] == "seal1"]


def left_out(prepared, reason):
    return prepared.summary["rows_left_out"].get(reason, 0)


def assert_trips_unchanged(prepared):
    columns = ["animal_id", "start", "end", "range_km"]
    trips = prepared.trips.sort_values(["animal_id", "start"], ignore_index=True)
    pd.testing.assert_frame_equal(trips[columns], haulout.prepare(SEALS, COLONY).trips[columns])


def with_noise(track, degrees, seed=1):
    noise = np.random.default_rng(seed).normal(scale=degrees, size=(len(track), 2))
    return track.assign(lon=track["lon"] + noise[:, 0], lat=track["lat"] + noise[:, 1])


class TestSampling:
    @pytest.mark.parametrize("idle_fixes", [1500, 6000])
    def test_idle_loggers_set_neither_the_speed_limit_nor_the_radius(self, idle_fixes):
        nest = np.zeros(idle_fixes)
        flight = there_and_back(km=80, steps=48)
        birds = [track_at([*nest, *flight, *nest, *flight, *nest], f"bird{n}", hours=1 / 12) for n in range(3)]
        prepared = haulout.prepare(with_noise(pd.concat(birds), 2e-4), COLONY)
        assert prepared.trips["range_km"].tolist() == pytest.approx([80] * 6, rel=0.01)
        assert prepared.radius_km == pytest.approx(0.03 * 80, rel=0.1)

    def test_a_bird_that_mostly_rests_on_the_water_keeps_its_flights(self):
        out = [*np.linspace(0, 80, 20), *np.linspace(80, 120, 1400)]
        bird = track_at([*np.zeros(50), *out, *np.linspace(120, 0, 30), *np.zeros(50)], hours=1 / 12)
        assert left_out(haulout.prepare(bird, COLONY, step="10min"), reasons.TOO_FAST) == 0

    def test_the_rate_ashore_does_not_set_the_step(self):
        ashore = track_at(np.zeros(3000), "seal1", hours=1 / 30, start="2021-01-05")
        assert haulout.prepare(pd.concat([ashore, FIRST]), COLONY).step_days == pytest.approx(1 / 24)

    @pytest.mark.parametrize("slow", [["seal1"], ["seal1", "seal2", "seal3"]])
    def test_every_animal_has_steps_at_mixed_rates(self, slow):
        mixed = SEALS[~SEALS["id"].isin(slow) | (SEALS["time"].dt.hour % 4 == 0)]
        prepared = haulout.prepare(mixed, COLONY)
        assert (len(prepared.trips), prepared.step_days) == (12, pytest.approx(4 / 24))
        assert prepared.tracks["lon"].notna().all()

    @pytest.mark.parametrize(("burst", "seconds"), [(3, 1), (120, 1), (4, 120)])
    def test_a_burst_counts_as_one_fix(self, burst, seconds):
        bursts = pd.concat([FIRST.assign(time=FIRST["time"] + pd.Timedelta(seconds=n * seconds)) for n in range(burst)])
        prepared = haulout.prepare(with_noise(bursts, 1e-4), COLONY)
        assert (len(prepared.trips), prepared.step_days) == (2, pytest.approx(1 / 24))


class TestEndsOfRecords:
    def test_a_dead_tag_ends_its_trip(self):
        alive = SEALS.drop(FIRST.index[170:])
        dead = pd.concat([FIRST[169:170]] * 720)
        dead["time"] += pd.to_timedelta(np.arange(1, 721), "h")
        prepared = haulout.prepare(pd.concat([alive, with_noise(dead, 1e-4)]), COLONY)
        assert prepared.trips["end"][1] == FIRST["time"][169]
        assert left_out(prepared, reasons.TAG_STOPPED) == 720

    @pytest.mark.parametrize("far_km", [60, 600])
    def test_a_dead_argos_tag_ends_its_trip_within_hours(self, far_km):
        km = [*np.zeros(20), *np.linspace(0, far_km, 150), *np.full(500, far_km)]
        track = with_noise(track_at(km), 0.01).assign(lc="1")
        assert haulout.prepare(track, COLONY).trips["duration_days"][0] == pytest.approx(150 / 24, abs=0.4)

    @pytest.mark.parametrize("fixes", [5, 72])
    def test_tests_before_release(self, fixes):
        benches = [track_at(np.full(fixes, km), "seal1", start=f"2020-12-{day}") for km, day in [(900, 10), (110, 29)]]
        prepared = haulout.prepare(pd.concat([*benches, SEALS]), COLONY)
        assert_trips_unchanged(prepared)
        assert left_out(prepared, reasons.BEFORE_RELEASE) == 2 * fixes

    def test_the_journey_from_the_bench_to_the_colony(self):
        carried = track_at([*np.full(48, 110), *np.linspace(100, 10, 10)], "seal1", start="2021-01-08 14:00")
        assert_trips_unchanged(haulout.prepare(pd.concat([carried, SEALS]), COLONY))

    def test_an_hours_test_and_then_a_journey_at_the_animals_own_pace(self):
        bench = track_at(np.full(7, 110), "seal1", hours=1 / 6, start="2021-01-10 01:00")
        journey = track_at(np.linspace(105, 5, 21), "seal1", start="2021-01-10 03:00")
        prepared = haulout.prepare(pd.concat([bench, journey, SEALS]), COLONY)
        assert_trips_unchanged(prepared)
        assert left_out(prepared, reasons.BEFORE_RELEASE) == 28

    def test_a_trip_first_seen_at_sea_is_not_the_journey_from_the_bench(self):
        bench = track_at(np.full(12, 110), "seal1", start="2021-01-05")
        prepared = haulout.prepare(pd.concat([bench, SEALS[27:]]), COLONY)
        assert (len(prepared.trips), left_out(prepared, reasons.BEFORE_RELEASE)) == (12, 12)

    @pytest.mark.parametrize("still_fixes", [0, 48])
    @pytest.mark.parametrize("km_per_hour", [12, 60])
    def test_a_tag_that_is_carried_faster_than_any_animal_goes(self, km_per_hour, still_fixes):
        km = [*np.arange(km_per_hour, 600, km_per_hour), *np.full(still_fixes, 600)]
        home = track_at(km, "seal1", start=FIRST["time"].max() + pd.Timedelta("1h"))
        out = track_at(km[::-1], "seal1", start=FIRST["time"].min() - pd.Timedelta(hours=len(km)))
        prepared = haulout.prepare(pd.concat([out, SEALS, home]), COLONY)
        assert_trips_unchanged(prepared)
        assert [left_out(prepared, reason) for reason in (reasons.BEFORE_RELEASE, reasons.AFTER_RECOVERY)] == [
            len(km)
        ] * 2

    def test_an_animal_that_leaves_for_good_at_its_best_speed_keeps_its_trip(self):
        leaves = track_at(np.arange(6, 600, 6), "seal1", start=FIRST["time"].max() + pd.Timedelta("1h"))
        assert haulout.prepare(pd.concat([SEALS, leaves]), COLONY).trips["range_km"][2] == pytest.approx(594)

    @pytest.mark.parametrize("bench_km", [20, 10_000])
    def test_a_bench_is_never_proposed_as_the_colony(self, bench_km):
        benches = [track_at(np.full(72, bench_km), name, start="2021-01-01") for name in SEALS["id"].unique()]
        with pytest.raises(HauloutError, match=r"come back more often to (10\.000|9\.999).*--colony"):
            haulout.prepare(pd.concat([*benches, SEALS]))
        assert haulout.prepare(SEALS).colony == pytest.approx(COLONY, abs=1e-3)

    def test_a_recovered_tag_in_a_workshop(self):
        workshop = track_at(np.full(30, 400), "seal1", start="2021-03-01")
        prepared = haulout.prepare(pd.concat([SEALS, workshop]), COLONY)
        assert_trips_unchanged(prepared)
        assert left_out(prepared, reasons.AFTER_RECOVERY) == 30

    def test_a_clock_that_jumps_by_1024_weeks(self):
        jumped = SEALS.copy()
        jumped.loc[FIRST.index[160:], "time"] -= pd.Timedelta(weeks=1024)
        assert left_out(haulout.prepare(jumped, COLONY), reasons.CLOCK_JUMP) == len(FIRST) - 160
        with pytest.raises(HauloutError, match="jumps by 1,024 weeks"):
            haulout.prepare(jumped.loc[FIRST.index[120:]], COLONY)

    def test_a_whole_record_that_is_1024_weeks_behind(self):
        behind = SEALS.assign(time=SEALS["time"].mask(SEALS["id"] == "seal1", SEALS["time"] - pd.Timedelta(weeks=1024)))
        assert left_out(haulout.prepare(behind, COLONY), reasons.CLOCK_JUMP) == len(FIRST)
        twenty_years = behind["time"].mask(SEALS["id"] == "seal1", SEALS["time"] - pd.DateOffset(years=20))
        assert len(haulout.prepare(SEALS.assign(time=twenty_years), COLONY).trips) == 12

    @pytest.mark.parametrize(
        ("days", "message"),
        [(365, "clock had jumped"), (-365, "clock had jumped"), (21_000, "clock had jumped"), (-1, "row 171.*go back")],
    )
    def test_a_clock_that_jumps_in_mid_trip(self, days, message):
        jumped = SEALS.copy()
        jumped.loc[FIRST.index[170:], "time"] += pd.Timedelta(days=days)
        with pytest.raises(HauloutError, match=message):
            haulout.prepare(jumped, COLONY)

    def test_a_second_sensors_rows_may_go_over_the_same_days(self):
        argos = with_noise(FIRST, 0.01).assign(time=FIRST["time"] + pd.Timedelta("10min"), lc="1")
        assert len(haulout.prepare(pd.concat([FIRST, argos]), COLONY).trips) == 2

    def test_a_clock_that_starts_again(self):
        reset = track_at(there_and_back(), "seal1", start="1980-01-06")
        assert_trips_unchanged(haulout.prepare(pd.concat([SEALS, reset]), COLONY))

    def test_a_workshop_between_two_deployments(self):
        next_year = FIRST.assign(time=FIRST["time"] + pd.DateOffset(years=1))
        workshop = track_at(np.full(72, 400), "seal1", start="2021-06-01")
        assert len(haulout.prepare(pd.concat([FIRST, workshop, next_year]), COLONY).trips) == 4

    def test_days_ashore_are_no_part_of_a_lone_trip(self):
        trips = haulout.prepare(track_at([*np.zeros(120), *there_and_back(), *np.zeros(120)]), COLONY).trips
        assert trips["duration_days"].tolist() == pytest.approx([40 / 24])


class TestOtherColonies:
    @pytest.mark.parametrize("degrees_east", [3, 0.8, 0.12])
    def test_their_animals_are_left_out_by_name(self, degrees_east):
        neighbours = breeding_season(3, colony=(COLONY[0] + degrees_east, COLONY[1]), seed=2)
        prepared = haulout.prepare(pd.concat([SEALS, neighbours.assign(id="n" + neighbours["id"].str[-1])]), COLONY)
        assert_trips_unchanged(prepared)
        assert AnimalsElsewhere(["n1", "n2", "n3"]) in prepared.headline

    def test_they_may_outnumber_ours_and_be_first_seen_at_sea(self):
        neighbours = breeding_season(9, trips=3, colony=(COLONY[0] + 0.5, COLONY[1]), seed=2).groupby("id").tail(-35)
        assert_trips_unchanged(
            haulout.prepare(pd.concat([SEALS, neighbours.assign(id="n" + neighbours["id"])]), COLONY)
        )

    def test_a_beach_just_outside_the_radius_is_part_of_the_colony(self):
        outlying = breeding_season(1, colony=(COLONY[0] + 0.05, COLONY[1]), seed=2).assign(id="outlying")
        assert haulout.prepare(pd.concat([SEALS, outlying]), COLONY).trips["complete"].tolist() == [True] * 14

    def test_a_colony_that_the_seals_only_pass_is_refused(self, shared):
        with pytest.raises(HauloutError, match="No animal makes trips from 70,-75"):
            haulout.prepare(shared / "data/tracks/kerguelen_seals.csv", (70, -75))

    def test_a_tag_that_starts_late_is_kept(self):
        late = track_at(np.linspace(50, 150, 40), "late")
        assert "late" in set(haulout.prepare(pd.concat([SEALS, late]), COLONY).trips["animal_id"])


class TestVisits:
    def test_a_visit_between_two_steps_parts_two_trips(self):
        km = [*np.zeros(7), *there_and_back(40, 26), 0, *there_and_back(40, 36), *np.zeros(7)]
        trips = haulout.prepare(track_at(km), COLONY, step="6h").trips
        assert trips["complete"].tolist() == [True, True]

    def test_a_duty_cycled_tag_keeps_its_trips(self):
        sparse = SEALS[(SEALS["id"] != "seal1") | (SEALS["time"].dt.hour < 5) & (SEALS["time"].dt.day % 2 == 1)]
        assert "seal1" in set(haulout.prepare(sparse, COLONY, step="6h").trips["animal_id"])

    def test_the_adelies(self, shared):
        prepared = haulout.prepare(shared / "data/tracks/adelie_day_first.csv", (-58.44, -62.18))
        trips = prepared.trips.groupby("animal_id")["duration_days"]
        assert trips.max()[["ADPE45", "ADPE43", "ADPE28"]].max() <= 1.25
        assert {"ADPE59", "ADPE68"} <= set(prepared.trips["animal_id"])
        assert AnimalsElsewhere(["ADPE48"]) in prepared.headline


def test_a_trip_number_that_stands_for_time_ashore_makes_no_trip():
    hours = SEALS.groupby("id").cumcount()
    assert_trips_unchanged(haulout.prepare(SEALS.assign(trip_id=(hours // 119 + 1) * (hours % 119 >= 24)), COLONY))


@pytest.mark.parametrize("trips", [1, 2])
def test_trip_numbers_that_stand_for_deployments_are_set_aside(trips):
    season = breeding_season(trips=trips)
    prepared = haulout.prepare(season.assign(trip_id=season["id"].str[-1]), COLONY)
    pd.testing.assert_frame_equal(prepared.trips, haulout.prepare(season, COLONY).trips)
    assert OwnTripsSetAside() in prepared.headline


@pytest.mark.parametrize(("passing", "trips"), [(1, 3), (3, 6)])
def test_a_files_own_trips_may_pass_the_colony_unless_most_do(passing, trips):
    tracks = [track_at(np.tile(there_and_back(), 1 + (n < passing)), f"seal{n}") for n in range(3)]
    prepared = haulout.prepare(pd.concat(tracks).assign(trip_id=1), COLONY)
    assert (len(prepared.trips), OwnTripsKept() in prepared.headline) == (trips, trips == 3)


def test_a_smaller_radius_finds_short_trips_among_long_ones():
    nest = np.zeros(24)
    track = track_at([*nest, *there_and_back(900, 240), *nest, *there_and_back(30, 8), *nest])
    assert haulout.prepare(track, COLONY, radius_km=3).trips["range_km"].tolist() == pytest.approx([900, 30])


def test_prepare_and_then_fit_equals_fit(tmp_path):
    rng = np.random.default_rng(1)
    raw = breeding_season(trips=3)
    raw = raw[raw.index % 119 >= 22]  # so that some trips meet at one row, and others have gaps
    raw = raw.drop(raw.index[50:70]).assign(lc="2", depth=lambda table: rng.normal(size=len(table)))
    raw["time"] += pd.to_timedelta(rng.uniform(0, 900, len(raw)), "s")
    prepared = haulout.prepare(raw, COLONY, out=tmp_path)
    assert prepared.tracks["lon"].isna().any()

    model = {"base": "michelot", "states": {"forage": {"step": ["depth"]}}}
    direct = quick_fit(raw, model=model)
    indirect = quick_fit(tmp_path / "tracks.csv", colony=None, model=model)
    assert indirect.prepared.audit["used"].sum() == prepared.tracks["lon"].count()
    assert indirect.model.to_json() == direct.model.to_json()


def test_the_adelies_own_tracks_read_back_whole(shared, tmp_path):
    prepared = haulout.prepare(shared / "data/tracks/adelie_day_first.csv", (-58.44, -62.18), out=tmp_path)
    pd.testing.assert_frame_equal(haulout.prepare(tmp_path / "tracks.csv").trips, prepared.trips, check_exact=True)
