"""The land that a map shows. It is the true coast, except where the animals were given land of their own."""

from collections.abc import Sequence

import numpy as np
import shapely

from haulout.inference.model.place import BUILT_IN_LANDS, Place
from haulout.landscapes.coastline import land_near
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.land import is_raster
from haulout.landscapes.sphere import KM_PER_DEGREE, LonLat, wrap
from haulout.landscapes.vectors.polygons import polygon_parts, repeated
from haulout.landscapes.vectors.reading import read_polygons
from haulout.scenarios.output.view import View
from haulout.simulator.results.areas import outline

WIDE_KM = 3000  # A map that is at least this wide starts from the coarse coast.
FAR_DETAIL = 2000  # A coast is true to the width of the map divided by this,
NEAR_DETAIL = 20_000  # or by this near a colony, where readers zoom in.
NEAR_SHARE = 0.05  # of that width
CELLS_IN_REACH = 120  # of a grid that is then refined, for land that has no polygons
MOST_POINTS = 50_000  # More would slow a page.
ANTIPODE_DEGREES = 2  # The projection would spread land this near its centre's antipode over the whole map.


def land_in(view: View, colonies: Sequence[LonLat], place: Place | None = None) -> np.ndarray:
    """The polygons of land in a view."""
    seen = _seen(view)
    if place is None or (place.land in BUILT_IN_LANDS and not place.water):
        polygons = land_near(seen, coarse=view.width_km >= WIDE_KM)
    else:
        polygons = _own_land(place, view)
    return _simplified(_clipped(polygons, seen), view, colonies)


def _own_land(place: Place, view: View) -> np.ndarray:
    if not (place.water or is_raster(place.land_source)):
        return polygon_parts(read_polygons(place.land_source).geometry.to_numpy())
    reach_km = np.hypot(*np.abs(view.extent).reshape(2, 2).max(axis=1))
    fine, is_land = place.gridded_land(Grid.around([(view.lon, view.lat)], reach_km, reach_km / CELLS_IN_REACH))
    return polygon_parts(outline(fine, np.flatnonzero(is_land))) if is_land.any() else np.array([])


def _seen(view: View) -> shapely.Geometry:
    """Longitudes and latitudes that hold all of a view."""
    west, south, east, north = view.bounds
    antipode = shapely.Point(wrap(view.lon + 180), -view.lat).buffer(ANTIPODE_DEGREES, cap_style="square")
    return repeated(shapely.box(west, south, east, north), -180, 180) - antipode


def _clipped(polygons: np.ndarray, seen: shapely.Geometry) -> np.ndarray:
    """Clipping to rectangles is far quicker than to any other shape, and asks less of the polygons."""
    return polygon_parts([part for box in _rectangles(seen) for part in shapely.clip_by_rect(polygons, *box)])


def _rectangles(shape: shapely.Geometry) -> np.ndarray:
    """The bounds of the strips that make up a shape whose edges all run along meridians or parallels."""
    lats = np.unique(shapely.get_coordinates(shape)[:, 1])
    strips = shapely.intersection(shape, shapely.box(-180, lats[:-1], 180, lats[1:]))
    return shapely.bounds(polygon_parts(strips))


def _simplified(polygons: np.ndarray, view: View, colonies: Sequence[LonLat]) -> np.ndarray:
    width = view.width_km / KM_PER_DEGREE
    round_colonies = shapely.buffer(shapely.points(np.reshape(colonies, (-1, 2))), NEAR_SHARE * width, quad_segs=2)
    is_near = np.zeros(len(polygons), bool)
    is_near[shapely.STRtree(polygons).query(round_colonies)[1]] = True
    tolerances = width / np.where(is_near, NEAR_DETAIL, FAR_DETAIL)
    while True:
        simple = polygon_parts(shapely.simplify(polygons, tolerances, preserve_topology=False))
        if shapely.get_num_coordinates(simple).sum() <= MOST_POINTS:
            return simple
        tolerances = np.maximum(tolerances, 2 * tolerances.min())
