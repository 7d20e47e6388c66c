"""What can stand for each kind of data. The types are quoted, since their libraries are slow to load."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import datetime
    from pathlib import Path

    import geopandas
    import pandas
    import pyproj
    import shapely
    import xarray

    from haulout.support.findings import Result
    from haulout.support.settings import Settings, Table

File: TypeAlias = "str | Path"
Duration: TypeAlias = "str | datetime.timedelta"
Date: TypeAlias = "str | datetime.date"
Position: TypeAlias = "str | tuple[float, float]"
Positions: TypeAlias = "Position | list[Position] | dict[str, Position]"
CrsSource: TypeAlias = "str | int | pyproj.CRS"

TableSource: TypeAlias = "File | pandas.DataFrame"
TrackSource: TypeAlias = "TableSource | list[TableSource] | Result"  # the Result of `prepare`
SpecSource: TypeAlias = "File | Table | Settings"  # a preset's name, a TOML file, its keys, or a Spec
ModelSource: TypeAlias = "File | Result | Settings"  # a model file, "kerguelen", a Fit or a Model
VectorSource: TypeAlias = "File | geopandas.GeoDataFrame | geopandas.GeoSeries | shapely.Geometry"
RasterSource: TypeAlias = "File | xarray.DataArray | xarray.Dataset"
LandSource: TypeAlias = "VectorSource | RasterSource"  # also "global" and "none"
