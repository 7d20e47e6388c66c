"""Files of any supported kind as tables, indexed by the row numbers that their users see."""

import csv
import gzip
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from haulout.errors import LIMITS, HauloutError, check_count, reading
from haulout.inference.reading.columns import NAMES, candidates

VECTOR_SUFFIXES = (".shp", ".gpkg", ".geojson", ".json", ".fgb", ".kml", ".gpx")
SEPARATORS = ",;\t| "
HEADER_SEARCH_ROWS = 100


def read_table(source: Any) -> pd.DataFrame:
    """A DataFrame from delimited text, Excel, Parquet, a trajectory NetCDF file, a vector file or a DataFrame."""
    if isinstance(source, pd.DataFrame):
        table = _numbered(source.reset_index(drop=not any(source.index.names)), 1)
    elif not isinstance(source, str | Path):
        raise HauloutError(f"Tracks must be files or DataFrames, not {type(source).__name__}.")
    else:
        with reading(source, "a table of fixes"):
            Path(source).stat()
            table = _READERS.get(Path(source).suffix.lower(), _delimited)(Path(source))
    check_count("rows", len(table), "Split the data.", least=0)
    table = table.dropna(how="all")
    if table.empty:
        raise HauloutError(f"{source if isinstance(source, str | Path) else 'The table'}: it is empty, with no fixes.")
    return table


def _numbered(table: pd.DataFrame, first: int) -> pd.DataFrame:
    return table.set_axis(pd.RangeIndex(first, first + len(table)))


def _header(rows: Iterable[Iterable[Any]]) -> tuple[int, int]:
    """How many known names the likeliest header has, and its row. Titles may stand above it."""
    scores = [sum(bool(candidates(role, row)) for role in NAMES) for row in rows]
    return max(scores, default=0), scores.index(max(scores)) if scores else 0


def _named(table: pd.DataFrame, first: int) -> pd.DataFrame:
    """Take a table's first row as its header. A repeated name stays recognisable, so that it is seen to clash."""
    names = table.iloc[0].fillna("").astype(str).str.strip()
    names += names.groupby(names).cumcount().map(lambda count: " " * count)
    return _numbered(table.iloc[1:].set_axis(list(names), axis=1), first + 1)


def _delimited(path: Path) -> pd.DataFrame:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        top = [line[:10_000] for line in islice(file, HEADER_SEARCH_ROWS)]
        if "\0" in "".join(top):
            raise ValueError("it is not UTF-8 text; save it as CSV UTF-8")
        if not "".join(top).strip():
            return pd.DataFrame()
        splits = {
            sep: [next(csv.reader([line], delimiter=sep, skipinitialspace=True), []) for line in top]
            for sep in SEPARATORS
        }
        headers = {sep: _header(rows) for sep, rows in splits.items()}
        separator = max(SEPARATORS, key=lambda sep: headers[sep][0] if sep != " " else headers[sep][0] / 4)
        if not headers[separator][0]:
            separator = max(SEPARATORS[:-1], key=top[0].count)
        row = headers[separator][1]
        file.seek(0)
        for _ in range(row):
            file.readline()
        table = pd.read_csv(
            file,
            sep=separator,
            names=range(max(map(len, splits[separator][row:]))),
            dtype="string",
            skipinitialspace=True,
            skip_blank_lines=False,
            nrows=LIMITS["rows"] + 2,
        )
    if len(table) > 1 and pd.isna(table.iloc[0, -1]) and table.iloc[1:, -1].notna().all() and table[0].is_unique:
        table.iloc[0] = table.iloc[0].shift()  # R writes row names with no heading above them.
    return _named(table, row + 1)


def _excel(path: Path) -> pd.DataFrame:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype="string")
    headers = {name: _header(sheet.head(HEADER_SEARCH_ROWS).fillna("").to_numpy()) for name, sheet in sheets.items()}
    usable = [name for name, (score, _) in headers.items() if score >= min(3, max(headers.values())[0])]
    if len(usable) > 1:
        raise HauloutError(f"{path}: the sheets {usable} could each hold the fixes. Save each as a file of its own.")
    sheet, row = sheets[usable[0]], headers[usable[0]][1]
    return sheet if sheet.empty else _named(sheet.iloc[row:], row + 1)


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    check_count("rows", metadata.num_rows, "Split the data.", least=0)
    if b"geo" in (metadata.metadata or {}):
        import geopandas

        return read_table(geopandas.read_parquet(path))
    return read_table(pd.read_parquet(path))


def _vector(path: Path) -> pd.DataFrame:
    import geopandas

    return _numbered(geopandas.read_file(path, layer="track_points" if path.suffix.lower() == ".gpx" else None), 1)


def _trajectories(path: Path) -> pd.DataFrame:
    import xarray

    with xarray.open_dataset(path) as data:
        table = data[["time", "lon", "lat"]].to_dataframe()
        return _numbered(table.assign(animal_id=data["seal_id"].to_numpy().repeat(data["row_size"])), 1)


_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    ".xlsx": _excel,
    ".xlsm": _excel,
    ".xls": _excel,
    ".parquet": _parquet,
    ".nc": _trajectories,
    **dict.fromkeys(VECTOR_SUFFIXES, _vector),
}
