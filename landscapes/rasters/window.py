"""The part of a raster that covers a grid."""

from __future__ import annotations

from dataclasses import dataclass, replace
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

HOLE = -1  # a column or row that the raster lacks
LATTICE_TOLERANCE = 0.02  # of a cell, for coordinates that were rounded or kept in single precision
COARSE_RUN = 8  # This many equal wide steps in a row are coarser cells, not holes.
MOST_LATTICE_CELLS = 1_000_000  # along one axis. A finer lattice fits any coordinates by chance.


@dataclass(frozen=True)
class Window:
    """The columns and rows to read, in rising order of their coordinates `x` and `y`."""

    columns: np.ndarray
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray


def find_window(x: np.ndarray, y: np.ndarray, crs: pyproj.CRS | None, grid: Grid) -> Window:
    """The window of a raster with these axes that covers a grid. It may be empty."""
    columns, x = _without_holes(x if crs else np.unwrap(x, period=360))
    rows, y = _without_holes(y)
    window = _window(x, y, crs, grid)
    return replace(window, columns=columns[window.columns], rows=rows[window.rows])


def _without_holes(axis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices and values of an axis. One that skips cells, as a gridded table does, gets them back as `HOLE`s."""
    as_it_is = np.arange(len(axis)), axis
    steps = np.diff(np.sort(axis))
    if not len(steps) or not 0 < np.ptp(axis) < MOST_LATTICE_CELLS * steps.min():
        return as_it_is
    cell = steps[steps < 1.5 * steps.min()].mean()
    cells = np.rint(steps / cell)
    wide = cells > 1
    on_lattice = np.abs(steps / cell - cells).max() <= LATTICE_TOLERANCE * cells.max() ** 0.5
    repeats_wide_step = np.append(False, wide[1:] & (np.diff(cells) == 0))
    has_coarse_cells = np.convolve(repeats_wide_step, np.ones(COARSE_RUN)).max() >= COARSE_RUN
    if not (wide.any() and on_lattice) or has_coarse_cells:
        return as_it_is
    places = np.append(0, np.cumsum(cells)).astype(int)
    indices = np.full(places[-1] + 1, HOLE)
    indices[places] = np.argsort(axis)
    return indices, np.linspace(axis.min(), axis.max(), len(indices))


def _window(x: np.ndarray, y: np.ndarray, crs: pyproj.CRS | None, grid: Grid) -> Window:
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
