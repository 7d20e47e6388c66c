"""Simulated trips follow their grounds."""

import numpy as np
import pandas as pd
import pytest
import shapely
from builders import COLONY, model_with_grounds, out_and_back, simulate, zones_of

import haulout
from haulout.inference.model.grounds.blur import Blur
from haulout.landscapes.sphere import as_places, as_positions
from haulout.simulator.results.findings import EvidenceEnds


def places_of(tracks):
    return as_places(COLONY, tracks["lon"].to_numpy(), tracks["lat"].to_numpy())


def around(places):
    """Land or a zone, from its outline in km north (real) and east (imaginary) of the colony."""
    return zones_of(shape=shapely.Polygon(np.column_stack(as_positions(COLONY, np.asarray(places)))))


def test_a_seal_visits_its_grounds_in_order_and_on_time():
    route = [(160, 0, 4, "outbound"), (160, 30, 9, "search"), (100, 90, 7, "forage"), (0, 0, 2.5, "inbound")]
    simulation = simulate(model_with_grounds(route), 200, tracks=200)
    tracks = simulation.tracks
    step = tracks.groupby("animal_id").cumcount()
    for due, km, bearing in ((16, 160, 0), (52, 160, 30), (80, 100, 90)):
        assert np.median(np.abs(places_of(tracks[step == due]) - km * np.exp(1j * np.radians(bearing)))) < 5
    assert (simulation.trips["outcome"] == "returned").all()
    assert simulation.trips["duration_days"].median() == pytest.approx(22.5, abs=0.5)
    assert set(tracks["state"][step < 16]) == {"outbound"}


def test_each_animal_has_an_equal_share_of_the_time():
    trips = simulate(model_with_grounds(out_and_back(40, 0, 1), out_and_back(200, 180, 20)), 4000).trips
    days = trips.groupby("takes_after", observed=True)["duration_days"].sum()
    assert days["a0"] / days["a1"] == pytest.approx(1, abs=0.05)


def test_a_few_seals_already_take_after_each_animal_in_proportion():
    model = model_with_grounds(*(out_and_back(100, bearing) for bearing in range(0, 360, 45)))
    assert np.ptp(simulate(model, 400).trips["takes_after"].value_counts()) <= 3  # By chance it would be about 20.


def test_the_blurs_draws_follow_its_density():
    blur = Blur(turn_degrees=10, log_stretch=0.2, narrowing=0.5, usual_km=100)
    ranges_km = np.array([100, 400.0])
    draws = blur.draws(ranges_km, 8000)
    side = np.linspace(-0.2, 0.2, 400)
    box = np.tile((side[:, None] + 1j * side).ravel(), (2, 1))
    inside = (np.abs(draws.real) < 0.2) & (np.abs(draws.imag) < 0.2)
    assert inside.mean(axis=1) == pytest.approx(blur.density(box, ranges_km).mean(axis=1) * 0.4**2, abs=0.01)
    t_quartile = np.sqrt(2 / 3)  # of a t with two degrees of freedom
    assert np.median(np.abs(draws.real), axis=1) == pytest.approx(t_quartile * np.array([0.2, 0.1]), rel=0.03)


def test_no_trip_is_stretched_across_the_globe():
    trips = simulate(model_with_grounds(out_and_back(200, 90, 1), blur=(30, 0.8)), 5000).trips
    assert 1.2 * 200 < trips["range_km"].max() < 1.3 * 200 + 30


def test_a_stated_bearing_turns_the_grounds():
    model = model_with_grounds(out_and_back(150, 0), out_and_back(100, 90), blur=(20, 0.1))
    simulation = simulate(model, 300, tracks=300, bearing=200)
    assert simulation.trips["bearing"].to_numpy() == pytest.approx(200, abs=0.01)
    assert np.angle(places_of(simulation.tracks).mean(), deg=True) % 360 == pytest.approx(200, abs=2)


def test_a_trip_stops_where_the_evidence_does():
    simulation = simulate(model_with_grounds(out_and_back(200, 90)[:2]), 100)
    assert (simulation.trips["outcome"] == "end of evidence").all()
    assert simulation.trips["duration_days"].median() == pytest.approx(15, abs=0.3)
    assert EvidenceEnds(100, 1.0) in simulation.headline


