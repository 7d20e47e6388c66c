"""Dates and times of day, as people and tags spell them.

Each value is split into its clock and the rest, which is its date. A file has few distinct dates, hours or offsets, so
each spelling is converted only once, however many rows there are.
"""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from haulout.errors import HauloutError
from haulout.options.groups import FIRST_YEAR, LAST_YEAR, DateOrder
from haulout.support.times import DAY_SECONDS

LAST_HOUR = 24  # Midnight is sometimes written 24:00.
LAST_MINUTE = 59
LONGEST_MINUTE_SECONDS = 61  # with a leap second
CENTURY_PIVOT = 69  # Two-digit years run from 1969 to 2068, as in POSIX.

# A bare number is a date only in one of two ranges, which do not overlap.
SPREADSHEET_DAYS = (2e4, 8e4)  # 1954 to 2119
UNIX_SECONDS = (1e8, 4e9)  # 1973 to 2096
SPREADSHEET_1970 = 25569  # a spreadsheet's day number for 1 January 1970

# Read with the year last, 15/03/01 and 15/03/28 are 27 years apart. Dates seem to have the year first if they would
# otherwise span this many times as long, plus a year, so that a short record cannot raise the alarm by chance.
SPAN_FACTOR = 3
SPAN_MARGIN_DAYS = 366

_CLOCK = (
    r"(?i)^(?P<before>.*?)T?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*"
    r"(?P<half>[ap]\.?m\.?)?\s*(?P<utc>Z|UTC|GMT)?\s*(?P<offset>[+-]\d\d(?::?\d\d)?)?(?P<after>(?:[\s,].*)?)$"
)
_NO_BREAK_SPACES = "[\u00a0\u202f]"
_SEPARATED_DATE = re.compile(r"(\d{1,4})[-/. ]+(\d{1,2})[-/. ]+(\d{1,4})\.?")
_COMPACT_DATE = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_BARE_NUMBER = re.compile(r"\d+([.,]\d+)?")
_MONTH_NAME = re.compile("[a-zA-Z]{3}")
_ZONE_NAME = re.compile(r"\b[A-Z]{1,3}T\b(?<!OCT)(?<!SAT)(?<!SEPT)")  # such as AEST, which would be silently ignored
_UNLIKE_DEFAULTS = (datetime.datetime(1904, 1, 1), datetime.datetime(1908, 3, 3))


def parse_timestamps(written: pd.Series, date_order: DateOrder | None, source: str) -> tuple[pd.Series, pd.Series]:
    """Local times, NaT where unreadable, and their offsets from UTC in hours, NaN where they state none."""
    with suppress(pa.ArrowInvalid):  # Most files have plain ISO times, which Arrow reads far faster.
        times = pa.array(written.astype("string"), pa.large_string()).cast(pa.timestamp("ms"))
        local = pd.Series(times.to_numpy(zero_copy_only=False), written.index)
        return local.where(local.dt.year.between(FIRST_YEAR + 1, LAST_YEAR - 1)), pd.Series(np.nan, written.index)
    text = pa.array(
        written.astype("string").str.replace(_NO_BREAK_SPACES, " ", regex=True).str.strip(), pa.large_string()
    )
    clocks = pc.extract_regex(text, _CLOCK)
    seconds = _seconds_of_day(clocks)
    offset_hours = _offset_hours(clocks)

    codes, spellings = _dates_around(clocks, text).factorize()
    days = np.append(_days(list(spellings), date_order, source), np.nan)  # An empty cell's code is -1.
    seconds += days[codes] * DAY_SECONDS
    local = np.rint(seconds * 1e3).astype("m8[ms]") + np.datetime64(0, "ms")
    return pd.Series(local, written.index), pd.Series(offset_hours, written.index)


def _seconds_of_day(clocks: pa.StructArray) -> np.ndarray:
    """Seconds since midnight: 0 where there is no clock, and NaN where it is impossible."""
    hour = _convert_part(clocks, "hour", _number)
    minute = _convert_part(clocks, "minute", _number)
    second = _convert_part(clocks, "second", _number)
    half_day = _convert_part(clocks, "half", _half_day_start)
    seconds = np.where(np.isnan(half_day), hour, hour % 12 + half_day) * 3600 + minute * 60 + second
    seconds[(hour > LAST_HOUR) | (minute > LAST_MINUTE) | (second >= LONGEST_MINUTE_SECONDS)] = np.nan
    return seconds


def _offset_hours(clocks: pa.StructArray) -> np.ndarray:
    hours = _convert_part(clocks, "offset", _hours_ahead)
    says_utc = _convert_part(clocks, "utc", len) > 0
    hours[np.isnan(hours) & says_utc] = 0
    return hours


def _convert_part(clocks: pa.StructArray, part: str, convert: Callable[[str], float]) -> np.ndarray:
    """One part of each clock as a number."""
    codes, spellings = pc.struct_field(clocks, part).to_pandas().factorize()
    values = [convert(spelling) for spelling in [*spellings, ""]]  # A value with no clock has the code -1.
    return np.array(values, float)[codes]


def _number(spelling: str) -> float:
    return float(spelling.replace(",", ".") or 0)


