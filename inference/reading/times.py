"""Dates and times as people and tags spell them, turned into UTC."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from haulout.errors import HauloutError
from haulout.options.groups import DateOrder

_CLOCK = (
    r"(?i)^(?P<before>.*?)T?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*"
    r"(?P<half>[ap]\.?m\.?)?\s*(?P<utc>Z|UTC|GMT)?\s*(?P<offset>[+-]\d\d(?::?\d\d)?)?(?P<after>(?:[\s,].*)?)$"
)
_NUMERIC_DATE = re.compile(r"(\d{1,4})[-/. ]+(\d{1,2})[-/. ]+(\d{1,4})\.?")
_EXCEL_1970 = 25569


def read_times(
    columns: dict[str, pd.Series], order: DateOrder | None, timezone: str | None, source: str
) -> tuple[pd.Series, pd.Series]:
    """UTC times from whichever columns hold them, NaT where unreadable, and the text that they were read from."""
    given = _gather(columns, source)
    if isinstance(given.dtype, pd.DatetimeTZDtype):
        return given.dt.tz_convert(None).dt.as_unit("us"), given
    if given.dtype.kind == "M":
        local, offset = given, pd.Series(np.nan, given.index)
    else:
        local, offset = _parse(given, order, source)
    time = (local - pd.to_timedelta(offset.fillna(0), unit="h")).dt.as_unit("us")
    zones = columns["timezone"] if "timezone" in columns and not timezone else pd.Series(timezone, given.index, object)
    for zone in zones.dropna().unique():
        rows = (zones == zone) & offset.isna()
        fixed = re.fullmatch(r"(?i)(?:UTC|GMT|Z)?\s*(?:([+-]?)(\d\d?):?(\d\d)?)?", str(zone).strip())
        try:
            if fixed:
                time[rows] -= pd.Timedelta(f"{fixed[1] or ''}{60 * int(fixed[2] or 0) + int(fixed[3] or 0)}min")
            else:
                time[rows] = time[rows].dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").dt.tz_convert(None)
        except Exception as error:
            raise HauloutError(f"{source}: cannot use the time zone '{zone}' ({error}). Try one like +10:00.") from None
    return time, given.mask(time.isna() & local.notna())  # A time in the hour when clocks change counts as missing.


def _gather(columns: dict[str, pd.Series], source: str) -> pd.Series:
    """One column of times, joined from its parts if need be."""

    def text(role: str) -> pd.Series:
        return columns[role].astype("string").str.strip().str.replace(r"\.0$", "", regex=True)

    def has(role: str, pattern: str) -> bool:
        return role in columns and bool(columns[role].dropna().head(100).astype("string").str.contains(pattern).any())

    if "datetime" in columns:
        if not has("time", r"^\d\d?:\d\d") or has("datetime", r"[1-9]\d*:\d\d|:\d?[1-9]"):
            return columns["datetime"]
        columns = columns | {"date": columns["datetime"]}
    if has("time", r"^\d{4}-\d\d-\d\d|\d/\d+/\d") and "date" in columns and not has("time", "^(?:1899|1900|1970)-"):
        if has("date", r"\d:\d\d") and not text("date").equals(text("time")) and not has("date", "00:00:00"):
            raise HauloutError(f"{source}: both a date and a time column hold full times. Use --column datetime=NAME.")
        return columns["time"]
    if "date" in columns:
        date = text("date")
    elif {"year", "month", "day"} <= columns.keys() and not has("time", r"\d{4}-"):
        date = text("year") + "-" + text("month") + "-" + text("day")
    elif "time" in columns:
        return columns["time"]
    else:
        raise HauloutError(f"{source}: there is no date or time column. Name it with --column datetime=NAME.")
    if "time" in columns:
        clock = text("time").str.replace(r"^(\d{4}-\d\d-\d\d|0 days)[ T]", "", regex=True)
    elif "hour" in columns and not has("date", r"\d:\d\d"):
        minute, second = (text(role).str.zfill(2) if role in columns else "00" for role in ("minute", "second"))
        clock = text("hour") + ":" + minute + ":" + second
    else:
        return columns.get("date", date)
    return date.str.replace(r"[ T]\d+:\d\d.*", "", regex=True) + " " + clock


def _parse(given: pd.Series, order: DateOrder | None, source: str) -> tuple[pd.Series, pd.Series]:
    """Clock times as written, and their offsets from UTC in hours where they state one."""
    text = pa.array(
        given.astype("string").str.replace("[\u00a0\u202f]", " ", regex=True).str.strip(), pa.large_string()
    )
    clock = pc.extract_regex(text, _CLOCK)

    def part(name: str, convert: Any) -> np.ndarray:
        """Convert each distinct spelling once."""
        codes, spellings = pc.struct_field(clock, name).to_pandas().factorize()
        return np.array([*(convert(spelling) for spelling in spellings), convert("")], float)[codes]

    def number(spelling: str) -> float:
        return float(spelling.replace(",", ".") or 0)

    def hours_ahead(spelling: str) -> float:
        digits = spelling.replace(":", "")
        return (int(digits[1:3]) + int(digits[3:] or 0) / 60) * (-1 if "-" in digits else 1) if digits else np.nan

    hour, minute, second = (part(name, number) for name in ("hour", "minute", "second"))
    half = part("half", lambda spelling: {"a": 0, "p": 12}.get(spelling[:1].lower(), np.nan))
    seconds = np.where(np.isnan(half), hour, hour % 12 + half) * 3600 + minute * 60 + second
    seconds[(hour > 24) | (minute > 59) | (second >= 61)] = np.nan
    offset = part("offset", hours_ahead)
    offset[np.isnan(offset) & (part("utc", len) > 0)] = 0

    around = [pc.struct_field(clock, name) for name in ("before", "after")]
    dates = pc.coalesce(pc.binary_join_element_wise(*around, pa.scalar(" ", text.type)), text).to_pandas()
    codes, spellings = dates.str.strip(" ,").factorize()
    seconds += np.append(_days(list(spellings), order, source), np.nan)[codes] * 86400
    local = pd.Series(np.rint(seconds * 1e3).astype("m8[ms]") + np.datetime64(0, "ms"), given.index)
    return local, pd.Series(offset, given.index)


def _days(spellings: list[str], order: DateOrder | None, source: str) -> np.ndarray:
    """Days since 1970. One order of day and month must fit the whole column."""
    if order:
        return np.array([_day(spelling, order) for spelling in spellings])
    day_first, month_first = (np.array([_day(spelling, way) for spelling in spellings]) for way in ("dmy", "mdy"))
    only_day, only_month = np.isnan(month_first) & ~np.isnan(day_first), np.isnan(day_first) & ~np.isnan(month_first)
    if only_day.any() and only_month.any():
        raise HauloutError(
            f"{source}: '{spellings[only_day.argmax()]}' has the day first but '{spellings[only_month.argmax()]}' "
            "has the month first. Make the dates consistent."
        )
    differ = np.abs(day_first - month_first) > 0
    if differ.any() and not (only_day.any() or only_month.any()):
        raise HauloutError(
            f"{source}: '{spellings[differ.argmax()]}' is ambiguous: it could be day first or month first, and no row "
            "settles it. Give --date-order dmy or --date-order mdy."
        )
    days = month_first if only_month.any() else day_first
    year_first = np.array([_day(spelling, "ymd") for spelling in spellings])[np.isfinite(days)]
    if len(year_first) and np.nanmax(days) - np.nanmin(days) > 3 * np.ptp(year_first) + 366:
        raise HauloutError(f"{source}: dates like '{spellings[0]}' seem to have the year first. Give --date-order.")
    return days


def _day(spelling: str, order: str) -> float:
    try:
        if numeric := _NUMERIC_DATE.fullmatch(spelling) or re.fullmatch(r"([12]\d{3})(\d\d)(\d\d)", spelling):
            parts = dict(zip("ymd" if len(numeric[1]) == 4 else order, map(int, numeric.groups()), strict=True))
            century = 0 if parts["y"] > 99 else 1900 if parts["y"] >= 69 else 2000
            date = datetime.date(parts["y"] + century, parts["m"], parts["d"])
        elif re.fullmatch(r"\d+([.,]\d+)?", spelling):  # A spreadsheet's day number, or Unix seconds.
            count = float(spelling.replace(",", "."))
            return count - _EXCEL_1970 if 2e4 < count < 8e4 else count / 86400 if 1e8 < count < 4e9 else np.nan
        else:  # A month in letters. Two different defaults expose any part that the text leaves out.
            zone = re.search(r"\b[A-Z]{1,3}T\b(?<!OCT)(?<!SAT)(?<!SEPT)", spelling)
            if zone or ":" in spelling or not re.search("[a-zA-Z]{3}", spelling):
                return np.nan
            defaults = datetime.datetime(1904, 1, 1), datetime.datetime(1908, 3, 3)
            (date,) = {parser.parse(spelling, default=d, dayfirst=not spelling[:4].isdigit()).date() for d in defaults}
    except (ValueError, OverflowError):
        return np.nan
    return float((date - datetime.date(1970, 1, 1)).days) if 1900 < date.year < 2200 else np.nan
