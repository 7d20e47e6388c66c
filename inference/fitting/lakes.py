"""Inland water, which the global coastline counts as land: where tagged animals swim is water."""

import numpy as np
import pandas as pd
import shapely

from haulout.inference.model.place import Place
from haulout.landscapes.sphere import KM_PER_DEGREE

MOST_ON_LAND = 0.5  # Errors and haul-outs put some positions on land, but not most of them.
MARGIN_RANGES = 0.1  # The water reaches this share of the longest range beyond the tracks.
DETAIL_MARGINS = 0.1  # The outline keeps no detail finer than this share of that margin.


def with_inland_water(place: Place, own_places: dict[str, Place], steps: pd.DataFrame) -> Place:
    """The place, with water round the tracks of any colony, by name, that the global coastline puts on land."""
    if place.land != "global":
        return place
    lakes = []
    for name, located in steps.dropna(subset="lon").groupby("colony", sort=False):
        own = own_places[str(name)]
        fine, land = own.gridded_land(own.grid())
        if fine.look_up(land, located["lon"].to_numpy(), located["lat"].to_numpy()).mean() > MOST_ON_LAND:
            lakes.append(_round_tracks(own, located))
    if not lakes:
        return place
    return place.changed(water=shapely.to_wkt(shapely.union_all(lakes), rounding_precision=5))


def _round_tracks(place: Place, located: pd.DataFrame) -> object:
    """The area near the tracks, and any that they enclose."""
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
    return shapely.transform(outline, lambda km: km / km_per_degree + colony)
