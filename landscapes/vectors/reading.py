"""Vector files in any CRS as plain longitude-latitude polygons, cut at 180°."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from haulout.errors import HauloutError, reading
from haulout.landscapes.vectors.polygons import polygon_parts, polygon_union
from haulout.landscapes.vectors.rings import inside_ring
from haulout.options.sources import File, VectorSource
from haulout.support.settings import split_source

if TYPE_CHECKING:
    import geopandas
    import pyproj

OUTLINE_PIECES = 2000  # Straight edges on a projection are curves in degrees, so an outline is cut up this finely.


def read_polygons(source: VectorSource) -> geopandas.GeoDataFrame:
    """Read a vector file, GeoDataFrame or shapely geometry (in degrees) into a GeoDataFrame in degrees."""
    import geopandas

    label = source if isinstance(source, str | Path) else "The polygons"
    frame = _as_frame(source)
    if not isinstance(frame, geopandas.GeoDataFrame) or frame.empty:
        raise HauloutError(f"{label}: there are no polygons in it.")
    if frame.crs is None:
        raise HauloutError(f"{label}: there is no coordinate system. Add the .prj file, or set the CRS in a GIS.")
    shapes = [
        _in_degrees(shape, frame.crs, f"{label}, feature {number}")
        for number, shape in enumerate(frame.geometry, start=1)
    ]
    return geopandas.GeoDataFrame(frame.drop(columns=frame.geometry.name), geometry=shapes, crs="EPSG:4326")


def _as_frame(source: VectorSource) -> geopandas.GeoDataFrame:
    import geopandas

    if isinstance(source, shapely.Geometry):
        return geopandas.GeoDataFrame(geometry=[source], crs="EPSG:4326")
    if isinstance(source, geopandas.GeoSeries):
        return geopandas.GeoDataFrame(geometry=source)
    if isinstance(source, geopandas.GeoDataFrame):
        return source
    return _read_file(source)


def _read_file(source: File) -> geopandas.GeoDataFrame:
    """Read FILE or FILE:LAYER. A file that has no geometry comes back as a plain table."""
    import geopandas

    with reading(source, "a vector file"):
        path, layer = split_source(str(source))
        Path(path).stat()  # A missing file then gets our plain message, not the driver's.
        if layer is None:
            layers = geopandas.list_layers(path).dropna()["name"]  # Plain tables have no geometry type.
            if len(layers) > 1:
                raise HauloutError(f"{path}: name the layer, as FILE:LAYER. It holds: {', '.join(layers)}.")
        frame = geopandas.read_file(path, layer=layer)
        if Path(path).suffix.lower() in (".json", ".geojson"):
            _check_no_feature_skipped(Path(path), len(frame))
        return frame


def _check_no_feature_skipped(path: Path, features_read: int) -> None:
    """The driver passes over a feature whose type is misspelt, without a word."""
    written = len(re.findall(rb'"geometry"\s*:\s*\{', path.read_bytes()))
    if written > features_read:
        raise HauloutError(
            f'{path}: only {features_read} of its {written} features can be read. Each needs "type": "Feature".'
        )


def _in_degrees(shape: shapely.Geometry, crs: pyproj.CRS, label: str) -> shapely.Geometry:
    """One feature's area in longitude and latitude."""
    import pyproj

    parts = polygon_parts(shape)
    if not len(parts):
        raise HauloutError(f"{label}: this is not a polygon. Give points and lines a buffer first.")
    to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    whole = polygon_union([_part_in_degrees(part, to_degrees, crs.is_projected, label) for part in parts])
    if whole.is_empty:
        raise HauloutError(f"{label}: the polygon has no area.")
    return whole


def _part_in_degrees(
    part: shapely.Polygon, to_degrees: pyproj.Transformer, projected: bool, label: str
) -> shapely.Geometry:
    """A single polygon, taken ring by ring, since each ring may cross 180° or circle a pole."""
    if projected:
        part = shapely.segmentize(part, part.length / OUTLINE_PIECES)
    areas = []
    for ring in shapely.get_rings(part):
        x, y = shapely.get_coordinates(ring).T
        lon, lat = to_degrees.transform(x, y)
        areas.append(inside_ring(lon, lat, projected, label))
    return areas[0] if len(areas) == 1 else _nested(np.array(areas))


def _nested(areas: np.ndarray) -> shapely.Geometry:
    """The area of a polygon's rings. Some programs list further patches among its holes, or its outer ring last.

    So a ring is a hole if it lies inside an odd number of larger ones.
    """
    outer, inner = shapely.STRtree(shapely.point_on_surface(areas)).query(areas, predicate="contains")
    sizes = shapely.area(areas)
    depths = np.bincount(inner[sizes[outer] > sizes[inner]], minlength=len(areas))
    whole = shapely.Polygon()
    for depth in np.unique(depths):
        combine = shapely.difference if depth % 2 else shapely.union
        whole = combine(whole, shapely.union_all(areas[depths == depth]))
    return whole
