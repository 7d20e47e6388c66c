import numpy as np
import pytest
import shapely
import xarray
from builders import COLONY, toy_model
from seasons import (
    ISLAND,
    OPTIONS,
    SEASON,
    TOGETHER,
    WITH_GROUNDS,
    finished,
    stepped,
    westwards,
)

from haulout import HauloutError, Seal, SealModel
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.sphere import destination, distance_km

LON = np.arange(0, 20.1, 0.25)
LAT = np.arange(-30, -9.9, 0.25)


def raster(values, **coordinates):
    return xarray.DataArray(values, coordinates | {"lat": LAT, "lon": LON}, name="layer")


@pytest.fixture(scope="module")
def model():
    """In mid-season, with some seals ashore and one removed."""
    model = stepped(SealModel(WITH_GROUNDS, 150, **OPTIONS | SEASON), 150)
    next(iter(model.seals[model.seals.at_sea])).remove()
    return model


def test_one_seal_senses_what_the_arrays_do(model):
    seals = model.seals[model.seals.alive]
    assert 0.1 < seals.at_sea.mean() < 0.9
    for name in (
        "seal_id",
        "lon",
        "lat",
        "distance_km",
        "coast_km",
        "days_at_sea",
        "path_km",
        "trip_number",
        "at_sea",
        "state",
    ):
        assert model.agents.get(name) == pytest.approx(list(getattr(seals, name))), name
    assert {type(value) for value in model.agents.get("at_sea")} == {bool}
    np.testing.assert_array_equal(np.transpose(model.agents.get("next_ground")), seals.next_ground)
    assert model.seals.state.isna().tolist() == (~model.seals.alive).tolist()


def test_distances_are_those_of_geometry(model):
    seals = model.seals
    assert seals.distance_km == pytest.approx(distance_km(*COLONY, seals.lon, seals.lat), abs=1e-3)
    shore = shapely.get_coordinates(ISLAND.geometry[0].segmentize(0.002))
    expected = distance_km(seals.lon[:, None], seals.lat[:, None], *shore.T).min(axis=1)
    assert seals.coast_km == pytest.approx(expected, abs=2)
    assert westwards().agents[0].coast_km == np.inf


def test_a_seal_at_sea_knows_its_zones(model):
    seals = model.seals
    west = seals.at_sea & (seals.lon > 8) & (seals.lon < 9.5) & (seals.lat > -22) & (seals.lat < -19)
    assert west.any()
    assert (seals.in_zone("west") == west).all()
    assert [seal.zone_names for seal in seals] == [
        ["west"] * int(w) + ["all"] * s.at_sea for s, w in zip(seals, west, strict=True)
    ]
    with pytest.raises(HauloutError, match="Did you mean 'west'"):
        seals.in_zone("wset")


def test_a_seal_knows_its_grounds_until_it_has_left_them():
    model = westwards(3)
    ground = pytest.approx(destination(*COLONY, 1.5 * np.pi, 200), abs=0.01)
    for steps in (0, 40):
        seal = stepped(model, steps).agents[0]
        assert (seal.next_ground, seal.grounds_ahead) == (ground, [ground])
    stepped(model, 25)
    assert (seal.state, seal.grounds_ahead, np.isnan(seal.next_ground).all()) == ("inbound", [], True)


@pytest.mark.parametrize("km", [0, 30, 1e6])
def test_neighbours_are_those_of_brute_force(model, km):
    seals = model.seals
    apart = distance_km(seals.lon[:, None], seals.lat[:, None], seals.lon, seals.lat)
    near = (apart <= km) & seals.at_sea & ~np.eye(len(seals), dtype=bool)
    assert (seals.count_neighbours(km) == near.sum(axis=1)).all()
    agents = np.array(list(seals))
    for seal, own, distances in zip(agents, near, apart, strict=True):
        assert seal.neighbours(km) == list(agents[own][np.argsort(distances[own], kind="stable")])


