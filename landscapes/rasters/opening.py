"""NetCDF, GeoTIFF and xarray rasters, opened lazily and cut to the place and time that a study needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from haulout.errors import HauloutError, reading
from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.axes import as_time_y_x, x_axis, y_axis
from haulout.landscapes.rasters.calendar import find_calendar
from haulout.landscapes.rasters.projection import axis_values, find_projection
from haulout.landscapes.rasters.raster import Raster
from haulout.landscapes.rasters.variables import open_variable, source_label, valid_range
from haulout.landscapes.rasters.window import Window, find_window

if TYPE_CHECKING:
    import xarray


def open_raster(
    sources: Sequence[object],
    variable: str | None,
    stated_crs: str | None,
    time: str,
    grid: Grid,
    days: tuple[float, float] | None,
) -> Raster:
    """Open one raster, or a series of them, keeping what covers the grid and the span of days."""
    label = source_label(sources[0])
    opened = [open_variable(source, variable) for source in sources]
    arrays = [as_time_y_x(array, label) for array, _ in opened]
    _, file_attributes = opened[0]
    if not all(_same_grid(array, arrays[0]) for array in arrays):
        raise HauloutError(f"{label}: the files of one series must share one grid.")

    crs = find_projection(arrays[0], file_attributes, stated_crs, label)
    x, y = axis_values(arrays[0], crs)
    window = find_window(x, y, crs, grid)
    if len(window.columns) < 2 or len(window.rows) < 2:  # Interpolation needs two of each.
        raise HauloutError(f"{label}: the layer does not reach the study area.")

    calendar = find_calendar(arrays, file_attributes, time, days, label)
    slices = [(array, step) for array in arrays for step in range(len(array))]
    reader = _SliceReader([slices[number] for number in calendar.order], window, label)
    return Raster(x=window.x, y=window.y, read=reader.read, edges=calendar.edges, repeats=calendar.repeats, crs=crs)


def _same_grid(one: xarray.DataArray, other: xarray.DataArray) -> bool:
    return np.array_equal(y_axis(one), y_axis(other)) and np.array_equal(x_axis(one), x_axis(other))


@dataclass(frozen=True)
class _SliceReader:
    """Reads a window of a series. Each slice is an array and a step along that array's time axis."""

    slices: list[tuple[xarray.DataArray, int]]
    window: Window
    label: str

    def read(self, index: int) -> np.ndarray:
        """One slice, with NaN for values outside the valid range."""
        array, step = self.slices[index]
        rows = self.window.rows
        columns = self.window.columns
        # The file gives one plain block, which is then put in order in memory.
        with reading(self.label, "a raster"):
            block = array[step, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].to_numpy()
        values = block[rows - rows.min()][:, columns - columns.min()].astype(np.float32)
        low, high = valid_range(array)
        return np.where((values >= low) & (values <= high), values, np.float32("nan"))
