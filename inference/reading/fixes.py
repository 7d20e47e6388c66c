"""Tag files as one table of fixes, with a reason for every row that cannot be used."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, check_count
from haulout.inference.reading import reasons
from haulout.inference.reading.cells import labels, refuse, refuse_unread, typed
from haulout.inference.reading.columns import STANDARD, Roles, match_columns
from haulout.inference.reading.positions import degrees, has_points, points_to_columns, to_lon_lat
from haulout.inference.reading.quality import add_quality
from haulout.inference.reading.reasons import leave_out, usable
from haulout.inference.reading.selection import select
from haulout.inference.reading.tables import read_table
from haulout.inference.reading.times import read_times
from haulout.options.groups import ReadingOptions
from haulout.options.sources import TrackSource
from haulout.support.settings import listed

MOST_UNNAMED_SHARE = 0.8  # With more rows unnamed, each name was probably written only on its animal's first row.
MOST_SHARED_TIMES = 0.4  # With a larger share of repeated times, the clock or the animal is probably in another column.
HEADINGS_SHOWN = 12  # in an error, to keep it to a line or two

NOT_VISIBLE = ["false", "f", "0", "no"]
ASHORE_TRIP_ID = "-1"  # track2KBA's mark for time ashore
CARRIED_ROLES = ("year", "month", "day", "sensor")  # Their columns are also kept as the user's own.


@dataclass(frozen=True)
class Source:
    """The fixes of one file or DataFrame, and the heading that filled each role."""

    name: str
    fixes: pd.DataFrame
    headings: dict[str, str]


def read_fixes(sources: TrackSource, options: ReadingOptions) -> pd.DataFrame:
    """Read tag files or DataFrames.

    Returns
    -------
    pandas.DataFrame
        Every row, by animal and time, with the `STANDARD` columns and the user's own. `reason` is empty on rows that
        can be used. `attrs["columns"]` holds the first source's heading for each role.
    """
    read = [_read_source(source, number, options) for number, source in enumerate(listed(sources), start=1)]
    if not read:
        raise HauloutError("No tracks were given.")
    _name_animals_after_files(read)
    check_count("rows", sum(len(source.fixes) for source in read), "Split the data.")
    fixes = pd.concat([source.fixes for source in read], ignore_index=True)
    headings = read[0].headings

    select(fixes, options.where or {}, headings)
    leave_out(fixes, fixes[usable(fixes)].duplicated(["animal_id", "time", "lon", "lat"]), reasons.DUPLICATE)
    if not usable(fixes).any():
        raise HauloutError(f"{fixes['file'].iloc[0]}: no row can be used ({', '.join(fixes['reason'].unique())}).")

    order = np.lexsort((fixes["time"], pd.factorize(fixes["animal_id"])[0]))
    fixes = fixes.iloc[order].reset_index(drop=True).astype({"file": "category"})
    fixes.attrs["columns"] = headings
    return fixes


def _read_source(source: object, number: int, options: ReadingOptions) -> Source:
    name = str(source) if isinstance(source, str | Path) else f"table {number}"
    return _interpret(read_table(source), name, options)


def _interpret(table: pd.DataFrame, name: str, options: ReadingOptions) -> Source:
    """One table, in whatever layout, as fixes."""
    stated = options.columns or {}
    crs = options.crs
    if has_points(table):
        table, crs = points_to_columns(table, crs, name)
        stated = {**stated, "lon": "lon", "lat": "lat"}
    roles = match_columns(table, stated, name, projected=crs is not None)
    _require_position_columns(table, roles, name)

    fixes = _times_and_positions(table, roles, name, options)
    to_lon_lat(fixes, crs, name)
    _add_animals_and_trips(fixes, roles, name)
    add_quality(fixes, roles, name)
    _carry_other_columns(fixes, table, roles)
    return Source(name, fixes, {role: str(column.name) for role, column in roles.items()})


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
    fixes = pd.DataFrame({"file": name, "row": table.index, "time": time, "reason": reasons.USABLE})
    fixes["lon"] = degrees(roles["lon"], "EW", roles.get("east_west"))
    fixes["lat"] = degrees(roles["lat"], "NS", roles.get("north_south"))

    # Notes, totals and hidden rows go first, so that nothing in them can stop the run.
    leave_out(fixes, fixes[["time", "lon", "lat"]].isna().all(axis=1), reasons.NOT_A_FIX)
    if "visible" in roles:
        leave_out(fixes, labels(roles["visible"]).str.lower().isin(NOT_VISIBLE), reasons.NOT_VISIBLE)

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


def _carry_other_columns(fixes: pd.DataFrame, table: pd.DataFrame, roles: Roles) -> None:
    consumed = {column.name for role, column in roles.items() if role not in CARRIED_ROLES}
    for heading in table.columns:
        if heading in consumed or not str(heading).strip() or table[heading].isna().all():
            continue
        name = f"{heading}_original" if heading in STANDARD else str(heading)
        # The words in a row of notes or totals must not turn a column of numbers into text.
        fixes[name] = typed(table[heading][fixes["reason"] != reasons.NOT_A_FIX])


def _name_animals_after_files(sources: list[Source]) -> None:
    """A file with no animal column is one animal, named by the file's stem or, if that is shared, by its path."""
    stems = [Path(source.name.removesuffix(".gz")).stem for source in sources]
    for source, stem in zip(sources, stems, strict=True):
        if "animal_id" not in source.fixes:
            animal = stem if stems.count(stem) == 1 else source.name
            source.fixes["animal_id"] = pd.Series(animal, source.fixes.index, "string")
