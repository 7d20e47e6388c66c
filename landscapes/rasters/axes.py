"""Which of a variable's axes are time, y and x."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from haulout.errors import HauloutError

if TYPE_CHECKING:
    import xarray

# An axis is known by one of these words in its name or its CF attributes.
X_WORDS = {"x", "lon", "long", "longitude", "degrees_east", "degree_east", "degrees_e", "projection_x_coordinate"}
Y_WORDS = {"y", "lat", "latitude", "degrees_north", "degree_north", "degrees_n", "projection_y_coordinate"}
TIME_WORDS = {"t", "time", "month", "dayofyear"}


def as_time_y_x(array: xarray.DataArray, label: str) -> xarray.DataArray:
    """The array with exactly those three axes, in that order."""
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


def time_axis(array: xarray.DataArray) -> xarray.DataArray:
    """The times of a (time, y, x) array."""
    return array[array.dims[0]]


def y_axis(array: xarray.DataArray) -> xarray.DataArray:
    """The rows of a (time, y, x) array."""
    return array[array.dims[1]]


def x_axis(array: xarray.DataArray) -> xarray.DataArray:
    """The columns of a (time, y, x) array."""
    return array[array.dims[2]]


def _find_space_axis(array: xarray.DataArray, known_words: set[str]) -> Hashable | None:
    for name, coordinate in array.coords.items():
        if name in array.dims and _words(coordinate) & known_words:
            return name
    return None


def _find_time_axis(array: xarray.DataArray) -> Hashable | None:
    """Time may also be a single value, as in a series that has a file for each date."""
    for name, coordinate in array.coords.items():
        if name in array.dims or coordinate.ndim == 0:
            words = _words(coordinate)
            holds_dates = coordinate.dtype.kind == "M" or any(" since " in word for word in words)
            if holds_dates or words & TIME_WORDS:
                return name
    return None


def _words(coordinate: xarray.DataArray) -> set[str]:
    """What a coordinate says about itself, in lower case."""
    attributes = [coordinate.attrs.get(key, "") for key in ("axis", "units", "standard_name")]
    return {str(word).lower() for word in (coordinate.name, *attributes)}
