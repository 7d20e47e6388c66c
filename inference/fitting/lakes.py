"""Inland water, which the global coastline counts as land: where tagged animals swim is water."""

import numpy as np
import pandas as pd

from haulout.inference.model.place import Place
from haulout.landscapes.sphere import KM_PER_DEGREE

MOST_ON_LAND = 0.5  # Errors and haul-outs put some positions on land, but not most of them.
MARGIN_RANGES = 0.1  # The water reaches this share of the longest range beyond the tracks.
DETAIL_MARGINS = 0.1  # The outline keeps no detail finer than this share of that margin.


def with_inland_water(place: Place, steps: pd.DataFrame) -> Place:
    """The place, with water round the tracks if the global coastline puts them on land."""
    if place.land != "global":
        return place
    fine, land = place.gridded_land(place.grid())
    located = steps.dropna(subset="lon")
    if fine.look_up(land, located["lon"].to_numpy(), located["lat"].to_numpy()).mean() <= MOST_ON_LAND:
        return place
    return place.changed(water=_round_tracks(place, located))


def _round_tracks(place: Place, located: pd.DataFrame) -> str:
    """The area near the tracks, and any that they enclose, as WKT."""
    import shapely

    km_per_degree = KM_PER_DEGREE * np.array([np.cos(np.radians(place.lat)), 1])
    colony = np.array(place.colony)
    paths = [
        shapely.LineString((np.vstack([colony, trip[["lon", "lat"]]]) - colony) * km_per_degree)
        for _, trip in located.groupby(located["first"].cumsum())
    ]
    margin_km = MARGIN_RANGES * place.range_km
    detail_km = DETAIL_MARGINS * margin_km
    near = shapely.union_all(shapely.buffer(shapely.simplify(paths, detail_km), margin_km))
    outline = shapely.Polygon(near.exterior).simplify(detail_km)
    return shapely.to_wkt(shapely.transform(outline, lambda km: km / km_per_degree + colony), rounding_precision=5)
