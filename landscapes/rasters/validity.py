"""Which of a raster's values are measurements, rather than fill or flags."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from haulout.errors import HauloutError

if TYPE_CHECKING:
    import xarray

LARGEST_VALUE = 1e19  # Anything larger is fill: NetCDF leaves 9.97e36 in unwritten floats, and many models write 1e20.
TOLERANCE = 1e-6  # relative: a value at a limit, or a flag, must stay one when rounded to single precision
MOST_FLAGS = 16  # More distinct values than this outside a valid range are measurements, not flags.
MOST_INVALID_SHARE = 0.05  # A product marks few of its own measurements as invalid.
CLASSES = range(100)  # Flags among these are the classes of a map, such as land and sea, and not marks of no data.
USUAL_SCALES = (1, 0.01, 0.004)  # Floats that were unpacked may keep their packed flags: 251 for 2.51, or for 1.004.


def valid_values(values: np.ndarray, array: xarray.DataArray, label: str) -> np.ndarray:
    """Some of an array's unpacked values, with NaN for those that its attributes or its format rule out."""
    written = np.abs(values) < LARGEST_VALUE
    for code in [*_default_fill(array), *_flags(array)]:
        written &= ~np.isclose(values, code, rtol=TOLERANCE, atol=0)

    limits = array.attrs.get("valid_range", [array.attrs.get("valid_min"), array.attrs.get("valid_max")])
    low = -np.inf if limits[0] is None else _unpacked(limits[0], array)
    high = np.inf if limits[1] is None else _unpacked(limits[1], array)
    in_range = (values >= low - TOLERANCE * abs(low)) & (values <= high + TOLERANCE * abs(high))
    if _range_is_stale(values[written & ~in_range], int(np.count_nonzero(written)), limits, array):
        raise HauloutError(
            f"{label}: many values lie outside its valid range, {low:g} to {high:g}, which seems to be left over from "
            "a packed file. Correct or remove valid_range, valid_min and valid_max."
        )
    return np.where(written & in_range, values, np.float32("nan"))


def _range_is_stale(outside: np.ndarray, written: int, limits: list[float], array: xarray.DataArray) -> bool:
    """Whether floats, which are not packed, have whole-number limits that leave many of the values written outside."""
    stated = [limit for limit in limits if limit is not None]
    if _stored_type(array).kind != "f" or not len(outside) or any(limit % 1 for limit in stated):
        return False
    is_packed_pair = len(stated) == 2 and all(map(_is_integer, stated))
    suspect = is_packed_pair or len(outside) / written > MOST_INVALID_SHARE
    return suspect and len(np.unique(outside)) > MOST_FLAGS


def _default_fill(array: xarray.DataArray) -> list[float]:
    """What NetCDF leaves in the unwritten cells of integers that declare no fill. Single bytes have no default."""
    import netCDF4

    stored = _stored_type(array)
    if stored.kind not in "iu" or stored.itemsize == 1 or "_FillValue" in array.encoding:
        return []
    return [_unpacked(int(netCDF4.default_fillvals[f"{stored.kind}{stored.itemsize}"]), array)]


def _flags(array: xarray.DataArray) -> list[float]:
    """The unpacked values that mark land, coast, missing days and the like."""
    stated = array.attrs.get("flag_values", [])
    codes = np.array(re.findall(r"-?[\d.]+", stated) if isinstance(stated, str) else stated, float, ndmin=1)
    stored = _stored_type(array)
    if str(array.encoding.get("_Unsigned")).lower() == "true":
        codes %= 256**stored.itemsize
    codes = codes[~np.isin(codes, CLASSES)]
    if stored.kind == "f" and "scale_factor" not in array.encoding:
        return [code * scale for code in codes for scale in (USUAL_SCALES if code in range(256) else [1])]
    return [code if code % 1 else _unpacked(int(code), array) for code in codes]


def _unpacked(number: float, array: xarray.DataArray) -> float:
    """An integer attribute describes the packed values; any other is unpacked already."""
    if not _is_integer(number):
        return number
    return number * float(array.encoding.get("scale_factor", 1)) + float(array.encoding.get("add_offset", 0))


def _is_integer(number: float) -> bool:
    return np.asarray(number).dtype.kind in "iu"


def _stored_type(array: xarray.DataArray) -> np.dtype:
    return np.dtype(array.encoding.get("dtype", array.dtype))
