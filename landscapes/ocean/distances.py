"""Distances by sea from a colony. The passages zigzag from cell to cell, so each way is pulled tight round the land."""

import math
from typing import NamedTuple

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.passages import Passages
from haulout.landscapes.ocean.ways import in_sight
from haulout.landscapes.sphere import RADIUS_KM, LonLat, unit_vectors
from haulout.support.compiling import compiled

FLYING_KM_PER_DAY = 15 * 24  # No animal swims so fast for long.
FREE_DAYS = 20 / 1440  # A flying animal's detour is not counted if it takes only so long,
MOST_FREE_FACTOR = 2.5  # and makes the way only so many times longer.


class Gait(NamedTuple):
    """A fast step of the animals, and the days that it takes."""

    step_km: float
    step_days: float

    def counted_km(self, sea_km: np.ndarray, straight_km: np.ndarray) -> np.ndarray:
        """Distances by sea, less any brief detour in flight. A small island hides no water from a bird."""
        km_per_day = self.step_km / self.step_days
        free_km = FREE_DAYS * km_per_day if km_per_day > FLYING_KM_PER_DAY else 0
        return np.minimum(np.maximum.reduce([straight_km, sea_km - free_km, sea_km / MOST_FREE_FACTOR]), sea_km)


class SeaWays(NamedTuple):
    """By node of some passages: its position, its distance by sea, and the next corner on its way to the colony.

    The distance is infinite where there is no way. The corner is -1 where the colony is in sight.
    """

    lon: np.ndarray
    lat: np.ndarray
    km: np.ndarray
    corners: np.ndarray

    @classmethod
    def of(cls, passages: Passages, grid: Grid, colony: LonLat) -> "SeaWays":
        nodes = passages.nodes
        lon, lat = grid.refined(passages.refinement).positions(nodes["x"].astype(float), nodes["y"].astype(float))
        reached = np.flatnonzero(np.isfinite(nodes["km"]))
        nearest_first = reached[np.argsort(nodes["km"][reached])]
        root = nearest_first[0]
        vectors = np.zeros((len(nodes), 3))
        vectors[reached] = unit_vectors(lon[reached], lat[reached])
        vectors[root] = unit_vectors(*colony)
        km = np.full(len(nodes), np.inf)
        corners = np.full(len(nodes), root)
        km[root] = 0
        _pull_tight(passages, nearest_first[1:], vectors, km, corners)
        return cls(lon, lat, km, np.where(corners == root, -1, corners))


@compiled
def _pull_tight(
    passages: Passages, nearest_first: np.ndarray, vectors: np.ndarray, km: np.ndarray, corners: np.ndarray
) -> None:
    """A node keeps its parent's corner if it can see it. If it cannot, the parent is its corner."""
    nodes = passages.nodes
    for node in nearest_first:
        parent = np.int64(nodes[node]["parent"])
        corner = corners[parent]
        x, y = np.float64(nodes[node]["x"]), np.float64(nodes[node]["y"])
        if not in_sight(passages, x, y, np.float64(nodes[corner]["x"]), np.float64(nodes[corner]["y"])):
            corner = parent
        squared = 0.0
        for axis in range(3):
            squared += (vectors[node, axis] - vectors[corner, axis]) ** 2
        corners[node] = corner
        km[node] = km[corner] + 2 * RADIUS_KM * math.asin(min(math.sqrt(squared) / 2, 1.0))