def test_neighbours_are_exact_while_seals_move_one_by_one():
    checked = []

    class Sociable(Seal):
        def step(self):
            super().step()
            if self.model.steps == 30 and self.unique_id % 3 == 0:
                self.remove()
            seals = self.model.seals
            expected = set(seals[seals.at_sea & (seals.distance_to(self.lon, self.lat) <= 12)]) - {self}
            assert set(self.neighbours(12)) == expected
            checked.append(len(expected))

    finished(westwards(25, agent=Sociable))
    assert min(checked) == 0 < 10 < max(checked)


def test_layers_can_be_added_from_a_number_a_function_or_a_dated_raster():
    model = westwards(steps=20)
    model.layers.add("flat", 3)
    model.layers.add("lat", lambda lon, lat: lat)
    months = np.arange(1, 13)
    model.layers.add("month", raster(months[:, None, None] + np.zeros((len(LAT), len(LON))), month=months))
    seal = model.agents[0]
    assert (seal.read("flat"), seal.read("month"), list(model.layers)) == (3, 3, ["flat", "lat", "month"])
    assert model.seals.read("lat") == pytest.approx(model.seals.lat, abs=0.06)
    model.layers["month"].values += 10
    assert seal.read("month") == 13
    stepped(model, 120)
    assert seal.read("month") == 4
    with pytest.raises(HauloutError, match="Did you mean 'flat'"):
        seal.read("falt")
    with pytest.raises(HauloutError, match="already a layer"):
        model.layers.add("flat", 1)


def test_what_seals_take_is_what_the_layer_loses_and_a_scarce_cell_is_shared():
    model = westwards(3, steps=1)
    prey = model.layers.add("prey", 6)
    model.seals.move_to([9.01, 9.02, 8.01], -20.01)
    assert model.seals.take("prey", [3, 6, 2]) == pytest.approx([2, 4, 2])
    assert model.seals.read("prey").tolist() == [0, 0, 4]
    assert (6 - prey.values).sum() == 8
    assert [seal.take("prey", 5) for seal in model.agents] == [0, 0, 4]
    assert prey.take(100, 0, 1) == 0
    with pytest.raises(HauloutError, match="0 or more"):
        model.seals.take("prey", -1)


def test_small_meals_from_a_large_stock_are_counted_and_the_dead_eat_nothing():
    model = westwards(3, steps=20)
    prey = model.layers.add("prey", 1e6)
    model.agents[0].remove()
    assert model.seals.take("prey", 0.01) == pytest.approx([0, 0.01, 0.01])
    assert (1e6 - prey.values).sum() == pytest.approx(0.02)


def test_a_function_sees_the_longitudes_that_seals_have_across_180():
    model = stepped(SealModel(toy_model(colony=(179.9, -20)), 50, **OPTIONS | TOGETHER), 20)
    model.layers.add("lon", lambda lon, lat: lon)
    assert np.ptp(model.seals.lon) > 350
    assert model.seals.read("lon") == pytest.approx(model.seals.lon, abs=0.2)


def test_writing_to_a_fitted_layer_changes_how_seals_move():
    fitted = toy_model(
        changes={"states": {"outbound": {"step": ["food"]}}},
        coefficients={"step.outbound.food": np.log(0.1)},
        ranges={"food": (0, 0, 1)},
        layers={"food": Layer(data=raster(np.zeros((len(LAT), len(LON)))))},
    )
    poor, rich = (SealModel(fitted, 50, **OPTIONS | TOGETHER) for _ in range(2))
    rich.layers["food"].values = 1
    assert stepped(rich, 1).seals.path_km == pytest.approx(0.1 * stepped(poor, 1).seals.path_km)
    assert (rich.agents[0].read("food"), poor.agents[0].read("food")) == (1, 0)


def test_arrays_are_copies_and_cannot_be_changed_by_mistake():
    model = westwards()
    before = model.seals.lat
    assert (stepped(model, 2).seals.lat != before).all()
    with pytest.raises(ValueError, match="read-only"):
        model.seals.speed_factor[0] = 2
    with pytest.raises(HauloutError, match="not speed"):
        model.seals.speed = 2
