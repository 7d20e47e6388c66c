"""The longitude and latitude of each fix, from degrees in any spelling, projected coordinates or points."""

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, reading
from haulout.inference.reading import reasons
from haulout.inference.reading.columns import Roles
from haulout.inference.reading.reasons import leave_out, usable
from haulout.inference.reading.values.cells import labels, numbers, refuse
from haulout.landscapes.sphere import wrap
from haulout.options.sources import CrsSource

SYSTEMATIC_SHARE = 0.2  # More impossible latitudes than this are a fault of the whole file, not slips in a few rows.
WGS84 = 4326
MOST_WHOLE_POSITIONS = 20  # A longer file in whole degrees must have its minutes in columns that were not recognised.
NEAR_NULL_DEGREES = 2  # 0,0 is believed only if other fixes come this near it.

# For each axis, the role that may hold its hemisphere, and the letters of the positive and the negative one.
HEMISPHERES = {"lon": ("east_west", "EW"), "lat": ("north_south", "NS")}
PARTS_OF_DEGREE = {"minutes": 60, "seconds": 3600}


def has_points(table: pd.DataFrame) -> bool:
    return bool(getattr(table, "active_geometry_name", None))


def points_to_columns(points: pd.DataFrame, crs: "CrsSource | None", source: str) -> tuple[pd.DataFrame, CrsSource]:
    """A GeoDataFrame as a plain table with its x in `lon` and its y in `lat`, and their coordinate system."""
    crs = points.crs or crs
    if crs is None:
        raise HauloutError(f"{source}: the points have no coordinate system. Give it with --crs.")
    with reading(source, "points"):
        x = points.geometry.x
        y = points.geometry.y
    table = pd.DataFrame(points.drop(columns=points.active_geometry_name))
    return table.assign(lon=x, lat=y), crs


def without_bounds(roles: Roles) -> Roles:
    """Beside decimal degrees, a heading such as lat_min is a lower bound, and not the minutes."""
    decimal_axes = [axis for axis in HEMISPHERES if f"{axis}_minutes" in roles and (numbers(roles[axis]) % 1).any()]
    bounds = {f"{axis}_{part}" for axis in decimal_axes for part in PARTS_OF_DEGREE}
    return {role: column for role, column in roles.items() if role not in bounds}


def degrees(axis: str, roles: Roles) -> pd.Series:
    """The decimal degrees of "lon" or "lat", NaN where unreadable.

    They may be written like 49.5°S, 49°30'15"S or S 49 30.25, or have their parts in columns of their own.
    """
    column = roles[axis]
    letters_role, letters = HEMISPHERES[axis]
    values = numbers(column)
    values = values.fillna(_spelt_degrees(labels(column[values.isna()]), letters))
    parts = {part: numbers(roles[f"{axis}_{part}"]) for part in PARTS_OF_DEGREE if f"{axis}_{part}" in roles}
    if parts:
        # Within a degree of the equator or of Greenwich, the sign is on "-0" or on the minutes.
        negative = np.signbit(values) | (pd.DataFrame(parts) < 0).any(axis=1)
        values = _with_parts(values.abs(), parts, negative)
    if letters_role not in roles:
        return values
    negative = labels(roles[letters_role]).str[:1].str.upper() == letters[1]
    return values.mask(negative.fillna(False), -values.abs())


def to_lon_lat(fixes: pd.DataFrame, crs: "CrsSource | None", source: str) -> None:
    """Put positions into degrees, with longitudes from -180 to 180, refusing impossible ones."""
    _leave_out_null_positions(fixes)
    if crs is not None:
        import pyproj

        with reading(crs, "a coordinate system"):
            transformer = pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)
        fixes["lon"], fixes["lat"] = transformer.transform(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())
    rows = usable(fixes)
    _refuse_impossible(fixes.loc[rows, "lon"], fixes.loc[rows, "lat"], source)
    _refuse_whole_degrees(fixes.loc[rows, ["lon", "lat"]], source)
    fixes["lon"] = wrap(fixes["lon"])


def _spelt_degrees(text: pd.Series, letters: str) -> pd.Series:
    spelt = text.str.extract(
        rf"(?i)^(?P<before>[-{letters}]?)\s*(?P<degrees>[\d.,]+)"
        r"(?:[\s°º:]+(?P<minutes>[\d.,]+))?"
        r"(?:[\s'′’:]+(?P<seconds>[\d.,]+))?"
        rf"[\s°º'′’\"″”]*(?P<after>[{letters}]?)$"
    )
    parts = {part: numbers(spelt[part].fillna("0")) for part in PARTS_OF_DEGREE}
    negative = (spelt["before"] + spelt["after"]).str.upper().str.contains(f"[-{letters[1]}]")
    return _with_parts(numbers(spelt["degrees"]), parts, negative.fillna(False))


def _with_parts(whole: pd.Series, parts: dict[str, pd.Series], negative: pd.Series) -> pd.Series:
    """Degrees with their minutes and seconds added. They are NaN if either passes 60."""
    size = whole + sum(part.abs().where(part.abs() <= 60) / PARTS_OF_DEGREE[name] for name, part in parts.items())
    return size.mask(negative, -size)


def _leave_out_null_positions(fixes: pd.DataFrame) -> None:
    degrees_off = np.maximum(fixes["lon"].abs(), fixes["lat"].abs())
    if not degrees_off.between(0, NEAR_NULL_DEGREES, inclusive="right").any():
        leave_out(fixes, degrees_off == 0, reasons.NULL_POSITION)


def _refuse_whole_degrees(positions: pd.DataFrame, source: str) -> None:
    if len(positions) > MOST_WHOLE_POSITIONS and not (positions.to_numpy() % 1).any():
        raise HauloutError(
            f"{source}: every position is in whole degrees. If the minutes are in other columns, name them with "
            "--column lon_minutes=NAME and --column lat_minutes=NAME."
        )


def _refuse_impossible(lon: pd.Series, lat: pd.Series, source: str) -> None:
    beyond_pole = lat.abs() > 90
    cause = "is not a possible latitude (-90 to 90)"
    if beyond_pole.mean() > SYSTEMATIC_SHARE:
        swapped = lon.abs().max() <= 90
        cause += "; longitude and latitude look swapped" if swapped else "; if it is projected, give --crs"
    refuse(lat[beyond_pole], source, cause)
    refuse(lon[~lon.between(-180, 360)], source, "is not a possible longitude (-180 to 360)")
