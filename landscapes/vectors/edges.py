"""An index of zones' edges on a grid, for finding where steps cross them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from haulout.landscapes.grid import Grid
from haulout.landscapes.vectors.polygons import polygon_parts, repeated

EDGE = np.dtype([("x0", "f8"), ("y0", "f8"), ("x1", "f8"), ("y1", "f8"), ("zone", "i8")])
LONGEST_EDGE = 0.5  # in cells. Edges are filed by their midpoints, so short ones keep the search round a step small.
SPARE_COLUMNS = 2  # Shapes are clipped one column outside the grid, and a second holds the edges of that cut.
# In cells. It keeps round-numbered edges off round-numbered positions, where inside and outside would tie.
NUDGE = np.array([1e-8 * np.pi, 1e-8 * np.e])


class EdgeIndex(NamedTuple):
    """Zone edges in cell units, with the inside on their left, sorted by the cell of their midpoint.

    `first[row, column]` is the first edge of a cell. The index has `margin` extra columns on each side, so that a
    step over the seam of a global grid needs no cutting, and an extra row above and below.
    """

    edges: np.ndarray
    first: np.ndarray
    margin: int


def index_edges(shapes: Sequence[shapely.Geometry], grid: Grid) -> EdgeIndex:
    """Index the edges of shapes in degrees. Each edge's `zone` is the number of its shape."""
    margin = SPARE_COLUMNS
    if grid.wraps:
        margin += grid.nx // 2  # A step can span half the globe in longitude.
    edges = np.concatenate(
        [np.zeros(0, EDGE), *(_edges(shape, zone, grid, margin) for zone, shape in enumerate(shapes))]
    )

    height = grid.ny + 2
    width = grid.nx + 2 * margin + 1  # The last column is empty: it says where the edges of the one before end.
    column = np.floor((edges["x0"] + edges["x1"]) / 2).astype(int) + margin
    row = np.floor((edges["y0"] + edges["y1"]) / 2).astype(int) + 1
    cell = row * width + column
    counts = np.bincount(cell, minlength=height * width)
    first = (np.cumsum(counts) - counts).astype(np.int32).reshape(height, width)
    return EdgeIndex(edges=edges[np.argsort(cell, kind="stable")], first=first, margin=margin)


def _edges(shape: shapely.Geometry, zone: int, grid: Grid, margin: int) -> np.ndarray:
    """One zone's outline as short edges, each with the inside on its left."""
    parts = shapely.orient_polygons(_parts_in_cells(shape, grid, margin))
    rings = shapely.get_rings(shapely.segmentize(parts, LONGEST_EDGE))
    points, ring_numbers = shapely.get_coordinates(rings, return_index=True)
    starts = np.flatnonzero(ring_numbers[1:] == ring_numbers[:-1])  # every point but the last of its ring
    edges = np.empty(len(starts), EDGE)
    edges["x0"] = points[starts, 0]
    edges["y0"] = points[starts, 1]
    edges["x1"] = points[starts + 1, 0]
    edges["y1"] = points[starts + 1, 1]
    edges["zone"] = zone
    return edges


def _parts_in_cells(shape: shapely.Geometry, grid: Grid, margin: int) -> np.ndarray:
    """A shape's polygons in cell units, clipped to lie within the index."""
    west, south, east, _ = grid.bounds
    overhang = (margin - 1) * grid.dlon
    in_degrees = repeated(shape, west - overhang, east + overhang)
    in_cells = shapely.transform(in_degrees, lambda points: (points - [west, south]) / [grid.dlon, grid.dlat] - NUDGE)
    extent = shapely.box(-margin, -0.5, grid.nx + margin, grid.ny + 0.5)  # to the middle of each extra row
    return polygon_parts(in_cells.intersection(extent))
