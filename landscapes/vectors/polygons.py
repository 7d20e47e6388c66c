"""Vector files in any CRS as plain longitude-latitude polygons, cut at 180°."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate

from haulout.errors import HauloutError, reading
from haulout.landscapes.sphere import KM_PER_DEGREE
from haulout.support.settings import split_source


def read_polygons(source: Any) -> Any:
    """Read a vector file, GeoDataFrame or shapely geometry (in degrees) into a GeoDataFrame in degrees."""
    import geopandas

    label = source if isinstance(source, str | Path) else "The polygons"
    if isinstance(source, shapely.Geometry):
        source = geopandas.GeoSeries([source], crs=4326)
    if isinstance(source, geopandas.GeoSeries):
        source = geopandas.GeoDataFrame(geometry=source)
    if not isinstance(source, geopandas.GeoDataFrame):
        with reading(source, "a vector file"):
            path, layer = split_source(str(source))
            Path(path).stat()
            if layer is None and len(layers := geopandas.list_layers(path).dropna()["name"]) > 1:
                raise HauloutError(f"{path}: name the layer, as FILE:LAYER. It holds: {', '.join(layers)}.")
            source = geopandas.read_file(path, layer=layer)
    if not isinstance(source, geopandas.GeoDataFrame) or source.empty:
        raise HauloutError(f"{label}: there are no polygons in it.")
    if source.crs is None:
        raise HauloutError(f"{label}: there is no coordinate system. Add the .prj file, or set the CRS in a GIS.")
    shapes = [_in_degrees(shape, source.crs, f"{label}, feature {i + 1}") for i, shape in enumerate(source.geometry)]
    return geopandas.GeoDataFrame(source.drop(columns=source.geometry.name), geometry=shapes, crs=4326)


def polygon_parts(shape: Any) -> np.ndarray:
    """The single polygons in any geometries, without stray lines or points."""
    parts = np.atleast_1d(np.asarray(shape, dtype=object))
    while np.any(shapely.get_type_id(parts) > shapely.GeometryType.POLYGON):
        parts = shapely.get_parts(parts)
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)]


def repeated(shape: Any, west: float, east: float) -> Any:
    """A shape repeated every 360° and clipped to a span of longitude."""
    turns = range(int((west - shape.bounds[2]) // 360), int((east - shape.bounds[0]) // 360) + 1)
    copies = [translate(shape, 360 * turn) for turn in turns]
    clipped = shapely.intersection(copies, shapely.box(west, -90, east, 90))
    return shapely.union_all(polygon_parts(clipped))


def area_km2(shape: Any) -> float:
    """The true area of a longitude-latitude shape."""

    def equal_area(points: np.ndarray) -> np.ndarray:
        return np.column_stack([points[:, 0], np.degrees(np.sin(np.radians(points[:, 1])))])

    return float(shapely.transform(shapely.segmentize(shape, 0.1), equal_area).area * KM_PER_DEGREE**2)


def _in_degrees(shape: Any, crs: Any, label: str) -> Any:
    import pyproj

    parts = polygon_parts(shape)
    if not len(parts):
        raise HauloutError(f"{label}: this is not a polygon. Give points and lines a buffer first.")
    project = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
    pieces = []
    for part in parts:
        if crs.is_projected:  # Straight edges on a projection are curves in degrees.
            part = shapely.segmentize(part, part.length / 2000)
        outer, *holes = (
            _ring(project(*shapely.get_coordinates(ring).T), crs.is_projected, label)
            for ring in shapely.get_rings(part)
        )
        pieces.append(shapely.difference(outer, shapely.union_all(holes)) if holes else outer)
    whole = shapely.union_all(polygon_parts(pieces))
    if whole.is_empty:
        raise HauloutError(f"{label}: the polygon has no area.")
    return whole


def _ring(points: Any, projected: bool, label: str) -> Any:
    """The area inside a ring, which may cross 180° or circle a pole."""
    lon, lat = points
    if not (np.all(np.abs(lat) <= 90.001) and np.all(np.abs(lon) <= 720)):
        raise HauloutError(f"{label}: the coordinates do not fit the stated coordinate system.")
    if projected or _crosses_seam(lon, lat, label):
        lon = np.unwrap(lon, period=360)
        if abs(lon[-1] - lon[0]) > 180:
            pole = np.copysign(90, lat.mean())
            lon, lat = np.append(lon, [lon[-1], lon[0]]), np.append(lat, [pole, pole])
    area = shapely.union_all(polygon_parts(shapely.make_valid(shapely.polygons(np.column_stack([lon, lat])))))
    return area if area.is_empty or np.abs(lon).max() <= 180 else repeated(area, -180, 180)


def _crosses_seam(lon: np.ndarray, lat: np.ndarray, label: str) -> bool:
    """Whether a ring's edges of over 180° are short hops over the seam, or are as long as they look."""
    seam = (0, 360) if lon.max() > 180.001 else (-180, 180)
    on_seam, jumps = np.isclose(lon, seam[0], atol=1e-3) | np.isclose(lon, seam[1]), np.abs(np.diff(lon))
    along_pole = (np.abs(lat[1:]) > 89.9) & (np.abs(lat[:-1]) > 89.9)
    ends_on_seam = on_seam[1:].astype(int) + on_seam[:-1]
    free, half = (jumps[(jumps > 180) & (ends_on_seam == count) & ~along_pole] for count in (0, 1))
    near = [np.any(~on_seam & (np.abs(lon - side) < 90)) for side in seam]
    if np.any(free < 270) or (not len(free) and np.any(half >= 270) and not all(near)):
        raise HauloutError(
            f"{label}: an edge spans {np.append(free, half).min():.0f}° of longitude and could run either way round "
            "the globe. Add a vertex along it."
        )
    tangled = np.any(jumps > 180) and not along_pole.any() and not shapely.is_simple(shapely.linestrings(lon, lat))
    return bool(len(free) or np.any(half >= 270) or tangled)
