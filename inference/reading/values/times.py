"""The time of each fix in UTC, from whichever columns hold its date, its time of day and its zone."""

import datetime
import re

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.reading.columns import Roles
from haulout.inference.reading.values.timestamps import parse_timestamps
from haulout.options.groups import DateOrder

Zone = str | datetime.tzinfo

SAMPLE_CELLS = 100  # A column keeps to one format, so its first cells show what it holds.

_CLOCK = r"\d:\d\d"
_STARTS_WITH_CLOCK = r"^\d\d?:\d\d"
_MIDNIGHT = "00:00:00"
_NOT_MIDNIGHT = r"[1-9]\d*:\d\d|:\d?[1-9]"
_DATE = r"^\d{4}-\d\d-\d\d|\d/\d+/\d"
_YEAR = r"\d{4}-"
_DUMMY_DATE = "^(?:1899|1900|1970)-"  # Software puts a bare time of day on the first day of its calendar.
_BEFORE_CLOCK = r"^(\d{4}-\d\d-\d\d|0 days)[ T]"
_AFTER_DATE = r"[ T]\d+:\d\d.*"
_FIXED_OFFSET = re.compile(r"(?i)(?:UTC|GMT|Z)?\s*(?:(?P<sign>[+-]?)(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?")


def read_times(
    roles: Roles, date_order: DateOrder | None, timezone: Zone | None, source: str
) -> tuple[pd.Series, pd.Series]:
    """UTC times, NaT where unreadable, and the cells that they were read from."""
    written = _timestamps(roles, source)
    if isinstance(written.dtype, pd.DatetimeTZDtype):
        return written.dt.tz_convert(None).dt.as_unit("us"), written
    if written.dtype.kind == "M":
        local = written
        offset_hours = pd.Series(np.nan, written.index)
    else:
        local, offset_hours = parse_timestamps(written, date_order, source)
    time = (local - pd.to_timedelta(offset_hours.fillna(0), unit="h")).dt.as_unit("us")

    # An offset in the value itself comes first, then the option, then a column of zones.
    use_column = "timezone" in roles and not timezone
    zones = roles["timezone"] if use_column else pd.Series(timezone, written.index, object)
    for zone in zones.dropna().unique():
        rows = (zones == zone) & offset_hours.isna()
        try:
            time = time.mask(rows, _to_utc(time[rows], zone))
        except Exception as error:
            raise HauloutError(f"{source}: cannot use the time zone '{zone}' ({error}). Try one like +10:00.") from None

    # A time in the hour when clocks change counts as missing, not as unreadable.
    during_clock_change = time.isna() & local.notna()
    return time, written.mask(during_clock_change)


def _to_utc(local: pd.Series, zone: Zone) -> pd.Series:
    fixed = _FIXED_OFFSET.fullmatch(str(zone).strip())
    if not fixed:
        return local.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").dt.tz_convert(None)
    minutes = 60 * int(fixed["hours"] or 0) + int(fixed["minutes"] or 0)
    return local - pd.Timedelta(f"{fixed['sign'] or ''}{minutes}min")


def _timestamps(roles: Roles, source: str) -> pd.Series:
    """One column with both the date and the time of day, joined from its parts if need be."""
    if "datetime" in roles:
        if not _datetime_is_only_a_date(roles):
            return roles["datetime"]
        roles = roles | {"date": roles["datetime"]}
    if "date" in roles and _time_has_its_own_date(roles):
        _refuse_rival_timestamps(roles, source)
        return roles["time"]

    date = _date_text(roles)
    if date is None:
        if "time" not in roles:
            raise HauloutError(f"{source}: there is no date or time column. Name it with --column datetime=NAME.")
        return roles["time"]
    clock = _clock_text(roles)
    if clock is None:
        return roles.get("date", date)
    return date.str.replace(_AFTER_DATE, "", regex=True) + " " + clock


def _datetime_is_only_a_date(roles: Roles) -> bool:
    return _shows(roles, "time", _STARTS_WITH_CLOCK) and not _shows(roles, "datetime", _NOT_MIDNIGHT)


def _time_has_its_own_date(roles: Roles) -> bool:
    return _shows(roles, "time", _DATE) and not _shows(roles, "time", _DUMMY_DATE)


def _refuse_rival_timestamps(roles: Roles, source: str) -> None:
    date_has_clock = _shows(roles, "date", _CLOCK) and not _shows(roles, "date", _MIDNIGHT)
    if date_has_clock and not _text(roles["date"]).equals(_text(roles["time"])):
        raise HauloutError(f"{source}: both a date and a time column hold full times. Use --column datetime=NAME.")


def _date_text(roles: Roles) -> pd.Series | None:
    """The date, if it has a column or columns apart from the time."""
    if "date" in roles:
        return _text(roles["date"])
    if {"year", "month", "day"} <= roles.keys() and not _shows(roles, "time", _YEAR):
        return _text(roles["year"]) + "-" + _text(roles["month"]) + "-" + _text(roles["day"])
    return None


def _clock_text(roles: Roles) -> pd.Series | None:
    """The time of day, if it has a column or columns apart from the date."""
    if "time" in roles:
        return _text(roles["time"]).str.replace(_BEFORE_CLOCK, "", regex=True)
    if "hour" in roles and not _shows(roles, "date", _CLOCK):
        return _text(roles["hour"]) + ":" + _two_digits(roles, "minute") + ":" + _two_digits(roles, "second")
    return None


def _two_digits(roles: Roles, role: str) -> pd.Series | str:
    return _text(roles[role]).str.zfill(2) if role in roles else "00"


def _text(column: pd.Series) -> pd.Series:
    """Cells as text, with whole numbers written without ".0"."""
    return column.astype("string").str.strip().str.replace(r"\.0$", "", regex=True)


def _shows(roles: Roles, role: str, pattern: str) -> bool:
    """Whether a role has a column, and a pattern occurs in its first cells."""
    if role not in roles:
        return False
    sample = roles[role].dropna().head(SAMPLE_CELLS).astype("string")
    return bool(sample.str.contains(pattern).any())
