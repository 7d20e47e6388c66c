"""Choosing rows by their values, for --where.

What is wanted of a column is a value, a range such as `10..20`, or a list of those. A range includes its ends, and
may be open at either. A date stands for the whole of its year, month, day or minute.
"""

import datetime
import re
from collections.abc import Mapping
from itertools import product

import pandas as pd

from haulout.errors import HauloutError, unknown
from haulout.inference.reading import reasons
from haulout.inference.reading.columns import extra_columns
from haulout.inference.reading.values.cells import labels, numbers, refuse_unread
from haulout.inference.reading.values.timestamps import parse_timestamps
from haulout.options.groups import DateOrder, ReadingOptions
from haulout.support.settings import listed

# These roles are renamed in the table of fixes, but users select by the heading in their own file.
RENAMED_ROLES = {
    "animal": "animal_id",
    "trip": "trip_id",
    "quality": "quality",
    "datetime": "time",
    "date": "time",
    "lon": "lon",
    "lat": "lat",
}
ALWAYS_KNOWN = {"animal_id": "animal_id", "time": "time", "date": "time", "lon": "lon", "lat": "lat"}
RANGE = ".."
_DATE = re.compile(r"\d{4}(-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d)?)?)?)?")


def select(fixes: pd.DataFrame, options: ReadingOptions, headings: list[Mapping[str, str]]) -> None:
    """Leave out the rows that are not wanted. `headings` gives each table's heading for each role."""
    for name, wanted in (options.where or {}).items():
        column = _find_column(fixes, name, headings).rename(name)
        matches = {value: _matches(column, value, options.date_order) for value in _values(wanted, column)}
        _refuse_halves_of_a_range(matches, name)
        # This overrules any other reason, so that the counts of those describe the rows that were selected.
        fixes.loc[~pd.DataFrame(matches, fixes.index).any(axis=1), "reason"] = reasons.NOT_SELECTED


def _refuse_halves_of_a_range(matches: dict[str, pd.Series], name: str) -> None:
    """A row needs to match only one value of a list, so 200.. together with ..300 would keep every row."""
    lows = [value for value in matches if value.endswith(RANGE)]
    highs = [value for value in matches if value.startswith(RANGE)]
    for low, high in product(lows, highs):
        if (matches[low] & matches[high]).any():
            raise HauloutError(f"Write {low} and {high} as one range: {name}={low}{high.removeprefix(RANGE)}.")


def _find_column(fixes: pd.DataFrame, name: str, headings: list[Mapping[str, str]]) -> pd.Series:
    columns = ALWAYS_KNOWN | {column: column for column in extra_columns(fixes)}
    for by_role in headings:
        columns |= {by_role[role]: column for role, column in RENAMED_ROLES.items() if role in by_role}
    by_folded_name = {heading.casefold(): column for heading, column in columns.items()}
    if name.casefold() not in by_folded_name:
        raise unknown("column", name, columns)
    return fixes[by_folded_name[name.casefold()]]


def _values(wanted: object, column: pd.Series) -> list[str]:
    """Commas part the values of a list, unless the column has that very text."""
    values = []
    for item in wanted if isinstance(wanted, range | set) else listed(wanted):
        text = item.isoformat() if isinstance(item, datetime.date) else str(item)
        is_list = "," in text and not _equals(column, text).any()
        values += [value.strip() for value in text.split(",")] if is_list else [text.strip()]
    return values


def _matches(column: pd.Series, value: str, date_order: DateOrder | None) -> pd.Series:
    """Which cells hold a value, or lie in a range. One that matches none is taken for a slip."""
    if column.dtype.kind != "M":
        equal = _equals(column, value)
        if equal.any():
            return equal
        if RANGE not in value:
            raise unknown(f"value of {column.name}", value, labels(column).dropna().unique())

    low, is_range, high = (part.strip() for part in value.partition(RANGE))
    ends = (low, high if is_range else low)
    names_a_month = any(_DATE.fullmatch(end) and "-" in end for end in ends)
    if column.dtype.kind == "M" or names_a_month:
        inside = _between_dates(column, ends, date_order)
    else:
        inside = _between_numbers(column, ends)
    if not inside.any():
        raise HauloutError(f"No row has {column.name}={value}.")
    return inside


def _equals(column: pd.Series, value: str) -> pd.Series:
    """In any letter case, and however a number is spelt."""
    if column.dtype.kind == "f":
        return column == pd.to_numeric(value, errors="coerce")
    return (labels(column).str.casefold() == value.strip().casefold()).fillna(False).astype(bool)


def _between_numbers(column: pd.Series, ends: tuple[str, str]) -> pd.Series:
    try:
        low = float(ends[0] or "-inf")
        high = float(ends[1] or "inf")
    except ValueError:
        raise HauloutError(
            f"The range of {column.name} must be of numbers, like 10..20, or of dates, like 2015-02-20..2015-03-31."
        ) from None
    values = numbers(column)
    refuse_unread(column[values.isna()], f"The column {column.name}", "is not a number")
    return values.between(low, high)


def _between_dates(column: pd.Series, ends: tuple[str, str], date_order: DateOrder | None) -> pd.Series:
    first, last = (_period(end, column) if end else None for end in ends)
    times = column
    if column.dtype.kind != "M":
        times, _ = parse_timestamps(column, date_order, f"The column {column.name}")
        refuse_unread(column[times.isna()], f"The column {column.name}", "is not a date")
    return times.between(first.start_time if first else times.min(), last.end_time if last else times.max())


def _period(text: str, column: pd.Series) -> pd.Period:
    # Another order of day and month could be misread.
    if not _DATE.fullmatch(text) or pd.isna(pd.to_datetime(text, errors="coerce")):
        raise HauloutError(f"'{text}' is not a date for {column.name}. Write it year first, like 2015-02-20.")
    return pd.Period(text)
