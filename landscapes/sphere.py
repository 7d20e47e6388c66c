"""Great circles on one sphere. Positions are in degrees; bearings are radians clockwise from north."""

from typing import Any

import numpy as np

from haulout.support.compiling import inlined

RADIUS_KM = 6371.0088
KM_PER_DEGREE = RADIUS_KM * np.pi / 180


def wrap(lon: Any) -> Any:
    """Longitudes in [-180, 180), unchanged to the last bit if they already are."""
    return lon - 360 * np.floor((lon + 180) / 360)


def wrap_angle(radians: Any) -> Any:
    """Angles in [-pi, pi)."""
    return (radians + np.pi) % (2 * np.pi) - np.pi


@inlined
def towards(sin_lat: Any, cos_lat: Any, sin_gap: Any, cos_gap: Any, sin_to: Any, cos_to: Any) -> tuple[Any, Any, Any]:
    """A target's (east, north, up) components as seen from a point, given the gap in longitude to it."""
    return (
        cos_to * sin_gap,
        cos_lat * sin_to - sin_lat * cos_to * cos_gap,
        sin_lat * sin_to + cos_lat * cos_to * cos_gap,
    )


def course(lon: Any, lat: Any, to_lon: Any, to_lat: Any) -> tuple[Any, Any]:
    """Distance in km and initial bearing from one point to another."""
    lat, to_lat, gap = np.radians(lat), np.radians(to_lat), np.radians(to_lon - lon)
    east, north, up = towards(np.sin(lat), np.cos(lat), np.sin(gap), np.cos(gap), np.sin(to_lat), np.cos(to_lat))
    across = np.sqrt(east * east + north * north)
    return RADIUS_KM * np.arctan2(across * (across > 1e-14), up), np.arctan2(east, north)


def distance_km(lon: Any, lat: Any, to_lon: Any, to_lat: Any) -> Any:
    """Great-circle distance."""
    return course(lon, lat, to_lon, to_lat)[0]


def arrival_bearing(lon: Any, lat: Any, to_lon: Any, to_lat: Any) -> Any:
    """The bearing held on reaching the second point."""
    return wrap_angle(course(to_lon, to_lat, lon, lat)[1] + np.pi)


def destination(lon: Any, lat: Any, bearing: Any, km: Any) -> tuple[Any, Any]:
    """The point reached by following a great circle."""
    lat, arc = np.radians(lat), np.asarray(km) / RADIUS_KM
    north = np.sin(arc) * np.cos(bearing)
    x, y = np.cos(arc) * np.cos(lat) - north * np.sin(lat), np.sin(arc) * np.sin(bearing)
    z = np.cos(arc) * np.sin(lat) + north * np.cos(lat)
    return wrap(lon + np.degrees(np.arctan2(y, x))), np.degrees(np.arctan2(z, np.hypot(x, y)))


def unit_vectors(lon: Any, lat: Any) -> np.ndarray:
    """Points as three-dimensional unit vectors, along a last axis."""
    lon, lat = np.broadcast_arrays(np.radians(lon), np.radians(lat))
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def lon_lat(vectors: np.ndarray) -> tuple[Any, Any]:
    """The points that three-dimensional vectors aim at."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def nearest_km(targets: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Distance from each point to the nearest target, both as unit vectors. Half the globe if there is none."""
    from scipy.spatial import KDTree

    if not len(targets):
        return np.full(points.shape[:-1], np.pi * RADIUS_KM)
    chord = KDTree(targets, leafsize=32, compact_nodes=False, balanced_tree=False).query(points, workers=-1)[0]
    return 2 * RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1))
