"""Named zones, and an index of their edges for finding where steps cross them."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from haulout.errors import HauloutError, check_count, unknown
from haulout.landscapes.grid import Grid

EDGE = np.dtype([("x0", "f8"), ("y0", "f8"), ("x1", "f8"), ("y1", "f8"), ("zone", "i8")])
LONGEST_EDGE = 0.5  # in cells


class EdgeIndex(NamedTuple):
    """Zone edges in cell units, with the inside on their left, sorted by the cell of their midpoint.

    `first[row, column]` is the first edge of a cell. The index has `margin` extra columns on each side, so that a
    step over the seam of a global grid needs no cutting, and an extra row above and below.
    """

    edges: np.ndarray
    first: np.ndarray
    margin: int


@dataclass(frozen=True)
class Zones:
    """Named areas in degrees, cut at 180°. They may overlap."""

    names: tuple[str, ...] = ()
    shapes: tuple[Any, ...] = ()

    @classmethod
    def read(cls, source: Any, name_column: str | None = None) -> "Zones":
        """Read a vector file or GeoDataFrame. Features that share a name make one zone."""
        if source is None or isinstance(source, Zones):
            return source or cls()
        import shapely

        from haulout.landscapes.vectors.polygons import read_polygons

        frame = read_polygons(source)
        columns = [column for column in frame.columns if column != "geometry"]
        if name_column is not None and name_column not in columns:
            raise unknown("zone name column", name_column, columns)
        named = [c for c in columns if re.fullmatch("(?i)name|zone", str(c))]
        named += [c for c in columns if re.search("(?i)name|label|title", str(c)) and frame[c].is_unique]
        named += [c for c in columns if re.search("(?i)name", str(c))]
        named += [c for c in columns if frame[c].is_unique and frame[c].dtype.kind in "Oi"]
        labels = frame[name_column or named[0]] if name_column or named else [None] * len(frame)
        groups: dict[str, list[Any]] = {}
        for i, (label, shape) in enumerate(zip(labels, frame.geometry, strict=True)):
            missing = label is None or label != label or not str(label).strip()
            groups.setdefault(f"zone {i + 1}" if missing else str(label).strip(), []).append(shape)
        check_count("zones", len(groups), "Merge some, or split the study.")
        return cls(tuple(groups), tuple(shapely.union_all(shapes) for shapes in groups.values()))

    def __len__(self) -> int:
        return len(self.names)

    def __add__(self, other: "Zones") -> "Zones":
        if shared := set(self.names) & set(other.names):
            raise HauloutError(f"Two zones are both named '{shared.pop()}'. Rename one.")
        return Zones(self.names + other.names, self.shapes + other.shapes)

    def union(self, names: list[str]) -> Any:
        """The area covered by any of the named zones."""
        import shapely

        for name in names:
            if name not in self.names:
                raise unknown("zone", name, self.names)
        return shapely.union_all([self.shapes[self.names.index(name)] for name in names])

    @property
    def areas_km2(self) -> np.ndarray:
        from haulout.landscapes.vectors.polygons import area_km2

        return np.array([area_km2(shape) for shape in self.shapes])

    def contain(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Whether each zone (rows) holds each point (columns)."""
        import shapely

        from haulout.landscapes.sphere import wrap

        return np.array([shapely.intersects_xy(shape, wrap(lon), lat) for shape in self.shapes]).reshape(-1, len(lon))

    def index(self, grid: Grid) -> EdgeIndex:
        """Index the zones' edges on a grid."""
        margin = grid.nx // 2 + 2 if grid.wraps else 2
        width, height = grid.nx + 2 * margin, grid.ny + 2
        edges = np.concatenate([np.zeros(0, EDGE), *(self._edges(i, grid, margin) for i in range(len(self)))])
        column = np.floor((edges["x0"] + edges["x1"]) / 2).astype(int) + margin
        cell = (np.floor((edges["y0"] + edges["y1"]) / 2).astype(int) + 1) * (width + 1) + column
        counts = np.bincount(cell, minlength=height * (width + 1))
        first = (np.cumsum(counts) - counts).astype(np.int32).reshape(height, width + 1)
        return EdgeIndex(edges[np.argsort(cell, kind="stable")], first, margin)

    def _edges(self, zone: int, grid: Grid, margin: int) -> np.ndarray:
        import shapely

        from haulout.landscapes.vectors.polygons import polygon_parts, repeated

        west, _, east, _ = grid.bounds
        shape = repeated(self.shapes[zone], west - (margin - 1) * grid.dlon, east + (margin - 1) * grid.dlon)
        # The nudge keeps round-numbered edges off round-numbered positions, where inside and outside would tie.
        nudge = np.array([1e-8 * np.pi, 1e-8 * np.e])
        shape = shapely.transform(shape, lambda xy: (xy - [west, grid.south]) / [grid.dlon, grid.dlat] - nudge)
        parts = polygon_parts(shape.intersection(shapely.box(-margin, -0.5, grid.nx + margin, grid.ny + 0.5)))
        rings = shapely.get_rings(shapely.segmentize(shapely.orient_polygons(parts), LONGEST_EDGE))
        points, ring = shapely.get_coordinates(rings, return_index=True)
        joined = np.flatnonzero(ring[1:] == ring[:-1])
        columns = [*points[joined].T, *points[joined + 1].T, np.full(len(joined), zone)]
        return np.asarray(np.rec.fromarrays(columns, dtype=EDGE)).view(EDGE)
