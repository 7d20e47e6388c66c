"""Rasters packed for compiled sampling. Real fixes and simulated seals both read them through `value_at`."""

import math
from typing import Any, NamedTuple

import numpy as np

from haulout.support.compiling import compiled, inlined, outlined
from haulout.support.times import YEAR_DAYS

AXIS = np.dtype([("at", "i8"), ("size", "i8"), ("low", "f8"), ("high", "f8"), ("per_unit", "f8")])
FIELD = np.dtype(
    [
        ("at", "i8"),  # where its values begin
        ("x", AXIS),
        ("y", AXIS),
        ("time", AXIS),  # the day, counted from 1970, on which each slice starts
        ("repeats", "i8"),
        ("smooth", "i8"),
        ("warp", "i8"),  # on a projection: the fields that hold x and y by longitude and latitude; otherwise -1
        ("shift_lat", "f8"),
        ("shift_days", "f8"),
        ("fill", "f8"),  # the value where the raster has none; NaN unless the user states one
        ("spacing", "f8"),  # the size of a cell in degrees of latitude
    ]
)


class Fields(NamedTuple):
    """Any number of rasters, each on its own grid, in three flat arrays."""

    table: np.ndarray
    axes: np.ndarray
    values: np.ndarray

    def sample(self, field: int, lon: Any, lat: Any, day: Any = 0.0) -> np.ndarray:
        """A field's values at positions in degrees, on days counted from 1970. NaN where it has none."""
        lon, lat, day = np.broadcast_arrays(lon, lat, day)
        out = np.empty(lon.size)
        x, y, t = (np.array(values, float).ravel() for values in (lon, lat, day))
        _sample(self, field, x, y, t, out)
        return out.reshape(lon.shape)


@compiled
def _sample(fields: Fields, field: int, lon: np.ndarray, lat: np.ndarray, day: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = value_at(fields, field, lon[i], lat[i], day[i])


@outlined
def value_at(fields: Fields, index: int, lon: float, lat: float, day: float) -> float:
    """Bilinear in space, from the slice that covers the day. NaN outside the raster."""
    field = fields.table[index]
    day -= field["shift_days"]
    if field["repeats"]:
        day -= YEAR_DAYS * np.floor((day - field["time"]["low"]) / YEAR_DAYS)
    elif not field["time"]["low"] <= day <= field["time"]["high"]:
        return np.nan
    layer = _locate(fields.axes, field["time"], day)
    frame = fields.table[field["warp"]] if field["warp"] >= 0 else field
    x = lon - 360 * np.floor((lon - frame["x"]["low"]) / 360)
    y = min(max(lat - field["shift_lat"], -90.0), 90.0)
    if field["warp"] >= 0:
        x, y = _bilinear(fields, frame, 0, x, y), _bilinear(fields, frame, 1, x, y)
    value = _bilinear(fields, field, layer, x, y)
    return value if value == value else field["fill"]


@outlined
def uphill(fields: Fields, index: int, lon: float, lat: float, day: float) -> tuple[float, float]:
    """A field's gradient (east, north) per degree of latitude, by central differences over one cell."""
    step = fields.table[index]["spacing"] / 2
    sideways = min(step / math.cos(math.radians(lat)), 90.0)
    east = value_at(fields, index, lon + sideways, lat, day) - value_at(fields, index, lon - sideways, lat, day)
    north = value_at(fields, index, lon, lat + step, day) - value_at(fields, index, lon, lat - step, day)
    return east / (2 * step), north / (2 * step)


@inlined
def _locate(axes: np.ndarray, axis: Any, value: float) -> int:
    """The last node at or below a value. The first guess is right on an even axis."""
    at, last = axis["at"], axis["size"] - 1
    i = min(max(int((value - axes[at]) * axis["per_unit"]), 0), last)
    while i > 0 and axes[at + i] > value:
        i -= 1
    while i < last and axes[at + i + 1] <= value:
        i += 1
    return i


@inlined
def _between(axes: np.ndarray, axis: Any, value: float) -> tuple[int, float]:
    i = min(_locate(axes, axis, value), axis["size"] - 2)
    below, above = axes[axis["at"] + i], axes[axis["at"] + i + 1]
    return i, min(max((value - below) / (above - below), 0.0), 1.0)


@outlined
def _bilinear(fields: Fields, field: Any, layer: int, x: float, y: float) -> float:
    """Interpolate between those of the four surrounding cells that have values."""
    if not (field["x"]["low"] <= x <= field["x"]["high"] and field["y"]["low"] <= y <= field["y"]["high"]):
        return np.nan
    column, right = _between(fields.axes, field["x"], x)
    row, up = _between(fields.axes, field["y"], y)
    if not field["smooth"]:
        right, up = np.floor(right + 0.5), np.floor(up + 0.5)
    nx = field["x"]["size"]
    corner = field["at"] + (layer * field["y"]["size"] + row) * nx + column
    total = weights = 0.0
    for i in range(4):
        value = fields.values[corner + (i & 1) + (i >> 1) * nx]
        weight = (right if i & 1 else 1 - right) * (up if i >> 1 else 1 - up)
        if value == value:
            total, weights = total + weight * value, weights + weight
    return total / weights if weights > 1e-6 else np.nan
