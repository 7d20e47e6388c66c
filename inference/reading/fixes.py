"""Tag files as one table of fixes, with a reason for every row that cannot be used."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, check_count, reading, unknown
from haulout.inference.reading.cells import degrees, labels, numbers, refuse, typed
from haulout.inference.reading.columns import match_columns
from haulout.inference.reading.tables import read_table
from haulout.inference.reading.times import read_times
from haulout.landscapes.sphere import wrap
from haulout.options.groups import DateOrder, ReadingOptions
from haulout.options.sources import TrackSource
from haulout.support.settings import listed

STANDARD = ["file", "row", "animal_id", "trip_id", "time", "lon", "lat", "quality", "reason"]
ELLIPSE = ["semi_major", "semi_minor", "orientation"]
QUALITIES = {name: name for name in "3210ABZ"} | {"-1": "A", "-2": "B", "-3": "Z", "-9": "Z"}
THOUSANDS = "^([1-9][0-9]{0,2})[,.'’ \u00a0\u202f]([0-9]{3})$"
GPS_QUALITIES = r"G|GPS|FASTGPS|F|[4-9]|1\d"  # Fastloc tags give the number of satellites.


def read_fixes(sources: TrackSource, options: ReadingOptions) -> pd.DataFrame:
    """Read tag files or DataFrames. Rows come back by animal and time; `reason` is empty on those that can be used."""
    given = listed(sources)
    if not given:
        raise HauloutError("No tracks were given.")
    names = [str(source) if isinstance(source, str | Path) else f"table {i + 1}" for i, source in enumerate(given)]
    tables, roles = zip(
        *(
            _read(*pair, options.columns or {}, options.date_order, options.timezone, options.crs)
            for pair in zip(given, names, strict=True)
        ),
        strict=True,
    )
    stems = [Path(name.removesuffix(".gz")).stem for name in names]
    for table, name, stem in zip(tables, names, stems, strict=True):
        if "animal_id" not in table:  # The file is then the animal.
            table["animal_id"] = pd.Series(stem if stems.count(stem) == 1 else name, table.index, "string")
    check_count("rows", sum(map(len, tables)), "Split the data.")
    fixes = pd.concat(tables, ignore_index=True)
    for column, wanted in (options.where or {}).items():
        leave_out(fixes, ~_matches(fixes, column, wanted, roles[0]), "not selected")
    usable = fixes[fixes["reason"] == ""]
    leave_out(fixes, usable.duplicated(["animal_id", "time", "lon", "lat"]), "duplicate")
    if not (fixes["reason"] == "").any():
        raise HauloutError(f"{fixes['file'].iloc[0]}: no row can be used ({', '.join(fixes['reason'].unique())}).")
    order = np.lexsort((fixes["time"], pd.factorize(fixes["animal_id"])[0]))
    fixes = fixes.iloc[order].reset_index(drop=True).astype({"file": "category"})
    fixes.attrs["columns"] = roles[0]
    return fixes


def extra_columns(fixes: pd.DataFrame) -> list[str]:
    """The user's own columns, which are carried along."""
    return [column for column in fixes.columns if column not in STANDARD + ELLIPSE]


def leave_out(fixes: pd.DataFrame, rows: pd.Series, reason: str) -> None:
    """Give a reason to those of the marked rows that have none yet."""
    fixes.loc[rows.reindex(fixes.index, fill_value=False) & (fixes["reason"] == ""), "reason"] = reason


def _read(
    source: Any, name: str, stated: Mapping[str, str], order: DateOrder | None, timezone: str | None, crs: Any
) -> tuple[pd.DataFrame, dict[str, str]]:
    """One source's fixes, and the column that filled each role."""
    table = read_table(source)
    if points := getattr(table, "active_geometry_name", None):
        if table.crs is None and crs is None:
            raise HauloutError(f"{name}: the points have no coordinate system. Give it with --crs.")
        with reading(name, "points"):
            x, y, crs = table.geometry.x, table.geometry.y, table.crs or crs
        table = pd.DataFrame(table.drop(columns=points)).assign(lon=x, lat=y)
        stated = {**stated, "lon": "lon", "lat": "lat"}
    found = match_columns(table, stated, name, projected=crs is not None)
    for role, word in (("lon", "longitude"), ("lat", "latitude")):
        if role not in found:
            raise HauloutError(
                f"{name}: there is no {word} column among {', '.join(map(str, table.columns[:12]))}. "
                f"Name it with --column {role}=NAME."
            )
    time, spelt = read_times(found, order, timezone, name)
    fixes = pd.DataFrame({"file": name, "row": table.index, "time": time, "reason": ""})
    fixes["lon"] = degrees(found["lon"], "EW", found.get("east_west"))
    fixes["lat"] = degrees(found["lat"], "NS", found.get("north_south"))
    leave_out(fixes, fixes[["time", "lon", "lat"]].isna().all(axis=1), "not a fix")
    if "visible" in found:
        leave_out(fixes, labels(found["visible"]).str.lower().isin(["false", "f", "0", "no"]), "marked not visible")
    for key, what in (("time", "time"), ("lon", "longitude"), ("lat", "latitude")):
        unread = (spelt if key == "time" else found[key])[fixes[key].isna() & (fixes["reason"] == "")]
        refuse(labels(unread).dropna(), name, f"is not a {what}")
    leave_out(fixes, fixes["time"].isna(), "no time")
    leave_out(fixes, fixes["lon"].isna() | fixes["lat"].isna(), "no position")
    _locate(fixes, crs, name)
    _identify(fixes, found, name)
    _grade(fixes, found, name)
    used = {column.name for role, column in found.items() if role not in ("year", "month", "day", "sensor")}
    for column in table.columns:
        if column not in used and str(column).strip() and table[column].notna().any():
            values = typed(table[column][fixes["reason"] != "not a fix"])
            fixes[f"{column}_original" if column in STANDARD + ELLIPSE else str(column)] = values
    return fixes, {role: str(column.name) for role, column in found.items()}


