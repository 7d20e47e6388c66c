"""The rule by which agencies apportion a site's animals when they have no tracks."""

import numpy as np
import pandas as pd
import shapely

from haulout.landscapes.colonies import positions_of
from haulout.landscapes.ocean.rings import Rings
from haulout.landscapes.sphere import lon_lat, nearest_km, unit_vectors
from haulout.scenarios.study.plan import Plan

LEAST_RANGES = 0.01  # A zone that is centred on a colony counts as this far from it.
EDGE_POINTS = 200  # about this many along a zone's edge show whether a colony is within range of it


def usual_shares(plan: Plan, scenario: str) -> pd.Series:
    """By zone and colony: its size, over its squared distance by sea to the zone's centre, over its share of sea.

    That share is of the area within the longest tagged range. A colony with none of the zone in that range gets
    nothing, and a zone that is beyond every colony has no shares.
    """
    planned = plan.scenarios[scenario]
    simulators = planned.simulators
    lon, lat = positions_of(simulator.colony for simulator in simulators.values())
    centres = np.array([_centre(shape) for shape in plan.zones.shapes]).T
    edges_km = np.array([nearest_km(_edge(shape), unit_vectors(lon, lat)) for shape in plan.zones.shapes])
    edges_km[np.array(plan.zones.contain(lon, lat))] = 0

    weights = np.zeros(edges_km.shape)
    for number, (name, simulator) in enumerate(simulators.items()):
        model = plan.models[planned.models[name]].model
        range_km = model.site.range_km * (simulator.untagged.size_factor if simulator.untagged else 1)
        rings = simulator.rings if simulator.untagged else Rings.of(simulator.ocean, range_km, model.gait)
        km = np.maximum(rings.sea_km(*centres), LEAST_RANGES * range_km)
        weights[:, number] = planned.sizes[name] / km**2 / rings.sea_share(range_km) * (edges_km[:, number] <= range_km)
    with np.errstate(invalid="ignore"):
        shares = weights / weights.sum(axis=1, keepdims=True)
    return pd.Series(shares.ravel(), pd.MultiIndex.from_product([plan.zones.names, list(simulators)]))


def _centre(shape: shapely.Geometry) -> tuple[float, float]:
    """Its parts are averaged as vectors, which is right across 180°."""
    parts = shapely.get_parts(shape)
    return lon_lat(shapely.area(parts) @ unit_vectors(*shapely.get_coordinates(shapely.centroid(parts)).T))


def _edge(shape: shapely.Geometry) -> np.ndarray:
    return unit_vectors(*shapely.get_coordinates(shape.segmentize(shape.length / EDGE_POINTS)).T)
