"""One table, in whatever layout, as fixes."""

import re
from dataclasses import dataclass

import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.reading import reasons
from haulout.inference.reading.animals import choose_animal_column
from haulout.inference.reading.columns import STANDARD, Roles, candidates, match_columns
from haulout.inference.reading.reasons import leave_out, usable
from haulout.inference.reading.values.cells import labels, numbers, refuse, refuse_unread, typed
from haulout.inference.reading.values.flags import leave_out_flagged
from haulout.inference.reading.values.positions import (
    degrees,
    has_points,
    points_to_columns,
    to_lon_lat,
    without_bounds,
)
from haulout.inference.reading.values.quality import add_quality
from haulout.inference.reading.values.times import read_times
from haulout.options.groups import ReadingOptions

MOST_UNNAMED_SHARE = 0.8  # With more rows unnamed, each name was probably written only on its animal's first row.
MOST_SHARED_TIMES = 0.4  # With a larger share of repeated times, the clock or the animal is probably in another column.
MOST_NUMBERED_ANIMALS = 50  # A longer table with a number for each row is a track.
HEADINGS_SHOWN = 12  # in an error, to keep it to a line or two

ASHORE_TRIP_ID = "-1"  # track2KBA's mark for time ashore
CARRIED_ROLES = ("year", "month", "day", "sensor")  # Their columns are also kept as the user's own.
TIME_ROLES = ("datetime", "date", "time", "year")


@dataclass(frozen=True)
class Interpreted:
    """The fixes of one table, and the heading that filled each role."""

    fixes: pd.DataFrame
    headings: dict[str, str]


def holds_tracks(table: pd.DataFrame, options: ReadingOptions) -> bool:
    """Whether a table has times and positions, and is not just a list of the animals and where they were tagged."""

    def headings(role: str) -> list[object]:
        stated = (options.columns or {}).get(role)
        named = [stated] if stated else [heading for tier in candidates(role, table.columns) for heading in tier]
        return [heading for heading in named if heading in table and table[heading].notna().any()]

    has_positions = has_points(table) or (headings("lon") and headings("lat"))
    animals = headings("animal")
    lists_animals = animals and all(_lists_animals(table[heading]) for heading in animals)
    # A time under an unknown heading counts, so that the user is asked to name it.
    has_times = any(map(headings, TIME_ROLES)) or re.search(r"\d:\d\d", table.head().to_csv())
    return bool(has_positions and has_times and not lists_animals)


def _lists_animals(names: pd.Series) -> bool:
    """Whether each row has a name of its own, and those are not just the numbers of many rows."""
    return names.is_unique and (len(names) <= MOST_NUMBERED_ANIMALS or numbers(names).isna().any())


def interpret(table: pd.DataFrame, name: str, options: ReadingOptions) -> Interpreted:
    """The fixes in a table, which messages call `name`. They have no `animal_id` if no column gives one."""
    stated = options.columns or {}
    crs = options.crs
    if has_points(table):
        table, crs = points_to_columns(table, crs, name)
        stated = {**stated, "lon": "lon", "lat": "lat"}
    roles = match_columns(table, stated, name, projected=crs is not None)
    _require_position_columns(table, roles, name)
    roles = without_bounds(roles)

    fixes = _times_and_positions(table, roles, name, options)
    to_lon_lat(fixes, crs, name)
    if "animal" not in roles:
        animal = choose_animal_column(table, roles, fixes[usable(fixes)], name)
        roles |= {} if animal is None else {"animal": animal}
    _add_animals_and_trips(fixes, roles, name)
    add_quality(fixes, roles, name)
    fixes = fixes.join(_other_columns(fixes, table, roles))
    return Interpreted(fixes, {role: str(column.name) for role, column in roles.items()})