def _half_day_start(spelling: str) -> float:
    """The hour at which "am" or "pm" begins."""
    return {"a": 0, "p": 12}.get(spelling[:1].lower(), np.nan)


def _hours_ahead(spelling: str) -> float:
    """An offset such as +10, -0330 or +05:30."""
    if not spelling:
        return np.nan
    digits = spelling[1:].replace(":", "")
    hours = int(digits[:2]) + int(digits[2:] or 0) / 60
    return -hours if spelling.startswith("-") else hours


def _dates_around(clocks: pa.StructArray, text: pa.Array) -> pd.Series:
    """What is left of each value without its clock."""
    before = pc.struct_field(clocks, "before")
    after = pc.struct_field(clocks, "after")
    around = pc.binary_join_element_wise(before, after, pa.scalar(" ", text.type))
    return pc.coalesce(around, text).to_pandas().str.strip(" ,")


def _days(spellings: list[str], date_order: DateOrder | None, source: str) -> np.ndarray:
    """Days since 1970."""
    if date_order:
        return _days_in_order(spellings, date_order)
    days = _days_in_settled_order(spellings, source)
    _refuse_year_first(spellings, days, source)
    return days


def _days_in_order(spellings: list[str], date_order: DateOrder) -> np.ndarray:
    return np.array([_day(spelling, date_order) for spelling in spellings])


def _days_in_settled_order(spellings: list[str], source: str) -> np.ndarray:
    """One order of day and month must fit the whole column. A date that can be read only one way settles it."""
    day_first = _days_in_order(spellings, "dmy")
    month_first = _days_in_order(spellings, "mdy")
    only_day_first = np.isnan(month_first) & ~np.isnan(day_first)
    only_month_first = np.isnan(day_first) & ~np.isnan(month_first)
    if only_day_first.any() and only_month_first.any():
        raise HauloutError(
            f"{source}: '{spellings[only_day_first.argmax()]}' has the day first but "
            f"'{spellings[only_month_first.argmax()]}' has the month first. Make the dates consistent."
        )
    if only_month_first.any():
        return month_first
    ambiguous = np.abs(day_first - month_first) > 0
    if ambiguous.any() and not only_day_first.any():
        raise HauloutError(
            f"{source}: '{spellings[ambiguous.argmax()]}' is ambiguous: it could be day first or month first, and no "
            "row settles it. Give --date-order dmy or --date-order mdy."
        )
    return day_first


def _refuse_year_first(spellings: list[str], days: np.ndarray, source: str) -> None:
    year_first = _days_in_order(spellings, "ymd")[np.isfinite(days)]
    if not len(year_first):
        return
    span_days = np.nanmax(days) - np.nanmin(days)
    if span_days > SPAN_FACTOR * np.ptp(year_first) + SPAN_MARGIN_DAYS:
        raise HauloutError(f"{source}: dates like '{spellings[0]}' seem to have the year first. Give --date-order.")


def _day(spelling: str, date_order: DateOrder) -> float:
    """One date as days since 1970, or NaN if it cannot be read."""
    numeric = _SEPARATED_DATE.fullmatch(spelling) or _COMPACT_DATE.fullmatch(spelling)
    if not numeric and _BARE_NUMBER.fullmatch(spelling):
        return _day_from_count(_number(spelling))
    try:
        date = _numeric_date(numeric.groups(), date_order) if numeric else _worded_date(spelling, date_order)
    except (ValueError, OverflowError):
        return np.nan
    if not FIRST_YEAR < date.year < LAST_YEAR:
        return np.nan
    return float((date - datetime.date(1970, 1, 1)).days)


def _day_from_count(count: float) -> float:
    if SPREADSHEET_DAYS[0] < count < SPREADSHEET_DAYS[1]:
        return count - SPREADSHEET_1970
    if UNIX_SECONDS[0] < count < UNIX_SECONDS[1]:
        return count / DAY_SECONDS
    return np.nan


def _numeric_date(fields: tuple[str, ...], date_order: DateOrder) -> datetime.date:
    starts_with_full_year = len(fields[0]) == 4
    order = "ymd" if starts_with_full_year else date_order
    parts = dict(zip(order, map(int, fields), strict=True))
    year = parts["y"]
    if year < CENTURY_PIVOT:
        year += 2000
    elif year < 100:
        year += 1900
    return datetime.date(year, parts["m"], parts["d"])


def _worded_date(spelling: str, date_order: DateOrder) -> datetime.date:
    """A date with its month in letters."""
    if _ZONE_NAME.search(spelling) or ":" in spelling or not _MONTH_NAME.search(spelling):
        raise ValueError("it is not just a date")
    year_first = date_order == "ymd" or spelling[:4].isdigit()
    parse = partial(parser.parse, spelling, yearfirst=year_first, dayfirst=not year_first)
    # The parser fills in whatever the text leaves out from a default, so two unlike defaults expose any such part.
    dates = {parse(default=default).date() for default in _UNLIKE_DEFAULTS}
    if len(dates) > 1:
        raise ValueError("it lacks a year, month or day")
    return dates.pop()
