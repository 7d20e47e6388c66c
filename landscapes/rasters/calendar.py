"""Which days each slice of a raster covers. Days are counted from 1970."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from haulout.errors import HauloutError, reading
from haulout.landscapes.rasters.axes import time_axis
from haulout.landscapes.rasters.raster import ALL_TIME, TimeEdges
from haulout.landscapes.rasters.variables import Attributes
from haulout.support.times import MONTHS, YEAR_DAYS

if TYPE_CHECKING:
    import cftime
    import xarray

Stamp: TypeAlias = "datetime.datetime | cftime.datetime"

CLIMATOLOGY_YEAR = 2001  # A climatology is laid on this year, which has no leap day.
LONG_MONTH_CALENDARS = ("360_day", "all_leap")  # They have dates that real years lack, so months are stretched to fit.
# The spacings of slices, in days, that count as monthly and as daily, with room for uneven stamps.
MONTHLY_SPACING = (27, 32)
DAILY_SPACING = (0.9, 1.1)
YEAR_TOLERANCE_DAYS = 2  # A climatology may miss a year's length by this, or by half a slice if that is more.
# A slice that is longer than both of these is standing in for missing files.
GAP_IN_SLICES = 1.5  # times the usual length
GAP_DAYS = 3.5  # so that a daily series may miss a day or two

_DATE_IN_NAME = re.compile(
    r"""(?<!\d) ((?:19|20)\d\d) [-_.]? (0[1-9]|1[0-2])
    (?: [-_.]? (0[1-9]|[12]\d|3[01]) (?:\d\d){0,3} (?!\d)  # a day, and perhaps its time
      | (?![0-9A-Za-z]) )                                   # or just the month""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Calendar:
    """The slices' numbers in order of time, the days that bound them, and whether they repeat every year."""

    order: np.ndarray
    edges: TimeEdges
    repeats: bool


def find_calendar(
    arrays: list[xarray.DataArray], file_attributes: Attributes, time: str, days: tuple[float, float] | None, label: str
) -> Calendar:
    """The calendar of a series of (time, y, x) arrays, under a layer's `time`. A dated one is cut to `days`."""
    slices = sum(len(array) for array in arrays)
    if slices == 1 and time == "dated":
        raise HauloutError(f"{label}: one slice cannot make a dated layer. Add the other dates, or set time=static.")
    if slices <= 1:
        return Calendar(order=np.zeros(1, int), edges=ALL_TIME, repeats=False)
    if time == "static":
        raise HauloutError(f"{label}: a static layer has one time, but this has {slices}.")

    order, stamps = _sorted_stamps(arrays, label)
    if time == "auto":
        repeats = _looks_like_climatology(time_axis(arrays[0]), stamps[0], file_attributes, label)
    else:
        repeats = time == "climatology"
    calendar = Calendar(order=order, edges=_edges(stamps, repeats, label), repeats=repeats)
    if repeats or days is None:
        return calendar
    return _cut_to(calendar, days, label)


def _sorted_stamps(arrays: list[xarray.DataArray], label: str) -> tuple[np.ndarray, list[Stamp]]:
    """The slices' numbers in order of time, and their stamps in that order."""
    with reading(label, "a series with dates"):
        stamps = [stamp for array in arrays for stamp in _stamps(time_axis(array))]
    order = sorted(range(len(stamps)), key=lambda number: stamps[number])
    return np.array(order), [stamps[number] for number in order]


def _stamps(axis: xarray.DataArray) -> list[Stamp]:
    """The dates on a time axis, however it holds them."""
    values = axis.to_numpy()
    if values.dtype.kind == "M":
        return values.astype("M8[s]").tolist()
    if values.dtype.kind in "US" or isinstance(values[0], str) or _are_compact_dates(values, axis):
        return [datetime.datetime.fromisoformat(text) for text in values.astype(str)]
    if values.dtype.kind == "O":
        return list(values)
    if " since " in axis.attrs.get("units", ""):
        return _decode_cf_times(values, axis.attrs["units"], axis.attrs.get("calendar", "standard"))
    if axis.name == "month":
        return [datetime.datetime(CLIMATOLOGY_YEAR, int(month), 1) for month in values]
    if axis.name == "dayofyear":
        new_year = datetime.datetime(CLIMATOLOGY_YEAR, 1, 1)
        return [new_year + datetime.timedelta(days=int(day) - 1) for day in values]
    raise ValueError("it has no time axis with units, and no date such as 2015-02-20 in its name")


def _are_compact_dates(values: np.ndarray, axis: xarray.DataArray) -> bool:
    """ERA5's monthly means have dates like 20150201."""
    return values.dtype.kind in "iu" and " since " not in axis.attrs.get("units", "") and len(str(values[0])) == 8


