"""Ways by sea from a colony, as the few corners at which they turn. Places are complex kilometres from the colony."""

import cmath

import numpy as np

from haulout.landscapes.ocean.distances import SeaWays
from haulout.landscapes.sphere import LonLat, as_places
from haulout.support.compiling import compiled

# The way to a place is straight but for its corners. It leaves the last of them on some `heading`,
# and is longer than its ring's distance by some `stretch`.
WAY = np.dtype([("corner", "i4"), ("heading", "f4"), ("stretch", "f4")])
CORNER = np.dtype([*WAY.descr, ("km", "f8"), ("place", "c16")])  # The first is the colony.


def ways_to(nodes: np.ndarray, ways: SeaWays, colony: LonLat) -> tuple[np.ndarray, np.ndarray]:
    """The WAY to each of some nodes, and every CORNER."""
    turning = np.unique(np.append(-1, ways.corners))  # The colony is -1.

    def places_of(some: np.ndarray) -> np.ndarray:
        return as_places(colony, ways.lon[some], ways.lat[some]) * (some >= 0)

    corners = np.zeros(len(turning), CORNER)
    corners["km"][1:] = ways.km[turning[1:]]
    corners["place"] = places_of(turning)
    slots = np.zeros(nodes.shape, WAY)
    for records, ends in ((slots, nodes), (corners[1:], turning[1:])):
        records["corner"] = np.searchsorted(turning, ways.corners[ends])
        records["heading"] = np.angle(places_of(ends) - corners["place"][records["corner"]])
    return slots, corners


@compiled
def follow(ways: np.ndarray, corners: np.ndarray, km: np.ndarray, places: np.ndarray, radii: np.ndarray) -> None:
    """Fill in the place so far along each way, and the one as far from the colony on the heading that it has there."""
    for k in range(len(km)):
        corner = corners[ways[k]["corner"]]
        heading = ways[k]["heading"]
        while corner["km"] > km[k]:
            heading = corner["heading"]
            corner = corners[corner["corner"]]
        onwards = cmath.rect(1.0, heading)
        places[k] = corner["place"] + onwards * (km[k] - corner["km"])
        radii[k] = onwards * km[k]
