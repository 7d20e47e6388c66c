"""Reserves, against brute force and fresh animals."""

import itertools

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray
from builders import breeding_season, model_with_grounds, out_and_back, with_refits, zones_of
from scipy import sparse

import haulout
from haulout import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import destination
from haulout.landscapes.vectors.polygons import area_km2
from haulout.scenarios.planning.reserves.findings import ShareToAsk
from haulout.scenarios.planning.reserves.sites import Sites
from haulout.scenarios.planning.reserves.units import Units

NOWHERE = shapely.GeometryCollection()
ZONES = zones_of(east=(10.5, -23, 14, -17), patch=(9, -22.2, 9.3, -21.9))
MODEL = model_with_grounds(*[out_and_back(200, 90)] * 3, *[out_and_back(200, 270)] * 3, blur=(10, 0.1))


def open_sea(grid):
    return Ocean.build(grid, (10, -20), home_radius_km=5, coast_reach_km=5, land="none")


def run(model=MODEL, replicates=2, keys=None, **reserve):
    study = {"model": with_refits(model, replicates), "zones": ZONES, "cell_km": 14, "extent_km": 700, "seals": 200}
    return haulout.run(study | {"replicates": replicates, "reserve": {"share": 0.3} | reserve} | (keys or {}))


@pytest.mark.parametrize("seed", range(12))
def test_the_reserve_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(west=9, south=-21, dlon=0.5, dlat=0.5, nx=4, ny=3)
    locked = [shapely.box(9.1, -20.9, 9.2, -20.8), shapely.box(10.1, -20.4, 10.2, -20.3)] if seed % 2 else [NOWHERE] * 2
    units = Units.of(open_sea(grid), 1, np.ones(12, bool), *locked)
    amounts = rng.dirichlet(np.ones(12), 1 + seed % 3)
    penalty = rng.choice([0, 5, 30])
    solution = units.problem(sparse.csr_array(amounts), 0.4, penalty).solved(gap=0, seconds=10)

    squares = units.squares

    def value(chosen):
        outline = shapely.get_coordinates(
            shapely.get_rings(shapely.get_parts(shapely.union_all(squares[chosen]))), return_index=True
        )
        (lon, lat), ring = outline[0].T, outline[1]
        sides_km = 111.195 * (np.abs(np.diff(lat)) + np.abs(np.diff(lon)) * np.cos(np.radians(lat[1:])))
        return grid.cell_area.ravel()[chosen].sum() + penalty * sides_km[np.diff(ring) == 0].sum()

    sets = np.array(list(itertools.product([False, True], repeat=12)))
    allowed = sets[(sets @ amounts.T >= 0.4).all(axis=1) & (sets[:, 0] & ~sets[:, 6] | (seed % 2 == 0))]
    promising = allowed[allowed.sum(axis=1) <= solution.chosen.sum() + 3]
    assert (allowed == solution.chosen).all(axis=1).any()
    assert value(solution.chosen) == pytest.approx(min(map(value, promising)), rel=1e-5)
    assert solution.gap < 1e-5


def test_the_gap_bounds_the_best_reserve():
    rng = np.random.default_rng(1)
    units = Units.of(open_sea(Grid(9, -21, 0.1, 0.1, 14, 14)), 1, np.ones(196, bool), NOWHERE, NOWHERE)
    problem = units.problem(sparse.csr_array(rng.dirichlet(np.ones(196), 2)), 0.3, penalty=6)
    rough, best = problem.solved(gap=0.2, seconds=10), problem.solved(gap=0, seconds=60)
    assert problem.value(rough.chosen) * (1 - rough.gap) <= problem.value(best.chosen) <= problem.value(rough.chosen)
    assert 0 < rough.gap <= 0.2


def test_a_reserve_holds_its_share_of_fresh_seals_and_compactness_costs_area():
    reserves = {compactness: run(compactness=compactness, unit_km=11).reserve for compactness in (0, 1, 4)}
    areas = pd.concat([reserve.area for reserve in reserves.values()])
    loose, usual, compact = areas["area_km2"]
    assert loose * (1 - areas["gap"].iloc[0]) <= usual < compact  # The first is the least only to within its gap.
    assert areas["boundary_km"].is_monotonic_decreasing
    assert areas["boundary_km"].iloc[2] < 0.9 * areas["boundary_km"].iloc[0]
    fresh = haulout.simulate(MODEL, 4000, seed=5, zones=reserves[1].area, cell_km=14).zones
    assert fresh["forage_share"][0] == pytest.approx(0.3, abs=0.02)
    assert fresh["area_km2"][0] == pytest.approx(areas["area_km2"].iloc[1], rel=1e-3)
    assert reserves[1].curve["area_km2"].is_monotonic_increasing


