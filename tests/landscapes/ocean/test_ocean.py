"""An ocean of round islands, whose distances are known from geometry."""

import numpy as np
import pytest
import shapely
from builders import zones_of

from haulout import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.ocean.surface import HOME
from haulout.landscapes.sphere import KM_PER_DEGREE, course, distance_km

COLONY = (0.0, 0.0)
NEIGHBOUR = (2.0, 0.0)
ISLET = (-2.0, 0.0)
OWN_ISLAND_KM = 30
NEIGHBOUR_KM = 60
HOME_RADIUS_KM = 10
GRID = Grid.around([COLONY], radius_km=400, cell_km=11)
GRIDDING_KM = 2.5  # Land grows by up to the diagonal of a fine cell, which is 2 km.


def island(centre, radius_km):
    return shapely.Point(centre).buffer(radius_km / KM_PER_DEGREE, 64)


def km_from(point, grid):
    return distance_km(*point, grid.lon[None, :], grid.lat[:, None])


@pytest.fixture(scope="module")
def ocean():
    land = zones_of(own=island(COLONY, OWN_ISLAND_KM), other=island(NEIGHBOUR, NEIGHBOUR_KM), islet=island(ISLET, 5))
    return Ocean.build(GRID, COLONY, home_radius_km=HOME_RADIUS_KM, coast_reach_km=5, land=land)


def test_home_is_the_colonys_island_and_the_waters_round_it(ocean):
    is_home = (ocean.surface & HOME) > 0
    beyond_km = km_from(COLONY, ocean.fine) - (OWN_ISLAND_KM + HOME_RADIUS_KM)
    assert is_home[beyond_km < -GRIDDING_KM].all()
    assert not is_home[beyond_km > GRIDDING_KM].any()


def test_trips_start_just_offshore_on_their_bearings(ocean):
    lon, lat = ocean.starts.T
    km, bearing = course(*COLONY, lon, lat)
    assert not ocean.on_land(lon, lat).any()
    assert km == pytest.approx(OWN_ISLAND_KM, abs=GRIDDING_KM)
    assert np.cos(bearing - np.radians(np.arange(360))) == pytest.approx(1)


def test_distance_to_the_coast_ignores_islets_and_the_colonys_island(ocean):
    np.testing.assert_allclose(ocean.coast_km, km_from(NEIGHBOUR, GRID) - NEIGHBOUR_KM, atol=GRIDDING_KM)


def test_no_land_or_home_lies_within_the_clearance(ocean):
    free_km = np.minimum.reduce(
        [
            km_from(COLONY, GRID) - OWN_ISLAND_KM - HOME_RADIUS_KM,
            km_from(NEIGHBOUR, GRID) - NEIGHBOUR_KM,
            km_from(ISLET, GRID) - 5,
        ]
    )
    free_from_corners_km = np.maximum(free_km - GRID.cell_radius_km[:, None], 0)
    assert (ocean.clearance_km <= free_from_corners_km).all()
    assert (ocean.clearance_km >= 0.9 * free_from_corners_km - 2 * GRIDDING_KM).all()


def test_a_colony_far_inland_is_refused():
    with pytest.raises(HauloutError, match="far from open water"):
        Ocean.build(GRID, COLONY, home_radius_km=5, coast_reach_km=5, land=island(COLONY, 300))
