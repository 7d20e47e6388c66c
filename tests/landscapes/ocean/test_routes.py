"""Routes home by sea, checked against geometry. Near the equator a few degrees are as good as a plane."""

import numpy as np
import pytest
import shapely

from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.regions import border
from haulout.landscapes.ocean.routes import route_bearing, routes
from haulout.landscapes.sphere import wrap_angle

COLONY = (0.0, 0.0)
GRID = Grid(west=-1, south=-3, dlon=0.02, dlat=0.02, nx=300, ny=300)


def cell_centres():
    return np.meshgrid(GRID.lon, GRID.lat)


def routes_round(land):
    return routes(GRID, COLONY, land, border(land))


def path_home(route, land, start):
    """The line made by following a route until the way home is clear, and then going straight."""
    stride = GRID.dlat / 4
    points = [np.array(start, float)]
    for _ in range(5000):
        here = points[-1]
        # Bearings are rounded, so a path along a shore can graze it. There it keeps the bearing that it has.
        if not GRID.look_up(land, *here):
            code = int(GRID.look_up(route, *here))
        if code == 0:
            return shapely.LineString([*points, COLONY])
        bearing = route_bearing(code)
        points.append(here + stride * np.array([np.sin(bearing), np.cos(bearing)]))
    pytest.fail("The route never comes in sight of home.")


def test_behind_a_round_island_the_route_is_its_tangent():
    lon, lat = cell_centres()
    centre_lon = 2
    radius = 0.6
    from_centre = np.hypot(lon - centre_lon, lat)
    route = routes_round(from_centre < radius)

    # The island's shadow is a wedge from the colony. A few cells are left out on each side of its edges.
    into_wedge = np.arcsin(radius / centre_lon) - np.abs(np.arctan2(lat, lon))
    offshore = from_centre > radius + 0.1
    assert not route[offshore & ((into_wedge < -0.02) | (lon < centre_lon - radius))].any()
    hidden = offshore & (into_wedge > 0.02) & (lon > centre_lon)
    assert route[hidden].all()

    to_centre = np.arctan2(centre_lon - lon[hidden], -lat[hidden])
    nearer_side = np.sign(lat[hidden])
    tangent = to_centre + nearer_side * np.arcsin(radius / from_centre[hidden])
    error_degrees = np.degrees(np.abs(wrap_angle(route_bearing(route[hidden].astype(int)) - tangent)))
    assert np.median(error_degrees) < 2
    assert error_degrees.max() < 15  # On the grid, the shore is a staircase.


@pytest.mark.parametrize(
    "shortest_path",
    [
        [(2.3, 0.2), (3, 0.8), (3, 1), (2, 1), COLONY],
        [(2.5, -0.5), (3, -0.8), (3, -1), (2, -1), COLONY],
        [(4.5, 0.3), (3, 1), (2, 1), COLONY],
    ],
)
def test_a_route_out_of_a_bay_that_faces_away_is_as_short_as_a_taut_string(shortest_path):
    bay = shapely.box(2, -1, 3, 1) - shapely.box(2.2, -0.8, 3, 0.8)
    land = shapely.contains_xy(bay, *cell_centres())
    path = path_home(routes_round(land), land, start=shortest_path[0])
    assert not path.intersects(bay.buffer(-GRID.dlat))
    assert path.length == pytest.approx(shapely.LineString(shortest_path).length, rel=0.02)