def _require_position_columns(table: pd.DataFrame, roles: Roles, name: str) -> None:
    for role, word in (("lon", "longitude"), ("lat", "latitude")):
        if role not in roles:
            headings = ", ".join(map(str, table.columns[:HEADINGS_SHOWN]))
            raise HauloutError(
                f"{name}: there is no {word} column among {headings}. Name it with --column {role}=NAME."
            )


def _times_and_positions(table: pd.DataFrame, roles: Roles, name: str, options: ReadingOptions) -> pd.DataFrame:
    """The start of a table of fixes. An empty cell leaves its row out, but an unreadable one stops the run."""
    time, written_time = read_times(roles, options.date_order, options.timezone, name)
    fixes = pd.DataFrame({"row": table.index, "time": time, "reason": reasons.USABLE})
    fixes["lon"] = degrees("lon", roles)
    fixes["lat"] = degrees("lat", roles)

    # Notes, totals and hidden rows go first, so that nothing in them can stop the run.
    leave_out(fixes, fixes[["time", "lon", "lat"]].isna().all(axis=1), reasons.NOT_A_FIX)
    leave_out_flagged(fixes, table, roles)

    remaining = usable(fixes)
    refuse_unread(written_time[fixes["time"].isna() & remaining], name, "is not a time")
    refuse_unread(roles["lon"][fixes["lon"].isna() & remaining], name, "is not a longitude")
    refuse_unread(roles["lat"][fixes["lat"].isna() & remaining], name, "is not a latitude")
    leave_out(fixes, fixes["time"].isna(), reasons.NO_TIME)
    leave_out(fixes, fixes["lon"].isna() | fixes["lat"].isna(), reasons.NO_POSITION)
    return fixes


def _add_animals_and_trips(fixes: pd.DataFrame, roles: Roles, name: str) -> None:
    located = usable(fixes)
    if "animal" in roles:
        fixes["animal_id"] = labels(roles["animal"])
        unnamed = fixes["animal_id"].isna()
        if unnamed[located].mean() > MOST_UNNAMED_SHARE:
            refuse(fixes.loc[located & unnamed, "time"], name, "has no animal. Fill in the column")
        leave_out(fixes, unnamed, reasons.NO_ANIMAL)
    else:
        _require_one_animal(fixes.loc[located, "time"], name)
    if "trip" in roles:
        fixes["trip_id"] = labels(roles["trip"]).replace(ASHORE_TRIP_ID, pd.NA)
    _refuse_shared_times(fixes[located], name)


def _require_one_animal(times: pd.Series, name: str) -> None:
    if not (times.is_monotonic_increasing or times.is_monotonic_decreasing):
        raise HauloutError(
            f"{name}: there is no animal column, and the times do not run in order as one animal's would. "
            "Name it with --column animal=NAME."
        )


def _refuse_shared_times(fixes: pd.DataFrame, name: str) -> None:
    moment = ["animal_id", "time"] if "animal_id" in fixes else ["time"]
    distinct = fixes.drop_duplicates([*moment, "lon", "lat"])
    if distinct.duplicated(moment).mean() > MOST_SHARED_TIMES:
        raise HauloutError(
            f"{name}: many rows share an animal and a time. If the time of day or the animal is in another column, "
            "name it with --column time=NAME or --column animal=NAME."
        )


def _other_columns(fixes: pd.DataFrame, table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """The user's own columns, to be carried along."""
    consumed = {column.name for role, column in roles.items() if role not in CARRIED_ROLES}
    # The words in a row of notes or totals must not turn a column of numbers into text.
    is_fix = fixes["reason"] != reasons.NOT_A_FIX
    # Where positions have decimal points, the comma in 1,200 parts the thousands.
    has_decimal_points = "." in str(roles["lat"].dropna().head().tolist())
    columns = {}
    for heading in table.columns:
        if heading not in consumed and str(heading).strip() and table[heading].notna().any():
            name = f"{heading}_original" if heading in STANDARD else str(heading)
            columns[name] = typed(table[heading][is_fix], has_decimal_points)
    return pd.DataFrame(columns, fixes.index)
