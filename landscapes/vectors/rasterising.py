"""Polygons as a mask on a grid."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from haulout.landscapes.grid import Grid

if TYPE_CHECKING:
    import shapely

BATCH_VERTICES = 2**18  # Vertices take far more memory as Python lists, so only about this many are converted at once.
VERTICES_PER_CELL = 10  # A coastline can have far more detail than the grid shows, so it is thinned to this.


def rasterise(shapes: shapely.Geometry | np.ndarray, grid: Grid) -> np.ndarray:
    """The cells that polygons touch, so that the smallest island survives."""
    import shapely
    from rasterio import Affine, features

    from haulout.landscapes.vectors.polygons import polygon_parts

    parts = polygon_parts(shapes)
    part_west, part_south, part_east, part_north = shapely.bounds(parts).T
    mask = np.zeros(grid.shape, np.uint8)
    for turn in (-360, 0, 360):  # The polygons stop at 180°, but the grid may run past it either way.
        west, south, east, north = np.add(grid.bounds, [turn, 0, turn, 0])
        overlaps = (part_west < east) & (part_east > west) & (part_south < north) & (part_north > south)
        cells_to_degrees = Affine(grid.dlon, 0, west, 0, grid.dlat, south)
        for batch in _batches(parts[overlaps]):
            outlines = _thinned_geojson(batch, grid.dlat / VERTICES_PER_CELL)
            features.rasterize(outlines, out=mask, transform=cells_to_degrees, all_touched=True)
    return mask.view(bool)


def _batches(parts: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of whole polygons, each with about BATCH_VERTICES vertices."""
    import shapely

    if len(parts):
        batch_numbers = np.cumsum(shapely.get_num_coordinates(parts)) // BATCH_VERTICES
        yield from np.split(parts, np.flatnonzero(np.diff(batch_numbers)) + 1)


def _thinned_geojson(parts: np.ndarray, spacing: float) -> list[dict[str, object]]:
    """Polygons as GeoJSON, without the vertices that lie in the same small square as the one before."""
    import shapely

    _, points, (ring_offsets, polygon_offsets) = shapely.to_ragged_array(parts, include_z=False)
    firsts = ring_offsets[:-1]
    lasts = ring_offsets[1:] - 1
    keep = np.any(np.diff(np.floor(points / spacing), axis=0, prepend=np.inf) != 0, axis=1)
    keep[np.concatenate([firsts, firsts + 1, firsts + 2, lasts])] = True  # A ring needs four vertices.

    kept_points = points[keep].tolist()
    kept_offsets = [0, *np.cumsum(keep)[lasts].tolist()]
    rings = [kept_points[start:end] for start, end in pairwise(kept_offsets)]
    return [{"type": "Polygon", "coordinates": rings[start:end]} for start, end in pairwise(polygon_offsets)]
