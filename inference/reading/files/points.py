"""Vector files of points. geopandas is imported only when one is read, since it is slow to load."""

from pathlib import Path

import pandas as pd

from haulout.inference.reading.files.spreadsheets import numbered


def read_layers(path: Path) -> dict[str, pd.DataFrame]:
    """Every layer, by its name. One of lines or polygons gives an empty table."""
    import geopandas

    layers = {name: numbered(geopandas.read_file(path, layer=name)) for name in geopandas.list_layers(path)["name"]}
    return {name: layer if len(layers) == 1 or _may_be_points(layer) else layer[:0] for name, layer in layers.items()}


def read_gpx(path: Path) -> pd.DataFrame:
    """The points of the tracks, under the tracks' names if they have any, or else the waypoints."""
    import geopandas

    points = numbered(geopandas.read_file(path, layer="track_points"))
    if points.empty:
        return numbered(geopandas.read_file(path, layer="waypoints"))
    names = geopandas.read_file(path, layer="tracks", ignore_geometry=True)["name"]
    if names.notna().any():
        names = names.fillna(pd.Series([f"{path.stem} {number + 1}" for number in names.index]))
        points["animal_id"] = points["track_fid"].map(names)
    return points


def _may_be_points(layer: pd.DataFrame) -> bool:
    return "geometry" not in layer or layer.geom_type.eq("Point").any()