def test_locks_and_costs_steer_the_reserve():
    locked = run(locked_in="patch", locked_out="east").reserve
    assert locked.shape.covers(ZONES.geometry[1])
    assert (locked.shape & ZONES.geometry[0]).area < 1e-9
    lon = np.arange(0.5, 20)
    dear_in_the_west = xarray.DataArray(np.tile(1.0 * (lon < 10), (20, 1)), {"lat": np.arange(-29.5, -10), "lon": lon})
    assert run(cost=dear_in_the_west).reserve.shape.bounds[0] > 10


def test_locks_hold_where_they_touch_and_beyond_the_map():
    zones = zones_of(held=(11.3, -20.5, 25, -19.5), lane=(11.2, -20.5, 11.3, -19.5))
    reserve = run(keys={"zones": zones}, locked_in="held", locked_out="lane").reserve
    assert reserve.shape.covers(zones.geometry[0])
    assert (reserve.shape & zones.geometry[1]).area < 1e-9
    assert reserve.area["area_km2"][0] == pytest.approx(area_km2(reserve.shape), rel=0.02)


def test_land_does_not_thin_out_the_cost_of_the_sea_beside_it():
    lon = np.arange(0.025, 20, 0.05)
    at_sea = xarray.DataArray(np.tile(np.where(lon < 12.1, 1, np.nan), (400, 1)), {"lat": lon - 30, "lon": lon})
    results = run(keys={"land": zones_of(land=(12.1, -30, 20, -10))}, cost={"data": at_sea, "missing": 0}, unit_km=40)
    units = results.reserve.planning_units
    assert (units["cost"] / units["area_km2"]).to_numpy() == pytest.approx(1.01)
    assert units["area_km2"].min() < 0.7 * units["area_km2"].max()


def test_every_colony_or_group_gets_its_share():
    colonies = {"home": {"lon": 10, "lat": -20, "size": 1000}, "small": {"lon": 10, "lat": -24, "size": 10}}
    keys = {"colonies": colonies, "robustness": False}
    by_colony, together = (run(keys=keys, each=each, gap=0.1).reserve for each in ("colony", "group"))
    assert by_colony.targets["target"].tolist() == ["home", "small"]
    assert (by_colony.targets["share"] >= 0.3 - 1e-6).all()
    assert together.area["area_km2"][0] < by_colony.area["area_km2"][0] / 2


def test_an_even_ring_is_carved_into_a_good_reserve():
    grid = Grid(west=5, south=-25, dlon=0.25, dlat=0.25, nx=40, ny=40)
    from_middle = np.hypot(*np.indices(grid.shape) - 19.5).ravel()
    ring = (from_middle > 8) & (from_middle < 16)
    units = Units.of(open_sea(grid), 1, ring, NOWHERE, NOWHERE)
    days = ring * grid.cell_area.ravel()
    amounts = units.gathered(sparse.csr_array([days / days.sum()]))
    problem = units.problem(amounts, 0.3, units.penalty(amounts, 0.3, compactness=1))
    chosen = problem.quickly_solved()
    assert (amounts @ chosen)[0] == pytest.approx(0.305, abs=0.005)
    by_angle = np.argsort(np.arctan2(*np.indices(grid.shape) - 19.5).ravel()[units.blocks])
    shares = amounts.toarray()[0]
    wedge = np.isin(np.arange(len(shares)), by_angle[: np.searchsorted(shares[by_angle].cumsum(), 0.3) + 1])
    assert problem.value(chosen) < 1.1 * problem.value(wedge & (shares > 0))


def test_a_reserve_drawn_from_scattered_animals_flatters_them():
    alike = model_with_grounds(*[out_and_back(200, 90)] * 8, blur=(10, 0.1))
    scattered = model_with_grounds(*[out_and_back(200, 45 * number) for number in range(8)], blur=(3, 0.03))
    sure, unsure = (run(model, replicates=30).reserve for model in (alike, scattered))
    assert sure.targets["estimate"][0] == pytest.approx(0.3, abs=0.03)
    assert unsure.targets["estimate"][0] < 0.2
    assert unsure.targets["chance_met"][0] < 0.25
    frequencies = [one.planning_units.query("selected == 1")["frequency"].mean() for one in (sure, unsure)]
    assert frequencies[0] > 0.7 > frequencies[1]


def test_a_reserve_at_the_advised_share_is_expected_to_meet_the_first_target():
    model = model_with_grounds(*[out_and_back(200, 45 * number) for number in range(8)], blur=(15, 0.15))
    first = run(model, replicates=20).reserve
    (advice,) = (finding for finding in first.findings if isinstance(finding, ShareToAsk))
    second = run(model, replicates=20, share=advice.share).reserve
    assert first.targets["estimate"][0] < 0.26
    assert second.targets["estimate"][0] == pytest.approx(0.3, abs=0.03)


