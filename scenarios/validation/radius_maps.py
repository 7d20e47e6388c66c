"""The foraging-radius map that agencies use: other colonies' distances, spread evenly over the sea round this one."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from haulout.inference.model.grounds.itinerary import evenly
from haulout.landscapes.ocean.rings import Rings
from haulout.landscapes.sphere import LonLat, distance_km
from haulout.simulator.results.trip_samples import Sample

WIDTHS = 2 ** np.arange(-5, 1.1, 0.5)  # of the kernel on distance, as shares of the median distance
POWERS = (0, 0.5, 1)  # of the distance, by which that width grows
LEVELS = evenly(400)  # So many quantiles stand for the distances.
SEA_RANGES = 1.6  # The map is cut to the sea within this many times the longest of them.


class Setting(NamedTuple):
    by_sea: bool
    width: float
    power: float


SETTINGS = [Setting(*values) for values in itertools.product((False, True), WIDTHS.tolist(), POWERS)]


class Distances(NamedTuple):
    """Time at sea by distance from its colony."""

    straight: Sample
    by_sea: Sample

    @classmethod
    def pooled(cls, parts: list["Distances"]) -> "Distances":
        return cls(*map(Sample.pooled, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class RadiusMaps:
    """Those of one colony, under any setting."""

    colony: LonLat
    rings: Rings
    distances: Distances

    def shares(self, setting: Setting) -> np.ndarray:
        """By cell, the share of time."""
        from_km = self.distances[setting.by_sea].quantiles(LEVELS)
        median_km = max(float(np.median(from_km)), self._cell_km)
        widths_km = np.maximum(setting.width * median_km * (from_km / median_km) ** setting.power, self._cell_km / 2)
        ring = self._cell_rings[setting.by_sea]
        ring_km2 = np.bincount(ring, self._sea_km2)
        km = (np.arange(len(ring_km2))[:, None] + 0.5) * self._cell_km
        kernels = sum(np.exp(-(((km - side * from_km) / widths_km) ** 2) / 2) for side in (1, -1))  # reflected at 0
        time = (kernels / widths_km).sum(axis=1) * (km[:, 0] < SEA_RANGES * from_km.max() + self._cell_km)
        shares = np.divide(time, ring_km2, out=np.zeros(len(time)), where=ring_km2 > 0)[ring] * self._sea_km2
        return shares / shares.sum()

    @cached_property
    def _sea_km2(self) -> np.ndarray:
        return (self.rings.ocean.grid.cell_area * self.rings.ocean.sea_fraction).ravel()

    @cached_property
    def _cell_km(self) -> float:
        return float(np.sqrt(np.median(self.rings.ocean.grid.cell_area)))

    @cached_property
    def _cell_rings(self) -> list[np.ndarray]:
        """Each cell's ring, one cell wide: in a straight line, and then by sea."""
        grid = self.rings.ocean.grid
        lon, lat = (values.ravel() for values in np.meshgrid(grid.lon, grid.lat))
        return [
            (km / self._cell_km).astype(int)
            for km in (distance_km(*self.colony, lon, lat), self.rings.sea_km(lon, lat))
        ]
