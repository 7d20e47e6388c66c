"""The sea round a colony, as rings of one distance by sea.

A place is a complex number of kilometres from the colony, whose angle is its bearing. Along a ring, position runs from
0 to 1 through equal areas of sea, clockwise from the most landlocked bearing.
"""

from dataclasses import dataclass

import numpy as np

from haulout.landscapes.ocean.corners import CORNER, WAY, follow, ways_to
from haulout.landscapes.ocean.distances import Gait, SeaWays
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import as_positions, course, distance_km

RINGS = 64
SLOTS = 256  # along each
SECTORS = 36  # among which the most landlocked is sought
SECTOR_CONCENTRATION = 4  # of the von Mises that smooths their sea, over about 30°
LEAST_CELLS = 1.5  # The width of a ring, or some rings would hold no cell.
LEAST_KM = 1e-9  # This avoids dividing by zero at the colony itself.
SHORE_STEPS = 1.0  # Steps that cannot touch land leave a strip this wide short of time, so shores get that much more.
ANGLE_SHARES = (1, -1, 1 / 2, -1 / 2, 1 / 4, -1 / 4)  # They are tried in turn, until no land is in the way.


@dataclass(frozen=True, eq=False)
class Rings:
    """The rings out to `reach_km`, beyond which there is no sea or none is wanted.

    Attributes
    ----------
    slots, corners
        The WAY to each (ring, slot), and each CORNER.
    sea_shares
        Each ring's area, as a share of what it would be without land.
    detours
        By node of the ocean's passages, the distance by sea divided by that in a straight line.
    """

    ocean: Ocean
    reach_km: float
    gait: Gait
    slots: np.ndarray
    corners: np.ndarray
    sea_shares: np.ndarray
    detours: np.ndarray

    @classmethod
    def of(cls, ocean: Ocean, reach_km: float, gait: Gait, ways: SeaWays | None = None) -> "Rings":
        """`ways` are those of the ocean's passages, if they have been found already."""
        along = (np.arange(SLOTS) + 0.5) / SLOTS
        if not len(ocean.passages.nodes):
            slots = np.zeros((1, SLOTS), WAY)
            slots["heading"] = 2 * np.pi * along
            slots["stretch"] = 1
            return cls(ocean, reach_km, gait, slots, np.zeros(1, CORNER), np.ones(1), np.zeros(0))
        ways = ways or SeaWays.of(ocean.passages, ocean.grid, ocean.colony)
        reached = np.flatnonzero(np.isfinite(ways.km))
        km = ways.km[reached] + LEAST_KM
        straight_km, bearings = course(*ocean.colony, ways.lon[reached], ways.lat[reached])
        detours = np.ones(len(ways.km), "f4")
        detours[reached] = np.maximum(km / (straight_km + LEAST_KM), 1)
        stretches = km / gait.counted_km(km, straight_km)
        km = km / stretches

        cells = ocean.grid.cells(ways.lon[reached], ways.lat[reached])
        cell_km2 = ocean.grid.cell_area[cells // ocean.grid.nx, 0]
        reach_km = min(reach_km, km.max())
        count = int(np.clip(reach_km / (LEAST_CELLS * np.sqrt(cell_km2.mean())), 1, RINGS))
        ring = np.ceil(km / reach_km * count).astype(int) - 1
        inside = np.flatnonzero(ring < count)
        sea_km2 = cell_km2 * ocean.sea_fraction.ravel()[cells]
        turned = (bearings - _most_landlocked(bearings[inside], sea_km2[inside])) % (2 * np.pi)
        order = inside[np.argsort(ring[inside] + turned[inside] / (2 * np.pi))]

        open_km2 = np.pi * np.diff(np.linspace(0, reach_km, count + 1) ** 2)
        sea_shares = np.clip(np.bincount(ring[order], sea_km2[order], count) / open_km2, 1 / SLOTS, 1)
        sea_km2 += (sea_km2 < cell_km2) * np.sqrt(cell_km2) * SHORE_STEPS * gait.step_km
        ring_km2 = np.bincount(ring[order], sea_km2[order], count)
        passed_km2 = (ring_km2.cumsum() - ring_km2)[:, None] + ring_km2[:, None] * along
        chosen = order[np.minimum(np.searchsorted(sea_km2[order].cumsum(), passed_km2), len(order) - 1)]
        slots, corners = ways_to(reached[chosen], ways, ocean.colony)
        slots["stretch"] = stretches[chosen]
        return cls(ocean, reach_km, gait, slots, corners, sea_shares, detours)

    def sea_km(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """The distance of any positions by sea. Land counts as the sea beside it."""
        return distance_km(*self.ocean.colony, lon, lat) * self._detours_to(lon, lat)

    def counted_km(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """The distance of their rings."""
        return self.gait.counted_km(self.sea_km(lon, lat), distance_km(*self.ocean.colony, lon, lat))

    def _detours_to(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """The distance by sea, divided by that in a straight line."""
        if not len(self.detours):
            return np.ones(np.shape(lon))
        return self.detours[self.ocean.passages.nearest_nodes(*self.ocean.fine.in_cells(lon, lat))].astype(float)

    def sea_share(self, km: float) -> float:
        """The sea within a distance by sea, as a share of what there would be without land."""
        edges_km = np.minimum(np.linspace(0, self.reach_km, len(self.sea_shares) + 1), km)
        return float(self.sea_shares @ np.diff(edges_km**2) / km**2)

    def along_towards(self, km: np.ndarray, bearing: float) -> np.ndarray:
        """For distances by sea, the positions along their rings that lie most nearly on a bearing."""
        along = (np.arange(SLOTS) + 0.5) / SLOTS
        ring_km = (np.arange(len(self.slots))[:, None] + 0.5) * self.reach_km / len(self.slots)
        nearest = np.cos(np.angle(self.places(ring_km, along, ring_km + 0j)) - bearing).argmax(axis=1)
        return along[nearest[self._rings_at(km)]]

    def places(self, range_km: np.ndarray, along: np.ndarray, by_sea: np.ndarray) -> np.ndarray:
        """Where points lie, on trips that turn round so far out and at some positions along the ring there.

        A point `by_sea` is on the way to that spot as far as its own distance, and then turned aside by its angle.
        """
        on_way, radii = self._on_way(range_km, along, np.abs(by_sea))
        return on_way + radii * np.expm1(1j * np.angle(by_sea))

    def positions_at_sea(
        self, range_km: np.ndarray, along: np.ndarray, by_sea: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The longitudes and latitudes of such points, for flat arrays.

        Each keeps its trip's position along its own ring, which spreads the trips evenly over every ring. If it cannot
        see its trip's far end from there, it stays by the way, so that no trip zigzags between two bays.
        """
        km = np.abs(by_sea)
        angles = np.angle(by_sea)
        turned = along + angles / (2 * np.pi * self.sea_shares[self._rings_at(km)])
        reflected = np.abs(turned - 2 * np.rint(turned / 2))  # at the ends of the ring
        lon, lat = self._at_sea(self._on_way(km, reflected, km)[0])
        far_lon, far_lat = self._at_sea(self._on_way(range_km, along, range_km)[0])
        hidden = np.flatnonzero(~self.ocean.in_sight(far_lon, far_lat, lon, lat))
        if len(hidden):
            lon[hidden], lat[hidden] = self._beside_way(range_km[hidden], along[hidden], km[hidden], angles[hidden])
        return lon, lat

    def _beside_way(
        self, range_km: np.ndarray, along: np.ndarray, km: np.ndarray, angles: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points that are turned aside from the way by as much of their angles as the land allows."""
        on_way, radii = self._on_way(range_km, along, km)
        from_lon, from_lat = self._at_sea(on_way)
        lon, lat = as_positions(self.ocean.colony, on_way + radii * np.expm1(1j * np.outer(ANGLE_SHARES, angles)))
        tries = len(ANGLE_SHARES)
        clear = self.ocean.in_sight(np.tile(from_lon, tries), np.tile(from_lat, tries), lon.ravel(), lat.ravel())
        clear = clear.reshape(tries, -1)
        first = clear.argmax(axis=0), np.arange(len(km))
        return np.where(clear[first], lon[first], from_lon), np.where(clear[first], lat[first], from_lat)

    def _on_way(self, range_km: np.ndarray, along: np.ndarray, km: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places so far along the ways, and what each would be if its last stretch led straight from the colony."""
        range_km, along, km = np.broadcast_arrays(range_km, along, km)
        ring = self._rings_at(range_km)
        slot = np.minimum(along * SLOTS, SLOTS - 1).astype(int)
        ways = self.slots.take((ring * SLOTS + slot).ravel())
        ways["heading"] += ((along * SLOTS - slot - 0.5) * (2 * np.pi / SLOTS) * self.sea_shares[ring]).ravel()
        places, radii = np.empty((2, km.size), complex)
        follow(ways, self.corners, np.minimum(km, self.reach_km).ravel() * ways["stretch"], places, radii)
        return places.reshape(km.shape), radii.reshape(km.shape)

    def _rings_at(self, km: np.ndarray) -> np.ndarray:
        return np.minimum(km * (len(self.slots) / self.reach_km), len(self.slots) - 1).astype(int)

    def _at_sea(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.ocean.at_sea(*as_positions(self.ocean.colony, places))


def _most_landlocked(bearings: np.ndarray, sea_km2: np.ndarray) -> float:
    """The bearing round which there is least sea."""
    sector_km2, edges = np.histogram(bearings, SECTORS, (-np.pi, np.pi), weights=sea_km2)
    middles = (edges[1:] + edges[:-1]) / 2
    nearness = np.exp(SECTOR_CONCENTRATION * np.cos(middles[:, None] - middles))
    return float(middles[(nearness @ sector_km2).argmin()])