def dated_by_name(array: xarray.DataArray, source: object) -> xarray.DataArray:
    """A (time, y, x) array with the date in its file's name, if it has one there and none of its own."""
    axis = array.dims[0]
    dates = _DATE_IN_NAME.findall(Path(source).name) if isinstance(source, str | Path) else []
    if axis in array.coords or not dates:
        return array
    year, month, day = dates[0]  # A name with two gives the start and the end of its period.
    with reading(source, "a raster with a date in its name"):
        return array.assign_coords({axis: [np.datetime64(f"{year}-{month}-{day or '01'}", "ns")]})


def _decode_cf_times(values: np.ndarray, units: str, calendar: str) -> list[Stamp]:
    import cftime

    if units.startswith("month"):
        calendar = "360_day"  # Only there are months all one length, as a unit must be.
    has_year_zero = True if " 0000" in units else None  # None leaves it to the calendar.
    return list(cftime.num2date(values, units, calendar, has_year_zero=has_year_zero))


def _looks_like_climatology(axis: xarray.DataArray, first: Stamp, file_attributes: Attributes, label: str) -> bool:
    """Whether a series has no real year, or says what it is in its name, its title or CF's `climatology` key."""
    if axis.name in ("month", "dayofyear") or first.year <= 1:
        return True
    clues = [Path(label).name, str(file_attributes.get("title", "")), *axis.attrs, *axis.encoding]
    return any("climatolog" in clue.lower() for clue in clues)


def _edges(stamps: list[Stamp], repeats: bool, label: str) -> np.ndarray:
    """A monthly slice covers its calendar month and a daily one its day; others meet halfway."""
    years_on = CLIMATOLOGY_YEAR - stamps[0].year if repeats else 0
    days = np.array([_day(stamp, years_on) for stamp in stamps])
    intervals = np.diff(days)
    if intervals.min() <= 0:
        raise HauloutError(f"{label}: two slices have the same date, {stamps[intervals.argmin()]}.")

    spacing = np.median(intervals)
    if MONTHLY_SPACING[0] <= spacing <= MONTHLY_SPACING[1]:
        starts, ends = np.transpose([_month_bounds(stamp, years_on) for stamp in stamps])
        edges = np.append(starts, ends[-1])
    elif DAILY_SPACING[0] <= spacing <= DAILY_SPACING[1]:
        time_of_day = days[0] % 1
        edges = np.append(days, days[-1] + 1) - time_of_day
    else:
        halfway = (days[1:] + days[:-1]) / 2
        edges = np.concatenate([[days[0] - spacing / 2], halfway, [days[-1] + spacing / 2]])

    covered = edges[-1] - edges[0]
    if repeats and abs(covered - YEAR_DAYS) > max(spacing / 2, YEAR_TOLERANCE_DAYS):
        raise HauloutError(f"{label}: a climatology covers one year, but this covers {covered:.0f} days.")
    return edges


def _day(stamp: Stamp, years_on: int) -> float:
    """The real day that a stamp in any calendar stands for, some years later."""
    import cftime

    start, end = _month_bounds(stamp, years_on)
    into_month = stamp.day - 1 + stamp.hour / 24 + stamp.minute / (24 * 60)
    if isinstance(stamp, cftime.datetime) and stamp.calendar in LONG_MONTH_CALENDARS:
        into_month *= (end - start) / stamp.daysinmonth
    return start + into_month


def _month_bounds(stamp: Stamp, years_on: int) -> np.ndarray:
    """The first day of a stamp's month and of the next, some years later."""
    month = MONTHS * (stamp.year + years_on - 1970) + stamp.month - 1
    return np.array([month, month + 1], "M8[M]").astype("M8[D]").astype(float)


def _cut_to(calendar: Calendar, days: tuple[float, float], label: str) -> Calendar:
    """The slices that cover a span of days, or else the nearest. They must have no long gap."""
    first, last = np.clip(np.searchsorted(calendar.edges, days, "right") - 1, 0, len(calendar.order) - 1)
    edges = np.asarray(calendar.edges)[first : last + 2]
    lengths = np.diff(edges)
    usual_length = np.median(np.diff(calendar.edges))
    if lengths.max() > max(GAP_IN_SLICES * usual_length, GAP_DAYS):
        gap = np.datetime64(int(edges[lengths.argmax()]), "D")
        raise HauloutError(f"{label}: the series has a long gap after {gap}. Add the missing files.")
    return Calendar(order=calendar.order[first : last + 1], edges=edges, repeats=False)
