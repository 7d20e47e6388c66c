"""Inputs that have misled other movement tools, followed from the file to the result."""

import time

import numpy as np
import pandas as pd
import pytest
import shapely
from builders import (
    COLONY,
    TRUTH,
    fit_steps,
    quick_fit,
    read_fixes,
    simulate,
    there_and_back,
    toy_model,
    toy_tracks,
    track_at,
    zones_of,
)

import haulout
from haulout.inference.model.term import Term
from haulout.landscapes.sphere import distance_km


def test_two_argos_fixes_at_one_time_are_both_used():
    track = track_at(there_and_back()).assign(lc="1")
    five_km_north = track[10:11].assign(lat=track["lat"][10] + 0.045)
    alone, both = (haulout.prepare(fixes, COLONY, step="1h") for fixes in (track, pd.concat([track, five_km_north])))
    assert both.audit["used"].sum() == alone.audit["used"].sum() + 1
    assert 0 < (both.tracks["lat"] - alone.tracks["lat"])[10] < 0.045
    assert both.trips["range_km"][0] == pytest.approx(alone.trips["range_km"][0], abs=1)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows cannot change the zone of a running program.")
def test_the_machines_time_zone_changes_nothing(monkeypatch):
    written = ["2015-06-01T12:00:00+10:00", "2015-06-01T02:00Z", "2015-06-01 02:00"]
    table = pd.DataFrame({"id": list("abc"), "time": written, "lon": 1, "lat": 1})
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NZST-12")
        time.tzset()
        times = [*read_fixes(table)["time"], *read_fixes(table.assign(time="1433124000"))["time"]]
    time.tzset()
    assert times == [pd.Timestamp("2015-06-01 02:00")] * 6


def test_missing_positions_at_the_ends_of_records_borrow_nothing():
    tracks = toy_tracks().assign(mass=toy_tracks()["animal_id"].astype(float))
    ends = tracks.groupby("animal_id").nth([0, -1]).index
    model = {"base": "michelot", "states": {"forage": {"step": ["mass"]}}}
    blank = quick_fit(tracks.assign(lon=tracks["lon"].drop(ends), mass=tracks["mass"].drop(ends)), model=model)
    assert blank.log_likelihood == quick_fit(tracks.drop(ends), model=model).log_likelihood
    design = blank.problem.design
    masses = design.features[design.layout.feature_of(Term.parse("mass"))]
    assert masses.tolist() == blank.states["animal_id"].astype(float).tolist()


def test_an_animals_trips_are_held_out_together():
    tracks = toy_tracks()
    number = tracks["animal_id"].astype(int)
    paired = tracks.assign(animal_id=number % 6, time=tracks["time"] + pd.to_timedelta(100 * number, "D"))
    validation = haulout.validate(paired, COLONY, model="michelot", land="none", seals=200)
    assert len(haulout.prepare(paired, COLONY).trips) == 12
    assert sorted(validation.animals.query("map == 'michelot'")["animal_id"]) == list("012345")


def test_the_order_of_the_states_changes_neither_them_nor_their_names():
    rng = np.random.default_rng(1)
    slow = np.cumsum(rng.random(600) < 0.1) % 2 == 0
    table = pd.DataFrame({"step": rng.gamma(9, np.where(slow, 0.1, 2)), "turn": rng.vonmises(0, np.where(slow, 1, 4))})
    states = {"slow": {"to": {"fast": []}}, "fast": {"to": {"slow": []}}}
    for order in (["slow", "fast"], ["fast", "slow"]):
        model = {"slow_to_fast": ["slow", "fast"], "states": {name: states[name] for name in order}}
        assert (fit_steps(table, model, starts=1).states["state"] == "slow").tolist() == slow.tolist()


def test_every_table_gives_a_step_and_its_state_to_the_row_that_begins_it():
    long_steps = np.arange(200) % 5 == 2
    km = np.where(long_steps, 50, 1) * np.random.default_rng(1).uniform(0.9, 1.1, 200)
    track = track_at(np.append(0, km.cumsum()), hours=12)
    states = quick_fit(track.assign(trip_id=1), model="two-state").states[:-1]
    assert states["step_km"].tolist() == pytest.approx(km)
    assert (states["state"] == "transit").tolist() == long_steps.tolist()
    modes = haulout.classify(track, epsilon=1, level=1).modes[:-1]
    assert (modes["mode"] == "extensive").tolist() == long_steps.tolist()

    steady = {f"shape.{state}": np.log(1e4) for state in ("outbound", "search", "forage", "inbound")}
    seal = simulate(toy_model(coefficients=steady), 1, tracks=1).tracks
    step_km = distance_km(seal["lon"], seal["lat"], seal["lon"].shift(-1), seal["lat"].shift(-1))
    means_km = [np.exp(TRUTH[f"step.{state}.intercept"]) for state in seal["state"]]
    assert step_km[:-2].tolist() == pytest.approx(means_km[:-2], rel=0.05)


def test_no_step_leaps_an_island_a_quarter_of_its_length():
    island = shapely.box(10.5, -20.045, 10.596, -19.955)
    model = toy_model(land=zones_of(island=island), coefficients={"step.outbound.intercept": np.log(40)})
    simulation = simulate(model, 1000, tracks=1000)
    tracks = simulation.tracks
    paths = shapely.linestrings(tracks[["lon", "lat"]], indices=tracks["animal_id"] - 1)
    assert shapely.intersects(paths, island.buffer(0.15)).sum() > 50
    assert not shapely.intersects(paths, island).any()


def test_replicates_differ_but_come_again_under_one_seed():
    study = {
        "tracks": toy_tracks(),
        "model": "michelot",
        "zones": zones_of(east=(10.5, -23, 13, -17)),
        "colonies": {"home": {"lon": 10, "lat": -20}},
        "seals": 300,
        "replicates": 6,
        "land": "none",
        "cell_km": 14,
        "extent_km": 700,
    }
    first, again = (haulout.run(study).figures_by_run["time_share"][:, 0, 0].tolist() for _ in range(2))
    assert len(set(first)) == len(first) > 1
    assert again == first
