"""Colonies that have no tags, against geometry."""

import numpy as np
import pandas as pd
import pytest
import xarray
from builders import COLONY, drawn, model_with_grounds, out_and_back, simulate, toy_model, zones_of

import haulout
from haulout import HauloutError
from haulout.inference.model.grounds.transfer import Response, Transfer
from haulout.landscapes.ocean.distances import Gait
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.sphere import as_places, as_positions

AWAY = (20.0, -20.0)
GRID = {"cell_km": 5, "extent_km": 400}
MAINLAND = drawn(-900 - 1j, 900 - 1j, 900 - 900j, -900 - 900j, colony=AWAY)  # to the west
SPIT = drawn(20 - 5j, 20 + 80j, 30 + 80j, 30 - 5j, colony=AWAY)  # from that coast, north of the colony


def model_that_goes_north(**options):
    return model_with_grounds(*[out_and_back(100, 0)] * 5, **options)


def places(simulation, colony=AWAY):
    return as_places(colony, simulation.tracks["lon"].to_numpy(), simulation.tracks["lat"].to_numpy())


def table(**colonies):
    return pd.DataFrame([(name, *rest) for name, rest in colonies.items()], columns=["name", "lon", "lat", "size"])


def test_distances_carry_over_but_bearings_do_not():
    trips = simulate(model_that_goes_north(), 2000, colony=AWAY).trips
    assert np.histogram(trips["bearing"], 8, (0, 360))[0] == pytest.approx([250] * 8, rel=0.15)
    assert trips["range_km"].median() == pytest.approx(
        simulate(model_that_goes_north(), 200).trips["range_km"].median(), rel=0.1
    )
    assert set(trips["outcome"]) == {"returned"}
    assert trips["untagged"].all()


def test_the_models_own_colony_stays_tagged_even_if_it_is_typed_roughly():
    own = simulate(model_that_goes_north(), 50)
    pd.testing.assert_frame_equal(simulate(model_that_goes_north(), 50, colony=(10.01, -20)).trips, own.trips)


def test_on_a_straight_coast_time_is_even_over_the_bearings_at_sea():
    simulation = simulate(model_that_goes_north(land=MAINLAND), 2000, colony=AWAY, tracks=2000, **GRID)
    at_sea = places(simulation)
    time = np.histogram(np.angle(at_sea[np.abs(at_sea) > 30]), 6, (0, np.pi))[0]
    assert time / time.sum() == pytest.approx([1 / 6] * 6, abs=0.035)
    assert not simulation.simulator.ocean.on_land(*simulation.tracks[["lon", "lat"]].to_numpy().T).any()


def test_distances_are_by_sea():
    simulation = simulate(model_that_goes_north(land=MAINLAND | SPIT), 2000, colony=AWAY, tracks=2000, **GRID)
    behind = np.array([60 + 20j, 100 + 10j, 50 + 60j])
    round_the_spit = abs(20 + 80j) + 10 + np.abs(behind - (30 + 80j))
    assert simulation.simulator.rings.sea_km(*as_positions(AWAY, behind)) == pytest.approx(round_the_spit, rel=0.06)
    at_sea = places(simulation)
    hidden, open_sea = ((np.abs(at_sea - place) < 25).sum() for place in (90 + 25j, -90 + 25j))
    assert hidden < 0.25 * open_sea
    assert simulation.summary["outcomes"]["returned"] == 2000


def test_only_a_flying_animal_ignores_a_brief_detour():
    sea_km, straight_km = np.array([20, 100.0]), np.array([12, 12.0])
    assert Gait(6, 1 / 24).counted_km(sea_km, straight_km).tolist() == [20, 100]
    assert Gait(45, 1 / 24).counted_km(sea_km, straight_km).tolist() == pytest.approx([12, 85])


def test_a_model_without_grounds_finds_its_way_home_to_its_own_colony():
    neighbours = {
        name: as_positions(AWAY, np.array(north)) for name, north in {"south": -60, "middle": 0, "north": 70}.items()
    }
    simulation = simulate(toy_model(land=MAINLAND | SPIT), 600, colony=neighbours, tracks=600, cell_km=7)
    assert simulation.summary["outcomes"]["returned"] >= 597
    ends = simulation.tracks.groupby("animal_id").last()[simulation.trips.set_index("seal_id")["outcome"] == "returned"]
    for name, own in ends.groupby("colony", observed=True):
        assert np.abs(as_places(neighbours[name], own["lon"], own["lat"])).max() < 30


@pytest.mark.parametrize(("trust", "share"), [(0, 0.5), (0.5, 0.75), (1, 1)])
def test_the_trusted_share_of_trips_follow_habitat(trust, share):
    lon = np.arange(0.025, 40, 0.05)
    east = xarray.DataArray([1.0 * (lon > AWAY[0])] * 2, {"lat": [-40, 0], "lon": lon})
    model = model_that_goes_north()
    transfer = Transfer(responses={"east": Response(low=0, high=1, mean=0.5, spread=0.5, slopes=(5, 0))}, trust=trust)
    model = model.changed(layers={"east": Layer(data=east)}, grounds=model.grounds.changed(transfer=transfer))
    assert (simulate(model, 2000, colony=AWAY).trips["bearing"] < 180).mean() == pytest.approx(share, abs=0.04)


