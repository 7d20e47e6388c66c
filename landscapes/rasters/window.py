"""The part of a raster that covers a grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.projection import project

if TYPE_CHECKING:
    import pyproj

PAD_CELLS = 2  # kept on each side, so that values and gradients can be interpolated at the grid's edge
SEAM_CELLS = 1.01  # A raster circles the globe if its ends are one cell apart, allowing for rounding.
# A grid is curved on a projection, so its extent there is found from a mesh: 0.5° by 1° for the whole globe.
MESH_COLUMNS = 721
MESH_ROWS = 181


@dataclass(frozen=True)
class Window:
    """The columns and rows to read, in rising order of their coordinates `x` and `y`."""

    columns: np.ndarray
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray


def find_window(x: np.ndarray, y: np.ndarray, crs: pyproj.CRS | None, grid: Grid) -> Window:
    """The window of a raster with these axes that covers a grid. It may be empty."""
    west, south, east, north = grid.bounds
    if crs is None:
        columns, lon = _columns_between(x, west, east)
        rows = _between(y, south, north)
        return Window(columns=columns, rows=rows, x=lon, y=y[rows])
    mesh_x, mesh_y = project(crs, np.linspace(west, east, MESH_COLUMNS), np.linspace(south, north, MESH_ROWS))
    columns = _between(x, np.nanmin(mesh_x), np.nanmax(mesh_x))
    rows = _between(y, np.nanmin(mesh_y), np.nanmax(mesh_y))
    return Window(columns=columns, rows=rows, x=x[columns], y=y[rows])


def _columns_between(lon: np.ndarray, west: float, east: float) -> tuple[np.ndarray, np.ndarray]:
    """The columns that cover a span of longitude, in any convention, and rising longitudes for them."""
    lon = np.unwrap(lon, period=360)
    step = _widest_step(lon)
    pad = PAD_CELLS * step
    eastward = (lon - west + pad) % 360  # degrees from the start of the padded span
    wanted = eastward <= east - west + 2 * pad
    is_regional = np.ptp(lon) + SEAM_CELLS * step < 360
    if is_regional:
        columns = _unbroken_run(lon, wanted)
        return columns, lon[columns]

    # A global raster is rolled round to start at the span, which may lie across its seam.
    in_first_turn = lon < lon.min() + 360 - step / 2  # Some files repeat their first column.
    columns = np.flatnonzero(wanted & in_first_turn)
    columns = columns[np.argsort(eastward[columns])]
    lon = eastward[columns] + west - pad
    if wanted.all():  # The first column closes the circle.
        columns = np.append(columns, columns[0])
        lon = np.append(lon, lon[0] + 360)
    return columns, lon


def _between(axis: np.ndarray, low: float, high: float) -> np.ndarray:
    """The indices that cover a span of an ordinary axis."""
    pad = PAD_CELLS * _widest_step(axis)
    return _unbroken_run(axis, (axis >= low - pad) & (axis <= high + pad))


def _unbroken_run(axis: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The indices from the lowest wanted value to the highest, in rising order of value."""
    order = np.argsort(axis)
    ranks = np.flatnonzero(wanted[order])
    if not len(ranks):
        return ranks
    return order[ranks[0] : ranks[-1] + 1]


def _widest_step(axis: np.ndarray) -> float:
    return np.abs(np.diff(axis)).max(initial=0)
