"""Great circles on one sphere. Positions are in degrees; bearings are radians clockwise from north.

The functions broadcast as NumPy's do. Like NumPy's, they give a number for numbers and a pandas Series for a Series,
so the results that callers use in those ways have no one type.
"""

import math
from typing import Any, TypeAlias, TypeVar

import numpy as np

from haulout.support.compiling import inlined

LonLat: TypeAlias = tuple[float, float]
Numbers: TypeAlias = float | np.ndarray
Alike = TypeVar("Alike", float, np.ndarray)  # numbers for numbers, and arrays for arrays

RADIUS_KM = 6371.0088  # the Earth's mean radius
KM_PER_DEGREE = RADIUS_KM * np.pi / 180
SAME_POINT_RADIANS = 1e-14  # Rounding can put a point this far from itself, and that distance must come out as 0.
FURTHEST_LAT = 90.001  # a pole, with room for the rounding in a file
FURTHEST_LON = 720  # Files may count longitude on past 360°, as from 20° to 380°.


def wrap(lon: Alike) -> Alike:
    """Longitudes in [-180, 180), unchanged to the last bit if they already are."""
    return lon - 360 * np.floor((lon + 180) / 360)


def wrap_angle(radians: Alike) -> Alike:
    """Angles in [-pi, pi)."""
    return (radians + np.pi) % (2 * np.pi) - np.pi


def whole_degrees(bearings: np.ndarray) -> np.ndarray:
    """Bearings to the nearest degree, from 0 to 359, as the rows of a table by bearing."""
    return np.rint(np.degrees(bearings)).astype(int) % 360


def could_be_degrees(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether coordinates are small enough to be longitudes and latitudes."""
    return bool(np.all(np.abs(y) <= FURTHEST_LAT) and np.all(np.abs(x) <= FURTHEST_LON))


@inlined
def towards(
    sin_lat: Alike, cos_lat: Alike, sin_gap: Alike, cos_gap: Alike, sin_to: Alike, cos_to: Alike
) -> tuple[Alike, Alike, Alike]:
    """A target's (east, north, up) components as seen from a point.

    It takes the sine and cosine of the point's latitude, of the gap in longitude, and of the target's latitude.
    """
    east = cos_to * sin_gap
    north = cos_lat * sin_to - sin_lat * cos_to * cos_gap
    up = sin_lat * sin_to + cos_lat * cos_to * cos_gap
    return east, north, up


def course(lon: Numbers, lat: Numbers, to_lon: Numbers, to_lat: Numbers) -> tuple[Any, Any]:
    """Distance in km and initial bearing from one point to another."""
    km, east, north, _ = _sighting(lon, lat, to_lon, to_lat)
    return km, np.arctan2(east, north)


def _sighting(lon: Numbers, lat: Numbers, to_lon: Numbers, to_lat: Numbers) -> tuple[Any, Any, Any, Any]:
    """The distance in km, and the east and north components of the way there with their length."""
    lat = np.radians(lat)
    to_lat = np.radians(to_lat)
    gap = np.radians(to_lon - lon)
    east, north, up = towards(np.sin(lat), np.cos(lat), np.sin(gap), np.cos(gap), np.sin(to_lat), np.cos(to_lat))
    across = np.sqrt(east * east + north * north)
    across = np.where(across <= SAME_POINT_RADIANS, 0, across)
    return RADIUS_KM * np.arctan2(across, up), east, north, across


def distance_km(lon: Numbers, lat: Numbers, to_lon: Numbers, to_lat: Numbers) -> Any:
    """Great-circle distance."""
    return _sighting(lon, lat, to_lon, to_lat)[0]


def arrival_bearing(lon: Numbers, lat: Numbers, to_lon: Numbers, to_lat: Numbers) -> np.ndarray:
    """The bearing held on reaching the second point."""
    _, bearing_back = course(to_lon, to_lat, lon, lat)
    return wrap_angle(bearing_back + np.pi)


def destination(lon: Numbers, lat: Numbers, bearing: Numbers, km: Numbers) -> tuple[np.ndarray, np.ndarray]:
    """The point reached by following a great circle."""
    arc = np.asarray(km) / RADIUS_KM
    across = np.sin(arc)
    return _sighted(lon, lat, across * np.sin(bearing), across * np.cos(bearing), np.cos(arc))


def _sighted(lon: Numbers, lat: Numbers, east: Numbers, north: Numbers, up: Numbers) -> tuple[np.ndarray, np.ndarray]:
    """The point that has these components, as seen from another."""
    lat = np.radians(lat)
    # The end as a unit vector, on a globe turned so that the start has longitude 0.
    x = up * np.cos(lat) - north * np.sin(lat)
    z = up * np.sin(lat) + north * np.cos(lat)
    gap, to_lat = _angles(x, east, z)
    return wrap(lon + gap), to_lat


def unit_vectors(lon: Numbers, lat: Numbers) -> np.ndarray:
    """Points as three-dimensional unit vectors, along a last axis."""
    lon, lat = np.broadcast_arrays(np.radians(lon), np.radians(lat))
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def lon_lat(vectors: np.ndarray) -> tuple[Any, Any]:
    """The points that three-dimensional vectors aim at."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return _angles(x, y, z)


def as_places(colony: tuple[Numbers, Numbers], lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Complex numbers of kilometres from the colony, whose angles are their bearings."""
    km, east, north, across = _sighting(*colony, lon, lat)
    return np.where(across, km / np.where(across, across, 1) * (north + 1j * east), km)


def as_positions(colony: tuple[Numbers, Numbers], places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes and latitudes."""
    km = np.abs(places)
    across_for_km = np.sin(km / RADIUS_KM) / np.where(km, km, 1)
    return _sighted(*colony, across_for_km * places.imag, across_for_km * places.real, np.cos(km / RADIUS_KM))


def nearest_km(targets: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Distance from each point to the nearest target, both as unit vectors. Half the globe if there is none."""
    return nearest(targets, points)[0] if len(targets) else np.full(points.shape[:-1], np.pi * RADIUS_KM)


def nearest(targets: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the distance to the nearest target and that target's number. Both are unit vectors."""
    from scipy.spatial import KDTree

    # The tree is used once, so these settings make it quick to build.
    tree = KDTree(targets, leafsize=32, compact_nodes=False, balanced_tree=False)
    chord, numbers = tree.query(points, workers=-1)
    return chord_km(chord), numbers


def chord_km(chord: np.ndarray) -> np.ndarray:
    """The great-circle distance between unit vectors that are this far apart."""
    return 2 * RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1))


def chord_of(km: float) -> float:
    """The inverse of `chord_km`."""
    return 2 * math.sin(min(km / RADIUS_KM, math.pi) / 2)


def _angles(x: np.ndarray, y: Numbers, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of a vector."""
    lon = np.degrees(np.arctan2(y, x))
    lat = np.degrees(np.arctan2(z, np.sqrt(x * x + y * y)))
    return lon, lat