def _locate(fixes: pd.DataFrame, crs: Any, name: str) -> None:
    """Put positions into degrees east of Greenwich, refusing impossible ones."""
    if crs is not None:
        import pyproj

        with reading(crs, "a coordinate system"):
            project = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
        fixes["lon"], fixes["lat"] = project(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())
    lon, lat = (fixes.loc[fixes["reason"] == "", key] for key in ("lon", "lat"))
    hint = ""
    if (lat.abs() > 90).mean() > 0.2:
        hint = "; longitude and latitude look swapped" if lon.abs().max() <= 90 else "; if it is projected, give --crs"
    refuse(lat[lat.abs() > 90], name, "is not a possible latitude (-90 to 90)" + hint)
    refuse(lon[~lon.between(-180, 360)], name, "is not a possible longitude (-180 to 360)")
    fixes["lon"] = wrap(fixes["lon"])


def _identify(fixes: pd.DataFrame, found: dict[str, pd.Series], name: str) -> None:
    usable = fixes["reason"] == ""
    if "animal" in found:
        fixes["animal_id"] = labels(found["animal"])
        if fixes.loc[usable, "animal_id"].isna().mean() > 0.8:
            refuse(fixes.loc[usable & fixes["animal_id"].isna(), "time"], name, "has no animal. Fill in the column")
        leave_out(fixes, fixes["animal_id"].isna(), "no animal")
    elif not ((times := fixes.loc[usable, "time"]).is_monotonic_increasing or times.is_monotonic_decreasing):
        raise HauloutError(
            f"{name}: there is no animal column, and the times do not run in order as one animal's would. "
            "Name it with --column animal=NAME."
        )
    if "trip" in found:
        fixes["trip_id"] = labels(found["trip"]).replace("-1", pd.NA)  # track2KBA's mark for time ashore
    when = ["animal_id", "time"] if "animal" in found else ["time"]
    if fixes[usable].drop_duplicates([*when, "lon", "lat"]).duplicated(when).mean() > 0.4:
        raise HauloutError(
            f"{name}: many rows share an animal and a time. If the time of day or the animal is in another column, "
            "name it with --column time=NAME or --column animal=NAME."
        )


def _grade(fixes: pd.DataFrame, found: dict[str, pd.Series], name: str) -> None:
    """Give each row its Argos class, or G for GPS, and its error ellipse in km and radians."""
    blank = pd.Series(pd.NA, fixes.index, "string")
    given = labels(found.get("quality", blank)).str.upper().str.replace(r"^L[CQ]?\s*|\.0$", "", regex=True)
    sensor = labels(found.get("sensor", blank)).str.lower().fillna("")
    for column, unit in zip(ELLIPSE, (1e-3, 1e-3, np.pi / 180), strict=True):
        values = found.get(column, blank)
        if unit == 1e-3 and values.dtype.kind not in "fi":  # Metres run to thousands.
            values = values.astype("string").str.replace(THOUSANDS, r"\1\2", regex=True)
        fixes[column] = numbers(values) * unit
    ellipse = (fixes["semi_major"] > 0) & (fixes["semi_minor"] >= 0) & fixes["orientation"].notna()
    gps = sensor.str.contains("gps|user") | given.str.fullmatch(GPS_QUALITIES).fillna(False)
    quality = given.map(QUALITIES).mask(gps, "G")
    coarse = sensor.str.contains("gls|geoloc|gpe") | (given == "GL").fillna(False)
    leave_out(fixes, coarse, "light-level geolocation, which is too coarse")
    strange = given[quality.isna() & (fixes["reason"] == "")].dropna()
    refuse(strange, name, "is not an Argos class (3, 2, 1, 0, A, B, Z) or G. Correct it, or rename the column")
    fixes["quality"] = quality.fillna((ellipse | sensor.str.contains("argos|ptt")).map({True: "B", False: "G"}))
    fixes.loc[~ellipse | gps, ELLIPSE] = np.nan
    leave_out(fixes, fixes["quality"] == "Z", "invalid Argos class")


def _matches(fixes: pd.DataFrame, column: str, wanted: Any, roles: dict[str, str]) -> pd.Series:
    names = {name.casefold(): name for name in ["animal_id", *extra_columns(fixes)]}
    own = {"animal": "animal_id", "trip": "trip_id", "quality": "quality"}
    names |= {roles[role].casefold(): name for role, name in own.items() if role in roles}
    if column.casefold() not in names:
        raise unknown("column", column, names.values())
    text = labels(fixes[names[column.casefold()]]).str.casefold()
    values = [str(value).strip().casefold() for value in listed(wanted)]
    for value in values:
        if not (text == value).any():
            raise unknown(f"value of {column}", value, text.dropna().unique())
    return text.isin(values)
