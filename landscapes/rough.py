"""Great circles in single precision, for the many blurred copies of trips.

They are several times quicker than those of `sphere`, and true to a few metres. Longitudes are taken as differences, so
that the errors do not depend on the meridian.
"""

import numpy as np

from haulout.landscapes import sphere
from haulout.landscapes.sphere import LonLat, wrap


def as_positions(colony: LonLat, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gap, lat = sphere.as_positions((0, _single(colony[1])), np.asarray(places, np.complex64))
    return wrap(colony[0] + gap.astype(float)), lat.astype(float)


def as_places(colony: LonLat, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    return sphere.as_places((0, _single(colony[1])), _single(wrap(lon - colony[0])), _single(lat))


def distance_km(lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray) -> np.ndarray:
    return sphere.distance_km(0, _single(lat), _single(wrap(to_lon - lon)), _single(to_lat))


def _single(degrees: sphere.Numbers) -> np.ndarray:
    return np.asarray(degrees, np.float32)