def test_range_grows_as_the_square_root_of_size_only_if_asked():
    colonies = table(tagged=(*COLONY, 1000), small=(20, -20, 1000), large=(30, -20, 4000))
    for options, ratio in (({}, 1), ({"size_power": 0.5}, 2)):
        trips = simulate(model_that_goes_north(), 6000, colonies=colonies, **options).trips
        ranges = trips.groupby("colony", observed=True)["range_km"].median()
        assert ranges["large"] / ranges["small"] == pytest.approx(ratio, rel=0.12)


def test_neighbours_keep_to_their_own_waters_only_if_asked():
    model = model_that_goes_north()
    model = model.changed(grounds=model.grounds.changed(blur=model.grounds.blur.changed(usual_km=100)))
    colonies = table(west=(20, -20, 1000), east=(21.5, -20, 1000))
    for segregation, low, high in ((0, 0.47, 0.53), (1, 0.15, 0.4)):
        trips = simulate(model, 4000, colonies=colonies, segregation=segregation).trips
        assert low < (trips["bearing"][trips["colony"] == "west"] < 180).mean() < high


def test_colonies_count_by_size_and_results_say_how_much_is_untagged():
    zones = zones_of(home=(5, -25, 15, -15), away=(15, -25, 25, -15))
    options = {"colonies": table(a=(*COLONY, 100), b=(*AWAY, 300), gone=(30, -20, 0)), "zones": zones}
    simulation = simulate(model_that_goes_north(), 1200, threads=2, **options)
    assert simulation.zones["visit_share"].tolist() == pytest.approx([0.25, 0.75])
    assert simulation.zones["untagged_share"].tolist() == [0, 1]
    assert simulation.trips["seal_id"].tolist() == list(range(1, 1201))
    maps = simulation.utilisation
    untagged = (maps["density"] * maps["cell_area"] * maps["untagged_share"]).sum().item()
    assert untagged == pytest.approx(simulation.zones["time_share"][1], abs=1e-4)
    assert simulate(model_that_goes_north(), 1200, threads=1, **options).utilisation.equals(maps)


def test_nothing_observed_is_set_beside_an_untagged_colony():
    assert "observed" in repr(simulate(model_that_goes_north(), 100))
    assert "observed" not in repr(simulate(model_that_goes_north(), 100, colony=AWAY))


def test_a_trip_that_ended_at_another_colony_lands_there():
    model = model_with_grounds([*out_and_back(100, 0)[:2], (60, 90, 3, "search")], blur=(20, 0.2))
    (trip,) = model.grounds.itineraries
    model = model.changed(grounds=model.grounds.changed(itineraries=[trip.changed(lands=True)]))
    simulation = simulate(model, 100)
    assert "100.00% landed at another colony" in repr(simulation)
    ends = simulation.tracks.groupby("animal_id").last()
    assert np.median(np.abs(as_places(COLONY, ends["lon"], ends["lat"]) - 60j)) < 6
    assert set(simulate(model, 100, colony=AWAY).trips["outcome"]) == {"returned"}


def test_agents_live_at_one_colony_and_agree_with_simulate():
    options = {"colony": AWAY, "cell_km": 14, "extent_km": 700, "seed": 1}
    agents = haulout.SealModel(model_that_goes_north(), 40, **options)
    agents.run_model()
    pd.testing.assert_frame_equal(agents.results().trips, simulate(model_that_goes_north(), 40, **options).trips)
    with pytest.raises(HauloutError, match="one colony"):
        haulout.SealModel(model_that_goes_north(), 40, colony=[COLONY, AWAY])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colony": AWAY, "size_power": 0.5}, "needs the size of every colony"),
        ({"colony": AWAY, "size_power": 3}, "from 0 to 1, or fitted"),
        ({"colonies": table(a=(*COLONY, 5), b=(*AWAY, 9)), "size_power": "fitted"}, "tag colonies of different sizes"),
        ({"colonies": table(a=(*COLONY, 5), b=(*AWAY, 9)), "segregation": "fitted"}, "with all the colonies"),
        ({"colony": {"inland": (17, -20)}, "land": MAINLAND}, "'inland' at 17,-20 is far from open water"),
        ({"colony": (14, -20), "land": MAINLAND, "extent_km": 100}, "far from open water"),
        ({"colony": [COLONY, (-170, 70)], "cell_km": None, "extent_km": None}, "too far apart"),
    ],
)
def test_refusals(options, message):
    model = model_that_goes_north()
    with pytest.raises(HauloutError, match=message):
        simulate(model.changed(place=model.place.changed(range_km=100)), 100, **options)


def test_colonies_anywhere_on_a_ragged_coast_send_their_animals_out_and_home():
    rng = np.random.default_rng(1)
    north = np.linspace(-400, 400, 81)
    shore = north + 1j * rng.uniform(-25, 25, len(north))
    land = drawn(*shore, 400 - 900j, -400 - 900j, colony=AWAY)
    lon, lat = np.round(as_positions(AWAY, shore[20:60]), 2)
    simulation = simulate(model_that_goes_north(land=land), 800, colony=list(zip(lon, lat, strict=True)), cell_km=5)
    assert simulation.summary["outcomes"]["returned"] >= 792
    assert not simulation.simulator.ocean.on_land(*simulation.tracks[["lon", "lat"]].to_numpy().T).any()
