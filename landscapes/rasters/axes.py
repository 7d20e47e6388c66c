"""Which of a variable's axes are time, y and x."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from haulout.errors import HauloutError

if TYPE_CHECKING:
    import xarray

# An axis is known by one of these words in its name or its CF attributes.
X_WORDS = {"x", "lon", "long", "longitude", "degrees_east", "degree_east", "degrees_e", "projection_x_coordinate"}
Y_WORDS = {"y", "lat", "latitude", "degrees_north", "degree_north", "degrees_n", "projection_y_coordinate"}
TIME_WORDS = {"t", "time", "valid_time", "date", "month", "dayofyear"}
DEPTH_WORDS = {"depth", "deptht", "depthu", "depthv", "zlev", "lev", "z", "st_ocean", "down"}
PRESSURE_UNITS = {"pa", "hpa", "mb", "mbar", "millibar", "millibars"}  # The least of these is the top of the sky.


def as_time_y_x(array: xarray.DataArray, label: str, depth: float | None = None) -> xarray.DataArray:
    """The array with exactly those three axes, in that order. Of several depths it takes the nearest, or the top."""
    array = _with_axes_as_dimensions(array)
    if levels := _find_depth_axis(array):
        array = array.isel({levels: _nearest_level(array[levels], depth)}, drop=True)
    elif depth:
        raise HauloutError(f"{label}: it has only one level, so it cannot give depth={depth:g}. Set depth=0 to use it.")
    x = _find_space_axis(array, X_WORDS)
    y = _find_space_axis(array, Y_WORDS)
    time = _find_time_axis(array)
    if x is None or y is None:
        raise HauloutError(f"{label}: no x and y axes among {array.dims}. A curvilinear grid must be regridded first.")
    others = [dim for dim in array.dims if dim not in (time, y, x)]
    for dim in others:
        if array.sizes[dim] > 1:
            raise HauloutError(f"{label}: the axis '{dim}' has {array.sizes[dim]} levels. Select one first.")
        array = array.isel({dim: 0}, drop=True)
    if time is None:
        time = "time"
    if time not in array.dims:
        array = array.expand_dims([time])
    return array.transpose(time, y, x)


def depth_used(array: xarray.DataArray, depth: float | None) -> float | None:
    """The level that `as_time_y_x` takes, if there are several."""
    array = _with_axes_as_dimensions(array)
    levels = _find_depth_axis(array)
    return None if levels is None else float(np.abs(array[levels][_nearest_level(array[levels], depth)]))


def time_axis(array: xarray.DataArray) -> xarray.DataArray:
    """The times of a (time, y, x) array."""
    return array[array.dims[0]]


def y_axis(array: xarray.DataArray) -> xarray.DataArray:
    """The rows of a (time, y, x) array."""
    return array[array.dims[1]]


def x_axis(array: xarray.DataArray) -> xarray.DataArray:
    """The columns of a (time, y, x) array."""
    return array[array.dims[2]]


def _with_axes_as_dimensions(array: xarray.DataArray) -> xarray.DataArray:
    """A dimension that has no telling coordinate of its own takes any that runs along it."""
    for name, coordinate in array.coords.items():
        if coordinate.ndim == 1 and name not in array.dims and _is_axis(coordinate):
            (dim,) = coordinate.dims
            if dim in array.dims and not (dim in array.coords and _is_axis(array[dim])):
                array = array.swap_dims({dim: name})
    return array


def _is_axis(coordinate: xarray.DataArray) -> bool:
    return bool(_words(coordinate) & (X_WORDS | Y_WORDS | DEPTH_WORDS)) or _is_time(coordinate)


def _find_depth_axis(array: xarray.DataArray) -> Hashable | None:
    name = _find_space_axis(array, DEPTH_WORDS)
    if (
        name is None
        or array.sizes[name] == 1
        or array[name].dtype.kind not in "fiu"
        or _words(array[name]) & PRESSURE_UNITS
    ):
        return None
    return name


def _nearest_level(levels: xarray.DataArray, depth: float | None) -> int:
    """Depths may be given as heights below zero."""
    return int(np.abs(np.abs(levels.to_numpy()) - abs(depth or 0)).argmin())


def _find_space_axis(array: xarray.DataArray, known_words: set[str]) -> Hashable | None:
    for name, coordinate in array.coords.items():
        if name in array.dims and _words(coordinate) & known_words:
            return name
    return None


def _find_time_axis(array: xarray.DataArray) -> Hashable | None:
    """Time may also be a single value, as in a series that has a file for each date."""
    single_values = [name for name, coordinate in array.coords.items() if coordinate.ndim == 0]
    for name in [*array.dims, *single_values]:
        if name in array.coords and _is_time(array[name]):
            return name
    return None


def _is_time(coordinate: xarray.DataArray) -> bool:
    words = _words(coordinate)
    return coordinate.dtype.kind == "M" or any(" since " in word for word in words) or bool(words & TIME_WORDS)


def _words(coordinate: xarray.DataArray) -> set[str]:
    """What a coordinate says about itself, in lower case."""
    attributes = [coordinate.attrs.get(key, "") for key in ("axis", "units", "standard_name", "positive")]
    return {str(word).lower() for word in (coordinate.name, *attributes)}
