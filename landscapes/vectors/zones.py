"""Named zones."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from haulout.errors import HauloutError, check_count, check_names
from haulout.landscapes.grid import Grid
from haulout.landscapes.sphere import wrap
from haulout.landscapes.vectors.edges import EdgeIndex, index_edges
from haulout.landscapes.vectors.polygons import area_km2
from haulout.options.sources import VectorSource

if TYPE_CHECKING:
    import geopandas


@dataclass(frozen=True)
class Zones:
    """Named areas in degrees, cut at 180°. They may overlap."""

    names: tuple[str, ...] = ()
    shapes: tuple[shapely.Geometry, ...] = ()

    @classmethod
    def read(cls, source: VectorSource | Zones | None, name_column: str | int | None = None) -> Zones:
        """Read a vector file or GeoDataFrame. Features that share a name make one zone."""
        if source is None:
            return cls()
        if isinstance(source, Zones):
            return source
        from haulout.landscapes.vectors.reading import read_polygons

        frame = read_polygons(source)
        features: dict[str, list[shapely.Geometry]] = {}
        for name, shape in zip(_feature_names(frame, name_column), frame.geometry, strict=True):
            features.setdefault(name, []).append(shape)
        check_count("zones", len(features), "Merge some, or split the study.")
        return cls(tuple(features), tuple(shapely.union_all(shapes) for shapes in features.values()))

    def __len__(self) -> int:
        return len(self.names)

    def __add__(self, other: Zones) -> Zones:
        if shared := set(self.names) & set(other.names):
            raise HauloutError(f"Two zones are both named '{shared.pop()}'. Rename one.")
        return Zones(self.names + other.names, self.shapes + other.shapes)

    def union(self, names: list[str]) -> shapely.Geometry:
        """The area covered by any of the named zones."""
        check_names("zone", names, self.names)
        return shapely.union_all([self.shapes[self.names.index(name)] for name in names])

    @property
    def areas_km2(self) -> np.ndarray:
        """The true area of each zone."""
        return np.array([area_km2(shape) for shape in self.shapes])

    def named(self, name: str) -> Zones:
        """One of them, alone."""
        check_names("zone", [name], self.names)
        return Zones((name,), (self.shapes[self.names.index(name)],))

    def contain(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Whether each zone (rows) holds each point (columns)."""
        shapes = np.array(self.shapes, object)[:, None]
        shapely.prepare(shapes)
        return shapely.intersects_xy(shapes, wrap(np.asarray(lon)), np.asarray(lat))

    def index(self, grid: Grid) -> EdgeIndex:
        """Index the zones' edges on a grid."""
        return index_edges(self.shapes, grid)


def _feature_names(frame: geopandas.GeoDataFrame, name_column: str | int | None) -> list[str]:
    """Each feature's name, from the stated column or the likeliest one. A feature without one is numbered."""
    columns = [column for column in frame.columns if column != "geometry"]
    if name_column is not None:
        check_names("zone name column", [name_column], columns)
    else:
        name_column = next(iter(_likely_name_columns(frame, columns)), None)
        if name_column is not None:
            _refuse_doubtful_merging(frame[columns], name_column)
    labels = [None] * len(frame) if name_column is None else frame[name_column]
    return [_text(label) or f"zone {number}" for number, label in enumerate(labels, start=1)]


def _likely_name_columns(frame: geopandas.GeoDataFrame, columns: list[str]) -> list[str]:
    """The columns that may hold names, the likeliest first."""
    cells = {column: {_text(label) for label in frame[column]} for column in columns}
    unique = [column for column in columns if len(cells[column]) == len(frame)]
    worded = [column for column in columns if _is_worded(frame[column])]

    def headed(pattern: str, among: list[str]) -> list[str]:
        return [column for column in among if re.search(pattern, str(column), re.IGNORECASE)]

    # A column called ZONE often holds the kind of zone, so it gives way to sites, or to words that tell more apart.
    zone = headed("^zone$", columns)
    zone_or_finer = sorted([*zone, *worded], key=lambda column: -len(cells[column])) if zone else []
    sites = [site for site in headed("^site(.?name)?$", worded) if zone and _splits(frame[site], frame[zone[0]])]
    return [
        *headed("^name$", columns),
        *headed("^zone$", unique),
        *headed("name|label|title", unique),
        *sites,
        *zone_or_finer,
        *headed("name", columns),
        *(column for column in unique if frame[column].dtype.kind in "Oi"),  # text or whole numbers
    ]


def _refuse_doubtful_merging(table: pd.DataFrame, chosen: str) -> None:
    """Features that share a name make one zone, so a column that the user did not choose must plainly hold names."""
    names = table[chosen]
    if names.dtype.kind == "f" and (codes := names[names.duplicated() & (names % 1 > 0)].tolist()):
        raise HauloutError(
            f"Several zones have the number {codes[0]} under '{chosen}', as {codes[0]} and {codes[0]}0 would. "
            f"Store the codes as text or, if they are one zone, give --zone-name {chosen}."
        )
    if str(chosen).lower() == "zone":
        for column in table:
            if _is_worded(table[column]) and _splits(table[column], names):
                raise HauloutError(f"Both '{chosen}' and '{column}' could name the zones. Choose with --zone-name.")


def _splits(column: pd.Series, names: pd.Series) -> bool:
    """Whether a column tells apart features that share a name."""
    pairs = {(_text(name), _text(label)) for name, label in zip(names, column, strict=True) if _text(name)}
    return len(pairs) > len({name for name, _ in pairs})


def _is_worded(column: pd.Series) -> bool:
    return any(re.search(r"[^\W\d]", _text(label)) for label in column)


def _text(label: object) -> str:
    """A cell of a table as text, which is empty if it is missing."""
    return "" if pd.isna(label) is True else str(label).strip()