def test_no_larger_share_is_advised_if_the_target_is_expected_to_be_met():
    reserve = run(replicates=6, share=0.1, locked_in="east").reserve
    assert reserve.targets["estimate"][0] > 0.1
    assert not any(isinstance(finding, ShareToAsk) for finding in reserve.findings)


def test_the_files_of_a_reserve_from_tracks(tmp_path):
    study = {"tracks": breeding_season(animals=6, trips=1), "land": "none", "replicates": 4, "seals": 200}
    results = haulout.run(study | {"cell_km": 5, "reserve": {"share": 0.5}, "robustness": False}, out=tmp_path)
    assert geopandas.list_layers(tmp_path / "reserve.gpkg")["name"].tolist() == ["reserve", "units", "sites"]
    units = pd.read_csv(tmp_path / "planning_units.csv", index_col="id")
    amounts, sides = (pd.read_csv(tmp_path / "marxan" / name) for name in ("puvspr.dat", "bound.dat"))
    chosen = units["selected"] == 1
    assert amounts["pu"].is_monotonic_increasing
    assert amounts["amount"] @ chosen[amounts["pu"]].to_numpy() == pytest.approx(units["foraging_1"][chosen].sum())
    first, second = (chosen[sides[end]].to_numpy() for end in ("id1", "id2"))
    on_boundary = np.where(sides["id1"] == sides["id2"], first, first != second)
    assert sides["boundary"] @ on_boundary == pytest.approx(results.reserve.area["boundary_km"][0])
    # These animals each feed in a place of their own, so the others' reserve holds far less of it.
    assert results.reserve.left_out["share"].mean() < 0.3
    assert "without each of 6 tagged animals" in (tmp_path / "report.html").read_text(encoding="utf-8")


def sites_of(bearings):
    rng = np.random.default_rng(1)
    lon, lat = np.array(destination(10, -20, np.radians(bearings), 150))[..., None] + rng.normal(
        0, 0.1, (2, len(bearings), 200)
    )
    fixes = pd.DataFrame(
        {"animal_id": np.repeat(np.arange(len(bearings)), 200), "lon": lon.ravel(), "lat": lat.ravel()}
    )
    return Sites("home", 1000, open_sea(Grid(7, -23, 0.025, 0.025, 240, 240)), fixes, None, level=0.95, seed=1)


def test_animals_that_share_a_ground_make_a_site_and_scattered_ones_do_not():
    shared, scattered = sites_of(np.full(12, 90)), sites_of(np.arange(12) * 30)
    assert shared.representativeness > 0.95
    assert scattered.representativeness < 0.1
    everyone = shared.table.iloc[-1]
    assert (everyone["tagged_animals"], everyone["potential_site"]) == (12, True)
    assert everyone["animals"] == pytest.approx(1000 * shared.representativeness)
    # Half of a normal distribution lies within 1.177 standard deviations, which the kernel widens.
    half_km2 = np.pi * 1.177**2 * (11.1 * 10.4 + shared.kernel_km**2)
    assert shared.table["area_km2"][5] == pytest.approx(half_km2, rel=0.1)
    assert scattered.table["tagged_animals"].tolist() == [1]
    assert "No place" in str(scattered.finding(is_named=False))


@pytest.mark.parametrize(
    ("reserve", "message"),
    [
        ({"share": 30}, "share"),
        ({"share": 0.8, "locked_out": "east"}, "only 5.% of one's is not locked out"),
        ({"locked_in": "east", "locked_out": "east"}, "both in and out"),
        ({"locked_in": "est"}, "Did you mean 'east'"),
        ({"cost": "zones.gpkg"}, "NetCDF or GeoTIFF"),
        ({"unit_km": 2}, "at least one map cell"),
        ({"cost": xarray.DataArray(np.ones((2, 2)), {"lat": [-21, -19], "lon": [7, 9]})}, "set missing = 0"),
    ],
)
def test_mistakes_are_named(reserve, message):
    with pytest.raises(HauloutError, match=message):
        run(**reserve)


def test_the_real_seals_reserve_holds_its_share(seals):
    results = haulout.run({"tracks": seals, "replicates": 4, "reserve": {"share": 0.3}})
    fresh = haulout.simulate(results.fit, 10_000, seed=2, zones=results.reserve.area)
    assert fresh.zones["forage_share"][0] == pytest.approx(0.3, abs=0.02)
    assert results.reserve.solution.gap <= 0.01
