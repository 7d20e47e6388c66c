"""All that a term can depend on: an animal's pose, and the environment round it.

A real fix and a simulated seal each have the fields of a pose, so one function computes a term for both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from haulout.landscapes.rasters.fields import Fields
from haulout.landscapes.sphere import towards
from haulout.support.compiling import inlined

Pose = np.void  # a record with these fields
POSE_FIELDS = [
    ("lon", "f8"),  # degrees, rising from the map's west edge
    ("lat", "f8"),
    ("sin_lat", "f8"),
    ("cos_lat", "f8"),
    ("sin_gap", "f8"),  # of its longitude east of the colony
    ("cos_gap", "f8"),
    ("sin_bearing", "f8"),  # of its trip's bearing from the colony
    ("cos_bearing", "f8"),
    ("east", "f8"),  # its last heading, as a unit vector
    ("north", "f8"),
    ("reach_km", "f8"),  # of its trip
    ("time", "f8"),  # days since 1970
    ("days_at_sea", "f8"),
    ("departure_day", "f8"),  # the day of the season on which it left
]


class Environment(NamedTuple):
    """The colony, the layers, and the routes home on the map grid."""

    sin_colony_lat: float
    cos_colony_lat: float
    fields: Fields  # the distance to the coast, and then each layer
    route: np.ndarray  # as in Ocean
    detours: np.ndarray
    first_route_row: int  # the map cell at which those two begin
    first_route_column: int
    refinement: int
    west: float
    south: float
    cells_per_lon: float
    cells_per_lat: float


def set_position(pose: np.ndarray, colony_lon: float, west: float, lon: ArrayLike, lat: ArrayLike) -> None:
    """Put poses at positions in degrees, on a map whose edge is at `west`."""
    pose["lon"] = west + np.subtract(lon, west) % 360
    pose["lat"] = lat
    for name, degrees in (("lat", pose["lat"]), ("gap", pose["lon"] - colony_lon)):
        pose[f"sin_{name}"] = np.sin(np.radians(degrees))
        pose[f"cos_{name}"] = np.cos(np.radians(degrees))


def set_course(pose: np.ndarray, heading: ArrayLike, bearing: ArrayLike) -> None:
    """Give poses their last heading and their trip's bearing, in radians."""
    pose["east"] = np.sin(heading)
    pose["north"] = np.cos(heading)
    pose["sin_bearing"] = np.sin(bearing)
    pose["cos_bearing"] = np.cos(bearing)


@inlined
def map_position(pose: Pose, environment: Environment) -> tuple[float, float]:
    """In map cells from the grid's south-west corner."""
    x = (pose["lon"] - environment.west) * environment.cells_per_lon
    y = (pose["lat"] - environment.south) * environment.cells_per_lat
    return x, y


@inlined
def colony_vector(pose: Pose, environment: Environment) -> tuple[float, float, float]:
    """The colony's (east, north, up) as the animal sees it. `up` is the cosine of the angle between the two."""
    return towards(
        pose["sin_lat"],
        pose["cos_lat"],
        -pose["sin_gap"],
        pose["cos_gap"],
        environment.sin_colony_lat,
        environment.cos_colony_lat,
    )
