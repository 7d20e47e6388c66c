"""The global coastline, GSHHG. It is unpacked once into the cache, in tiles."""

from functools import cache

import numpy as np
import shapely

from haulout.landscapes.caching import cached_arrays
from haulout.landscapes.sphere import destination, wrap
from haulout.landscapes.vectors import gshhg
from haulout.landscapes.vectors.outlines import Outlines
from haulout.landscapes.vectors.polygons import polygon_parts
from haulout.support.interpreters import without_freezing

COARSE_DEGREES = 0.015  # The coarse coast is true to this,
ISLAND_DETAIL = 100  # and each island to its own size divided by this,
FINEST_DEGREES = 0.002  # down to about 200 m, which is as good as the global coastline is.
DISC_POINTS = 16  # round a position, in the search for land near it


def land_near(region: shapely.Geometry, *, coarse: bool = False) -> np.ndarray:
    """The polygons of land whose bounds meet those of any part of a region. `coarse` ones are quicker to draw."""
    boxes = shapely.bounds(polygon_parts(region))
    numbers = np.flatnonzero(_meet(cached_arrays(("coast",), _store_tiles)["bounds"], boxes))
    tiles = map(_coarse_tile if coarse else _tile, numbers.tolist())
    return np.concatenate([np.array([], object), *(tile.only(_meet(tile.bounds, boxes)).polygons for tile in tiles)])


def near_shore(lon: np.ndarray, lat: np.ndarray, km: float) -> np.ndarray:
    """Whether there is both land and sea within so many km of each position. The coastline has no lakes."""
    discs = _discs(lon, lat, km)
    return _any_land("intersects", discs) & ~_any_land("contains", discs)


def offshore(lon: np.ndarray, lat: np.ndarray, km: np.ndarray) -> np.ndarray:
    """Whether there is only sea within its own number of km of each position."""
    return ~_any_land("intersects", _discs(lon, lat, km[:, None]))


def _discs(lon: np.ndarray, lat: np.ndarray, km: np.ndarray | float) -> np.ndarray:
    centres_lon = wrap(lon)[:, None]
    x, y = destination(centres_lon, lat[:, None], np.linspace(0, 2 * np.pi, DISC_POINTS, endpoint=False), km)
    return shapely.polygons(np.dstack([centres_lon + wrap(x - centres_lon), y]))


def _any_land(predicate: str, shapes: np.ndarray) -> np.ndarray:
    """For each shape, whether any polygon of land "intersects" it, or "contains" it."""
    found = np.zeros(len(shapes), bool)
    if len(shapes):
        polygons = land_near(shapely.box(*shapely.total_bounds(shapes)))
        found[shapely.STRtree(shapes).query(polygons, predicate)[1]] = True
    return found


def _meet(bounds: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """For each of some bounds, whether it meets any of the boxes."""
    each = bounds[:, None]
    overlaps = (each[..., 2:] >= boxes[:, :2]) & (each[..., :2] <= boxes[:, 2:])
    return np.logical_or.reduce(overlaps.all(axis=2), axis=1)


def _store_tiles() -> dict[str, np.ndarray]:
    """Put every tile in the cache, and give their bounds."""
    tiles = map(_tile, range(len(_unpacked())))
    return {"bounds": np.array([[*tile.bounds[:, :2].min(axis=0), *tile.bounds[:, 2:].max(axis=0)] for tile in tiles])}


def _tile(number: int) -> Outlines:
    return Outlines(**cached_arrays(("coast", number), lambda: _unpacked()[number]._asdict(), compress=False))


def _coarse_tile(number: int) -> Outlines:
    def coarsen() -> dict[str, np.ndarray]:
        tile = _tile(number)
        shown = tile.only(tile.sizes > COARSE_DEGREES)
        return shown.simplified(np.clip(shown.sizes / ISLAND_DETAIL, FINEST_DEGREES, COARSE_DEGREES))._asdict()

    return Outlines(**cached_arrays(("coarse coast", number), coarsen, compress=False))


@cache
def _unpacked() -> list[Outlines]:
    return without_freezing(gshhg.unpack)
