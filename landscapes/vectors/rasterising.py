"""Polygons as a mask on a grid."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from haulout.landscapes.grid import Grid
from haulout.landscapes.vectors.polygons import polygon_parts

BATCH_VERTICES = 2**18  # Vertices take far more memory as Python lists, so only about this many are converted at once.
VERTICES_PER_CELL = 10  # A coastline can have far more detail than the grid shows, so it is thinned to this.

# Rasterio hides this warning about its own scratch raster, but in a way that fails when two threads draw at once.
warnings.filterwarnings("ignore", "Dataset has no geotransform", module="rasterio.features")


def rasterise(shapes: shapely.Geometry | np.ndarray, grid: Grid) -> np.ndarray:
    """The cells that polygons touch, so that the smallest island survives."""
    from rasterio import Affine, features

    parts = polygon_parts(shapes)
    bounds = shapely.bounds(parts)
    part_west, part_south, part_east, part_north = bounds.T
    mask = np.zeros(grid.shape, np.uint8)
    for turn in (-360, 0, 360):  # The polygons stop at 180°, but the grid may run past it either way.
        west, south, east, north = np.add(grid.bounds, [turn, 0, turn, 0])
        overlaps = (part_west < east) & (part_east > west) & (part_south < north) & (part_north > south)
        cells_to_degrees = Affine(grid.dlon, 0, west, 0, grid.dlat, south)
        # Most of the world's islands lie within one cell, and drawing each would take longer than all the rest.
        first, last = (np.floor((corners - [west, south]) / [grid.dlon, grid.dlat]) for corners in np.hsplit(bounds, 2))
        is_speck = (first == last).all(axis=1) & (last < [grid.nx, grid.ny]).all(axis=1)
        columns, rows = first[overlaps & is_speck].astype(int).T
        mask[rows, columns] = 1
        for batch in _batches(parts[overlaps & ~is_speck]):
            outlines = _thinned_geojson(batch, grid.dlat / VERTICES_PER_CELL, (west, south, east, north))
            features.rasterize(outlines, out=mask, transform=cells_to_degrees, all_touched=True)
    return mask.view(bool)


def _batches(parts: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of whole polygons, each with about BATCH_VERTICES vertices."""
    if len(parts):
        batch_numbers = np.cumsum(shapely.get_num_coordinates(parts)) // BATCH_VERTICES
        yield from np.split(parts, np.flatnonzero(np.diff(batch_numbers)) + 1)


def _thinned_geojson(parts: np.ndarray, spacing: float, bounds: tuple[float, ...]) -> list[dict[str, object]]:
    """Polygons as GeoJSON, without the vertices that lie in the same small square as the one before.

    Nor has it those that lie, with both their neighbours, beyond the same sides of the `bounds`.
    """
    _, points, (ring_offsets, polygon_offsets) = shapely.to_ragged_array(parts, include_z=False)
    firsts = ring_offsets[:-1]
    lasts = ring_offsets[1:] - 1
    west, south, east, north = bounds
    x, y = points.T
    keep = changes(np.floor(x / spacing)) | changes(np.floor(y / spacing))
    sides = (x < west) + 2 * (x > east) + 4 * (y < south) + 8 * (y > north)
    enters = changes(sides)
    keep = np.where(sides, enters | np.roll(enters, -1), keep)
    keep[np.concatenate([firsts, firsts + 1, firsts + 2, lasts])] = True  # A ring needs four vertices.

    kept_points = points[keep].tolist()
    kept_offsets = [0, *np.cumsum(keep)[lasts].tolist()]
    rings = [kept_points[start:end] for start, end in pairwise(kept_offsets)]
    return [{"type": "Polygon", "coordinates": rings[start:end]} for start, end in pairwise(polygon_offsets)]


def changes(values: np.ndarray) -> np.ndarray:
    """Whether each differs from the one before."""
    return np.append(True, values[1:] != values[:-1])
