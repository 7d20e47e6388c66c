"""Rasters packed for compiled sampling. Real fixes and simulated seals both read them through `value_at`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from haulout.landscapes.grid import Grid
from haulout.support.compiling import compiled, inlined, outlined
from haulout.support.times import YEAR_DAYS

AXIS = np.dtype(
    [
        ("at", "i8"),  # where its nodes begin in `Fields.axes`
        ("size", "i8"),  # the number of nodes
        ("low", "f8"),  # the limits of what it covers, which may lie beyond the outer nodes
        ("high", "f8"),
        ("per_unit", "f8"),  # the mean number of nodes in one unit, for guessing where a value lies
    ]
)
FIELD = np.dtype(
    [
        ("at", "i8"),  # where its values begin in `Fields.values`, which holds them by (slice, row, column)
        ("x", AXIS),
        ("y", AXIS),
        ("time", AXIS),  # the day, counted from 1970, on which each slice starts
        ("repeats", "i8"),  # whether the slices repeat every year
        ("smooth", "i8"),  # whether to interpolate between cells
        ("warp", "i8"),  # on a projection: the field that holds x and y by longitude and latitude; otherwise NO_WARP
        ("shift_lat", "f8"),
        ("shift_days", "f8"),
        ("fill", "f8"),  # the value where the raster has none; NaN unless the user states one
        ("spacing", "f8"),  # the size of a cell in degrees of latitude
    ]
)
NO_WARP = -1
NOWHERE = -1  # in place of a slice or a cell
WARP_X = 0  # the slices of a warp
WARP_Y = 1
LEAST_WEIGHT = 1e-6  # A point on an empty cell's centre has no value, though rounding gives its neighbours some weight.
WIDEST_HALF_STEP = 90.0  # in degrees of longitude: near a pole, a wider difference would wrap round the globe


class Fields(NamedTuple):
    """Any number of rasters, each on its own grid, in three flat arrays. `table` has a FIELD record for each."""

    table: np.ndarray
    axes: np.ndarray
    values: np.ndarray

    def sample(self, field: int, lon: ArrayLike, lat: ArrayLike, day: ArrayLike = 0.0) -> np.ndarray:
        """A field's values at positions in degrees, on days counted from 1970. NaN where it has none."""
        lon, lat, day = np.broadcast_arrays(lon, lat, day)
        out = np.empty(lon.size)
        _sample(self, field, _flat_copy(lon), _flat_copy(lat), _flat_copy(day), out)
        return out.reshape(lon.shape)

    def sample_grid(self, field: int, grid: Grid) -> np.ndarray:
        """A static field's values at the centres of a grid's cells."""
        return self.sample(field, grid.lon[None, :], grid.lat[:, None])

    def values_of(self, field: int) -> np.ndarray:
        """All the values that one field holds."""
        record = self.table[field]
        size = record["time"]["size"] * record["y"]["size"] * record["x"]["size"]
        return self.values[record["at"] : record["at"] + size]

    def slice_on(self, field: int, day: float) -> np.ndarray | None:
        """A view of the values that hold on a day, by (row, column), if any do."""
        record = self.table[field]
        number = _slice_on(self, record, day)
        slices = self.values_of(field).reshape(-1, record["y"]["size"], record["x"]["size"])
        return None if number == NOWHERE else slices[number]

    def nodes(self, field: int, axis: str) -> np.ndarray:
        """The centres of a field's cells along "x" or "y"."""
        record = self.table[field][axis]
        return self.axes[record["at"] : record["at"] + record["size"]]

    def cells(self, field: int, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """For each of some positions, the flat index of its cell within a slice, or NOWHERE."""
        out = np.empty(np.size(lon), np.int64)
        _find_cells(self, field, _flat_copy(lon), _flat_copy(lat), out)
        return out


def _flat_copy(values: ArrayLike) -> np.ndarray:
    """Always the same type of array, so that `_sample` is compiled only once."""
    return np.array(values, float).ravel()


@compiled
def _sample(fields: Fields, field: int, lon: np.ndarray, lat: np.ndarray, day: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = value_at(fields, field, lon[i], lat[i], day[i])


@compiled
def _find_cells(fields: Fields, index: int, lon: np.ndarray, lat: np.ndarray, out: np.ndarray) -> None:
    field = fields.table[index]
    for i in range(len(out)):
        x, y = _on_axes(fields, field, lon[i], lat[i])
        out[i] = NOWHERE
        if _covers(field, x, y):
            column, right = _between(fields.axes, field["x"], x)
            row, up = _between(fields.axes, field["y"], y)
            out[i] = (row + (up >= 0.5)) * field["x"]["size"] + column + (right >= 0.5)


@outlined
def value_at(fields: Fields, index: int, lon: float, lat: float, day: float) -> float:
    """Bilinear in space, from the slice that covers the day. NaN outside the raster."""
    field = fields.table[index]
    slice_number = _slice_on(fields, field, day)
    if slice_number == NOWHERE:
        return np.nan
    x, y = _on_axes(fields, field, lon, lat)
    value = _bilinear(fields, field, slice_number, x, y)
    return field["fill"] if math.isnan(value) else value


@inlined
def _slice_on(fields: Fields, field: np.void, day: float) -> int:
    time = field["time"]
    day -= field["shift_days"]
    if field["repeats"]:
        day -= YEAR_DAYS * np.floor((day - time["low"]) / YEAR_DAYS)
    elif not time["low"] <= day <= time["high"]:
        return NOWHERE
    return _locate(fields.axes, time, day)


@inlined
def _on_axes(fields: Fields, field: np.void, lon: float, lat: float) -> tuple[float, float]:
    """Longitude and latitude are the axes of the field itself or, on a projection, of its warp."""
    projected = field["warp"] >= 0
    in_degrees = fields.table[field["warp"]] if projected else field
    lon = lon - 360 * np.floor((lon - in_degrees["x"]["low"]) / 360)
    lat = min(max(lat - field["shift_lat"], -90.0), 90.0)
    if projected:
        return _bilinear(fields, in_degrees, WARP_X, lon, lat), _bilinear(fields, in_degrees, WARP_Y, lon, lat)
    return lon, lat


@inlined
def _covers(field: np.void, x: float, y: float) -> bool:
    return field["x"]["low"] <= x <= field["x"]["high"] and field["y"]["low"] <= y <= field["y"]["high"]


@outlined
def uphill(fields: Fields, index: int, lon: float, lat: float, day: float) -> tuple[float, float]:
    """A field's gradient (east, north) per degree of latitude, by central differences over one cell."""
    half_lat = fields.table[index]["spacing"] / 2
    half_lon = min(half_lat / math.cos(math.radians(lat)), WIDEST_HALF_STEP)
    east = value_at(fields, index, lon + half_lon, lat, day) - value_at(fields, index, lon - half_lon, lat, day)
    north = value_at(fields, index, lon, lat + half_lat, day) - value_at(fields, index, lon, lat - half_lat, day)
    return east / (2 * half_lat), north / (2 * half_lat)


@inlined
def _locate(axes: np.ndarray, axis: np.void, value: float) -> int:
    """The last node at or below a value. The first guess is right on an even axis."""
    at = axis["at"]
    last = axis["size"] - 1
    guess = int((value - axes[at]) * axis["per_unit"])
    node = min(max(guess, 0), last)
    while node > 0 and axes[at + node] > value:
        node -= 1
    while node < last and axes[at + node + 1] <= value:
        node += 1
    return node


@inlined
def _between(axes: np.ndarray, axis: np.void, value: float) -> tuple[int, float]:
    """The first of the two nodes round a value, and the share of the way from it to the second."""
    node = min(_locate(axes, axis, value), axis["size"] - 2)
    below = axes[axis["at"] + node]
    above = axes[axis["at"] + node + 1]
    share = (value - below) / (above - below)
    return node, min(max(share, 0.0), 1.0)


@outlined
def _bilinear(fields: Fields, field: np.void, slice_number: int, x: float, y: float) -> float:
    """Interpolate between those of the four surrounding cells that have values, or take the nearest."""
    if not _covers(field, x, y):
        return np.nan
    column, right = _between(fields.axes, field["x"], x)
    row, up = _between(fields.axes, field["y"], y)
    nx = field["x"]["size"]
    lower_left = field["at"] + (slice_number * field["y"]["size"] + row) * nx + column
    if not field["smooth"]:
        return np.float64(fields.values[lower_left + (right >= 0.5) + (up >= 0.5) * nx])
    total = 0.0
    total_weight = 0.0
    for corner in range(4):
        is_right = corner % 2
        is_upper = corner // 2
        value = fields.values[lower_left + is_right + is_upper * nx]
        weight_x = right if is_right else 1 - right
        weight_y = up if is_upper else 1 - up
        weight = weight_x * weight_y
        if not math.isnan(value):
            total += weight * value
            total_weight += weight
    return total / total_weight if total_weight > LEAST_WEIGHT else np.nan
