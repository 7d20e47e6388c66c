"""The longitude and latitude of each fix, from degrees in any spelling, projected coordinates or points."""

import pandas as pd

from haulout.errors import HauloutError, reading
from haulout.inference.reading.cells import labels, numbers, refuse
from haulout.inference.reading.reasons import usable
from haulout.landscapes.sphere import wrap
from haulout.options.sources import CrsSource

SYSTEMATIC_SHARE = 0.2  # More impossible latitudes than this are a fault of the whole file, not slips in a few rows.
WGS84 = 4326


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


def degrees(column: pd.Series, hemispheres: str, letters: pd.Series | None) -> pd.Series:
    """Decimal degrees, also when written like 49.5°S or 49°30'15"S, or with the hemisphere in a column of `letters`.

    `hemispheres` is "EW" or "NS": the positive one, then the negative one.
    """
    values = numbers(column)
    values = values.fillna(_spelt_degrees(labels(column[values.isna()]), hemispheres))
    if letters is None:
        return values
    negative = labels(letters).str[:1].str.upper() == hemispheres[1]
    return values.mask(negative.fillna(False), -values.abs())


def to_lon_lat(fixes: pd.DataFrame, crs: "CrsSource | None", source: str) -> None:
    """Put positions into degrees, with longitudes from -180 to 180, refusing impossible ones."""
    if crs is not None:
        import pyproj

        with reading(crs, "a coordinate system"):
            transformer = pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)
        fixes["lon"], fixes["lat"] = transformer.transform(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())
    rows = usable(fixes)
    _refuse_impossible(fixes.loc[rows, "lon"], fixes.loc[rows, "lat"], source)
    fixes["lon"] = wrap(fixes["lon"])


def _spelt_degrees(text: pd.Series, hemispheres: str) -> pd.Series:
    parts = text.str.extract(
        r"(?i)^(?P<sign>-?)(?P<degrees>[\d.,]+)\s*°?\s*"
        r"(?:(?P<minutes>[\d.,]+)['′]\s*)?"
        r"(?:(?P<seconds>[\d.,]+)[\"″]\s*)?"
        rf"(?P<hemisphere>[{hemispheres}]?)$"
    )
    minutes = numbers(parts["minutes"]).fillna(0)
    seconds = numbers(parts["seconds"]).fillna(0)
    size = numbers(parts["degrees"]) + minutes / 60 + seconds / 3600
    negative = (parts["sign"] == "-") | (parts["hemisphere"].str.upper() == hemispheres[1])
    return size.mask(negative.fillna(False), -size)


def _refuse_impossible(lon: pd.Series, lat: pd.Series, source: str) -> None:
    beyond_pole = lat.abs() > 90
    cause = "is not a possible latitude (-90 to 90)"
    if beyond_pole.mean() > SYSTEMATIC_SHARE:
        swapped = lon.abs().max() <= 90
        cause += "; longitude and latitude look swapped" if swapped else "; if it is projected, give --crs"
    refuse(lat[beyond_pole], source, cause)
    refuse(lon[~lon.between(-180, 360)], source, "is not a possible longitude (-180 to 360)")