def test_the_way_round_a_disc_takes_the_time_that_geometry_gives():
    disc = around(150 + 80 * np.exp(1j * np.linspace(0, 2 * np.pi, 100)))
    simulation = simulate(model_with_grounds(out_and_back(300, 0), land=disc), 300, tracks=300, cell_km=5)
    tangent_km = np.sqrt(150**2 - 80**2)
    way_km = 2 * tangent_km + 80 * 2 * np.arcsin(80 / 150)
    assert simulation.trips["outbound_days"].median() == pytest.approx(way_km / 40, rel=0.05)
    assert (simulation.trips["outcome"] == "returned").all()
    assert simulation.trips["range_km"].quantile(0.05) > 290


def test_a_seal_finds_grounds_inside_a_bay_that_faces_away():
    bay = around([100 - 90j, 100 + 90j, 260 + 90j, 260 + 60j, 130 + 60j, 130 - 60j, 260 - 60j, 260 - 90j])
    simulation = simulate(model_with_grounds(out_and_back(170, 0), land=bay), 200, tracks=200, cell_km=7)
    foraging = places_of(simulation.tracks.query("state == 'forage'"))
    assert np.median(np.abs(foraging - 170)) < 30
    assert (simulation.trips["outcome"] == "returned").all()
    assert not simulation.simulator.ocean.on_land(simulation.tracks["lon"], simulation.tracks["lat"]).any()


@pytest.mark.parametrize("seed", range(3))
def test_seals_get_through_any_archipelago_and_home(seed):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(70, 260, 25) * np.exp(2j * np.pi * rng.random(25))
    corners = [centre + rng.uniform(5, 40, 7) * np.exp(2j * np.pi * np.arange(7) / 7) for centre in centres]
    land = pd.concat(map(around, corners))
    routes = [[(200, start, 5, "outbound"), *out_and_back(220, start + 70)[1:]] for start in range(0, 360, 45)]
    simulation = simulate(model_with_grounds(*routes, land=land, blur=(15, 0.1)), 300, tracks=300, cell_km=7)
    assert (simulation.trips["outcome"] == "returned").all()
    assert simulation.trips["duration_days"].median() < 1.15 * 20.5
    assert not simulation.simulator.ocean.on_land(simulation.tracks["lon"], simulation.tracks["lat"]).any()


def test_grounds_on_land_move_to_the_shore():
    shore = around([120 - 400j, 120 + 400j, 500 + 400j, 500 - 400j])
    tracks = simulate(model_with_grounds(out_and_back(150, 0), land=shore), 100, tracks=100).tracks
    assert np.median(places_of(tracks.query("state == 'forage'")).real) == pytest.approx(110, abs=12)


def test_departures_are_smoothed_by_whole_days_within_the_season():
    model = model_with_grounds(*[out_and_back(100, 0)] * 8, date_spread_days=5)
    departures = simulate(model, 8000).trips["departure"]
    assert (departures == departures.dt.floor("D")).all()
    counts = departures.value_counts()
    assert set(counts.index) == set(pd.date_range("2020-03-01", "2020-03-22"))
    assert counts.max() < 2 * counts.min()  # Unsmoothed, two days in three would have none.


def test_a_coefficient_that_grounds_override_cannot_be_set():
    model = model_with_grounds(out_and_back(100, 0))
    for name in ("switch.search.inbound.days", "step.outbound.intercept", "heading.search.reach"):
        with pytest.raises(haulout.HauloutError, match="grounds = false"):
            model.with_coefficients({name: 1})
    keener = model.with_coefficients({"switch.search.forage.intercept": 0})
    assert simulate(keener, 300).trips["forage_days"].mean() > 1.2 * simulate(model, 300).trips["forage_days"].mean()


@pytest.mark.parametrize("day", [0, 1, 6])
def test_a_mesa_rule_sends_a_seal_home_from_its_grounds(day):
    class Homesick(haulout.Seal):
        def step(self):
            if self.days_at_sea >= day:
                self.state = "inbound"
            super().step()

    model = haulout.SealModel(model_with_grounds(out_and_back(120, 0, 30)), 20, agent=Homesick, cell_km=14)
    model.run_model()
    trips = model.results().trips
    assert (trips["outcome"] == "returned").all()
    assert trips["duration_days"].median() == pytest.approx(day + min(day, 3), abs=0.6)


def test_a_seal_that_meets_the_colonys_shore_beside_its_waters_is_home(shared):
    tracks = shared / "data/tracks/aleutian_wildlife_computers.csv"
    fit = haulout.fit(tracks, (173.24, 52.84), starts=4, bootstrap=0)
    assert (haulout.simulate(fit, 20_000).trips["outcome"] == "returned").all()
