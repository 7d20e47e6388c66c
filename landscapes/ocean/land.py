"""Land on a grid, from the global coastline, polygons or a raster."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import load_fields

RASTER_FILE = re.compile(r"(?i)\.(tiff?|nc4?|cdf|grd)($|[:,])")


def land_mask(source: Any, grid: Grid) -> np.ndarray:
    """Which cells are land. `source` is "global" (GSHHG, with ice shelves), "none" or polygons."""
    if isinstance(source, str) and source == "none":
        return np.zeros(grid.shape, bool)
    if isinstance(source, str) and source == "global":
        import roaring_landmask as gshhg
        import shapely

        return rasterise(shapely.get_parts(shapely.from_wkb(gshhg.Shapes.wkb(gshhg.LandmaskProvider.Gshhg))), grid)
    from haulout.landscapes.vectors.reading import read_polygons

    return rasterise(read_polygons(source).geometry.to_numpy(), grid)


def is_raster(source: Any) -> bool:
    """Whether a path or an object holds a raster, not polygons."""
    if isinstance(source, str | Path):
        return bool(RASTER_FILE.search(str(source)))
    return hasattr(source, "dims")


def raster_land(source: Any, grid: Grid) -> np.ndarray:
    """A raster's height above sea level on a grid. A mask of zeros and ones meets the sea halfway between them."""
    fields = load_fields([Layer.of(source, time="static")], grid)
    is_mask = np.fmin.reduce(fields.values) >= 0 and np.fmax.reduce(fields.values) <= 1
    return fields.sample(0, grid.lon[None, :], grid.lat[:, None]) - 0.5 * is_mask


def rasterise(shapes: Any, grid: Grid, *, touched: bool = True) -> np.ndarray:
    """The cells that polygons touch, so that the smallest island survives; or those whose centres they hold."""
    import shapely
    from rasterio import Affine, features

    from haulout.landscapes.vectors.polygons import polygon_parts

    parts = polygon_parts(shapes)
    bounds = shapely.bounds(parts)
    mask = np.zeros(grid.shape, np.uint8)
    for turn in (-360, 0, 360):
        west, south, east, north = np.add(grid.bounds, [turn, 0, turn, 0])
        near = parts[(bounds[:, 0] < east) & (bounds[:, 2] > west) & (bounds[:, 1] < north) & (bounds[:, 3] > south)]
        place = Affine(grid.dlon, 0, west, 0, grid.dlat, south)
        for batch in _outlines(near, grid.dlat / 10) if len(near) else ():
            features.rasterize(batch, out=mask, transform=place, all_touched=touched)
    return mask.view(bool)


def _outlines(parts: np.ndarray, tolerance: float) -> Iterator[list[dict[str, Any]]]:
    """Batches of polygons as GeoJSON, without the vertices that lie far closer together than the cells."""
    import shapely

    for batch in np.split(parts, np.flatnonzero(np.diff(np.cumsum(shapely.get_num_coordinates(parts)) >> 18)) + 1):
        _, points, (rings, polygons) = shapely.to_ragged_array(batch, include_z=False)
        keep = np.any(np.diff(np.floor(points / tolerance), axis=0, prepend=np.inf) != 0, axis=1)
        keep[np.concatenate([rings[:-1], rings[:-1] + 1, rings[:-1] + 2, rings[1:] - 1])] = True
        kept, ends = points[keep].tolist(), [0, *np.cumsum(keep)[rings[1:] - 1].tolist()]
        lines = [kept[start:end] for start, end in pairwise(ends)]
        yield [{"type": "Polygon", "coordinates": lines[start:end]} for start, end in pairwise(polygons)]
