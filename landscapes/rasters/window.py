"""The part of a raster that covers a grid."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from haulout.errors import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.projection import project

if TYPE_CHECKING:
    import pyproj
    import xarray

PAD_CELLS = 2  # kept on each side, so that values and gradients can be interpolated at the grid's edge
SEAM_CELLS = 1.01  # A raster circles the globe if its ends are one cell apart, allowing for rounding.
# A grid is curved on a projection, so its extent there is found from a mesh: 0.5° by 1° for the whole globe.
MESH_COLUMNS = 721
MESH_ROWS = 181

HOLE = -1  # a column or row that the raster lacks
ALIKE_FACTOR = 1.5  # Steps along an axis that differ by less than this are of one size.
MOST_FILLED_CELLS = 1_000_000  # along one axis. With more, its least step is a slip, and not the size of its cells.
SAME_STEP_FACTOR = 1.05  # Steps within this of an axis's least repeat it, which shows that it is the size of a cell.
FEWEST_SMOOTH_STEPS = 10  # So many steps that change smoothly are cells too. Fewer may be gaps that happen to be alike.
TABLE_BLANK_SHARE = 1 / 3  # A few scattered grounds leave at least this much of their rows and columns empty or 0.


@dataclass(frozen=True)
class Window:
    """The columns and rows to read, in rising order of their coordinates `x` and `y`."""

    columns: np.ndarray
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray


def find_window(
    array: xarray.DataArray, x: np.ndarray, y: np.ndarray, crs: pyproj.CRS | None, grid: Grid, label: str
) -> Window:
    """The window of a (time, y, x) array with these axes that covers a grid. It may be empty."""
    x = x if crs else np.unwrap(x, period=360)
    cell = _square_cell(array, x, y, label)
    columns, x = _without_holes(x, cell)
    rows, y = _without_holes(y, cell)
    window = _window(x, y, crs, grid)
    return replace(window, columns=columns[window.columns], rows=rows[window.rows])


def _square_cell(array: xarray.DataArray, x: np.ndarray, y: np.ndarray, label: str) -> float | None:
    """The size of a cell if only one axis shows it, and otherwise None.

    If a table's grounds are one cell wide, its steps along x are only the gaps between them, and y must give the size.
    """
    steps = {2: np.diff(np.sort(x)), 1: np.diff(np.sort(y))}  # by the array's axis
    hidden = [axis for axis in steps if not _shows_cell(steps[axis])]
    if not hidden or min(len(x), len(y)) < 2:
        return None
    values = np.nan_to_num(array.to_numpy())
    if not all(np.ptp(values, axis=axis).any() for axis in hidden):
        return None  # A map needs only two values of an axis along which it never changes.
    is_scattered = np.mean(values == 0) >= TABLE_BLANK_SHARE
    if len(hidden) == 1:
        gaps = steps.pop(hidden[0])
        (cells,) = steps.values()
        if gaps.min() < ALIKE_FACTOR * cells.min() or gaps.sum() >= MOST_FILLED_CELLS * cells.min():
            return None
        if is_scattered:
            return cells.min()
    elif not is_scattered:
        return None
    raise HauloutError(
        f"{label}: its {len(x)} columns and {len(y)} rows do not show how large a cell is. "
        "If it was gridded from a table, put it on a full grid that has the empty cells too."
    )


def _shows_cell(steps: np.ndarray) -> bool:
    """Whether an axis's least step comes again, or is one of many that change smoothly."""
    is_repeated = np.count_nonzero(steps <= SAME_STEP_FACTOR * steps.min(initial=np.inf)) > 1
    return bool(is_repeated) or (len(steps) >= FEWEST_SMOOTH_STEPS and _has_no_holes(steps))


def _without_holes(axis: np.ndarray, cell: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The indices and values of an axis. One that skips cells, as a gridded table does, gets them back as `HOLE`s."""
    order = np.argsort(axis)
    steps = np.diff(axis[order])
    if cell is None:
        if len(steps) < 2 or np.ptp(axis) >= MOST_FILLED_CELLS * steps.min() or _has_no_holes(steps):
            return np.arange(len(axis)), axis
        cell = steps[steps < ALIKE_FACTOR * steps.min()].mean()
    places = np.append(0, np.cumsum(np.maximum(np.rint(steps / cell), 1))).astype(int)
    indices = np.full(places[-1] + 1, HOLE)
    indices[places] = order
    return indices, np.interp(np.arange(len(indices)), places, axis[order])


def _has_no_holes(steps: np.ndarray) -> bool:
    """Whether an axis keeps its step, changes it smoothly, or has bands that grow coarser away from its finest."""
    changes = np.diff(np.log(steps))
    jumps = np.abs(changes) > np.log(ALIKE_FACTOR)
    has_lone_step = (np.append(True, jumps) & np.append(jumps, True)).any()
    coarsens_outwards = (np.diff(np.sign(changes[jumps])) >= 0).all()
    return bool(coarsens_outwards and not has_lone_step)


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
    """The columns that cover a span of longitude, and rising longitudes for them. `lon` must have no jump."""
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
