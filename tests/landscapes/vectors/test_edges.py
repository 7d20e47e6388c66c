"""The index of zones' edges."""

import numpy as np
import pytest
import shapely

from haulout.landscapes.grid import Grid
from haulout.landscapes.vectors.edges import index_edges

GRID = Grid(west=0, south=0, dlon=2, dlat=1, nx=10, ny=10)
TRIANGLE = shapely.Polygon([(1, 1), (3, 8), (17, 2)])
FRAME = shapely.box(4, 2, 16, 9) - shapely.box(7, 4, 12, 6)


def test_edges_enclose_each_zone_with_its_inside_on_their_left():
    edges = index_edges([TRIANGLE, FRAME], GRID).edges
    # By the shoelace formula, which gives a positive area for an outline that runs anticlockwise.
    signed_areas = (edges["x0"] * edges["y1"] - edges["x1"] * edges["y0"]) / 2
    areas_in_degrees = np.bincount(edges["zone"], signed_areas) * GRID.dlon * GRID.dlat
    assert areas_in_degrees == pytest.approx([TRIANGLE.area, FRAME.area])


def test_each_cell_lists_the_edges_whose_midpoints_it_holds():
    edges, first, margin = index_edges([TRIANGLE, FRAME], GRID)
    middle_x = (edges["x0"] + edges["x1"]) / 2
    middle_y = (edges["y0"] + edges["y1"]) / 2
    for row, column in np.ndindex(GRID.shape):
        expected = np.flatnonzero((middle_y // 1 == row) & (middle_x // 1 == column))
        listed = range(first[row + 1, column + margin], first[row + 1, column + margin + 1])
        assert list(listed) == expected.tolist()
