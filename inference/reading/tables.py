"""Files of any supported kind as tables, indexed by the row numbers that their users see.

The readers import their libraries only when called, since these are slow to load.
"""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from haulout.errors import HauloutError, check_count, reading
from haulout.inference.reading.spreadsheets import numbered, read_delimited, read_excel


def read_table(source: object) -> pd.DataFrame:
    """The rows of a file or a DataFrame, less the empty ones."""
    if isinstance(source, pd.DataFrame):
        name = "The table"
        table = _from_frame(source)
    elif isinstance(source, str | Path):
        name = str(source)
        with reading(source, "a table of fixes"):
            table = _from_file(Path(source))
    else:
        raise HauloutError(f"Tracks must be files or DataFrames, not {type(source).__name__}.")
    check_count("rows", len(table), "Split the data.", least=0)
    table = table.dropna(how="all")
    if table.empty:
        raise HauloutError(f"{name}: it is empty, with no fixes.")
    return table


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    index_holds_data = any(frame.index.names)
    return numbered(frame.reset_index(drop=not index_holds_data))


def _from_file(path: Path) -> pd.DataFrame:
    path.stat()  # Each library has its own error for a missing file, and this gives one for all.
    reader = READERS.get(path.suffix.lower(), read_delimited)
    return reader(path)


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    check_count("rows", metadata.num_rows, "Split the data.", least=0)
    if b"geo" in (metadata.metadata or {}):
        import geopandas

        return read_table(geopandas.read_parquet(path))
    return read_table(pd.read_parquet(path))


def _read_points(path: Path, layer: str | None = None) -> pd.DataFrame:
    import geopandas

    return numbered(geopandas.read_file(path, layer=layer))


def _read_gpx(path: Path) -> pd.DataFrame:
    return _read_points(path, layer="track_points")


def _read_trajectories(path: Path) -> pd.DataFrame:
    """The tracks.nc of a simulation, in which each seal's positions follow the last seal's."""
    import xarray

    with xarray.open_dataset(path) as data:
        table = data[["time", "lon", "lat"]].to_dataframe()
        animal = data["seal_id"].to_numpy().repeat(data["row_size"])
        return numbered(table.assign(animal_id=animal))


# A file with any other suffix is read as delimited text.
READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    ".xlsx": read_excel,
    ".xlsm": read_excel,
    ".xls": read_excel,
    ".parquet": _read_parquet,
    ".nc": _read_trajectories,
    ".shp": _read_points,
    ".gpkg": _read_points,
    ".geojson": _read_points,
    ".json": _read_points,
    ".fgb": _read_points,
    ".kml": _read_points,
    ".gpx": _read_gpx,
}
