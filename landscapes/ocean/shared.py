"""One sea for many colonies. Each has only a place to land and its passages, so it costs little time or memory."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from haulout.landscapes.caching import cached_arrays
from haulout.landscapes.colonies import Colony, positions_of
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.distances import Gait, SeaWays
from haulout.landscapes.ocean.home import (
    BEARINGS,
    INLAND_REACHES,
    ISLAND_REACHES,
    LEAST_RADIUS_CELLS,
    MOST_INLAND_KM,
    far_from_water,
)
from haulout.landscapes.ocean.ocean import Masks, Ocean, clearance_km, coast_km
from haulout.landscapes.ocean.passages import Channels, Passages, no_passages
from haulout.landscapes.ocean.regions import border, cell_vectors, number_islands
from haulout.landscapes.ocean.rings import Rings
from haulout.landscapes.ocean.routes import route_codes
from haulout.landscapes.ocean.surface import make_surface
from haulout.landscapes.ocean.ways import move_to_shore
from haulout.landscapes.sphere import course, distance_km, nearest, unit_vectors, wrap

if TYPE_CHECKING:
    from haulout.landscapes.sphere import LonLat

SPARE_CELLS = 4  # in radii of a map cell, by which gridding can push the open sea away from a colony
ZIGZAG = 1.16  # The most by which a way from cell to cell is longer than the straight one.


@dataclass(frozen=True, eq=False)
class SharedSea:
    """`ocean` has the waters of all the colonies as its home. `landings` and `roots` are by colony."""

    ocean: Ocean
    channels: Channels
    landings: list[LonLat]
    roots: np.ndarray

    @classmethod
    def build(cls, masks: Masks, colonies: list[Colony], home_radius_km: float, coast_reach_km: float) -> SharedSea:
        """A colony's animals land where the open sea is nearest, and its waters are a disc round that."""
        grid, fine = masks.grid, masks.fine
        channels = Channels.of(grid, masks.blocked.view(np.uint8))
        roots = channels.roots(*positions_of(colonies))
        lon, lat = _landings(channels, roots, fine, colonies)
        most_km = min(INLAND_REACHES * coast_reach_km + home_radius_km, MOST_INLAND_KM)
        inland_km = np.where(
            fine.look_up(masks.blocked, lon, lat), np.inf, distance_km(*positions_of(colonies), lon, lat)
        )
        for colony, km in zip(colonies, inland_km, strict=True):
            if km > most_km + SPARE_CELLS * grid.cell_radius_km.max():
                raise far_from_water(f"'{colony.name}' at {colony.lon:g},{colony.lat:g}")
        landings = list(zip(wrap(lon).tolist(), lat.tolist(), strict=True))
        radius_km = max(home_radius_km, LEAST_RADIUS_CELLS * fine.cell_radius_km.max())

        def survey() -> dict[str, np.ndarray]:
            home = _discs(fine, landings, radius_km)
            own_land = _own_islands(fine, masks.land, lon, lat, coast_reach_km)
            return {
                "surface": make_surface(masks.blocked, home),
                "clearance_km": clearance_km(grid, fine, masks.blocked | home),
                "coast_km": coast_km(grid, fine, masks.land, own_land, home_radius_km),
            }

        arrays = cached_arrays(("shared sea", *masks.key, landings, home_radius_km, coast_reach_km), survey)
        nothing = {"route": np.zeros((0, 0), np.uint8), "detours": np.zeros((0, 0), bool), "starts": np.zeros((0, 2))}
        ocean = Ocean(grid, landings[0], **nothing, **arrays, home_km=radius_km, window=no_passages(arrays["surface"]))  # type: ignore[arg-type]
        return cls(ocean, replace(channels, surface=ocean.surface), landings, roots)

    def rings(self, number: int, reach_km: float, gait: Gait) -> Rings:
        """One colony's rings, whose ocean knows the ways within their reach."""
        landing = self.landings[number]
        passages = self.channels.passages(self.roots[number], ZIGZAG * reach_km)
        ocean = replace(self.ocean, colony=landing, starts=np.broadcast_to(landing, (BEARINGS, 2)), window=passages)
        ways = None
        if len(passages.nodes):
            ways = SeaWays.of(passages, ocean.grid, landing)
            route = _route(passages, ways)
            ocean = replace(ocean, route=route, detours=route > 0)
        vars(ocean)["sea_fraction"] = self.ocean.sea_fraction  # This saves each colony from counting it again.
        return Rings.of(ocean, reach_km, gait, ways)


def _landings(
    channels: Channels, roots: np.ndarray, fine: Grid, colonies: list[Colony]
) -> tuple[np.ndarray, np.ndarray]:
    """The last water on the way from each colony's root to the colony.

    Both ends are the middles of cells, since on an edge rounding could turn water into land.
    """
    if not channels.nodes.size:
        return positions_of(colonies)
    x, y = np.floor(fine.in_cells(*positions_of(colonies))) + 0.5
    move_to_shore(channels.surface, channels.nodes.ravel()[roots], x, y)
    return fine.positions(np.floor(x) + 0.5, np.floor(y) + 0.5)


def _discs(fine: Grid, centres: list[LonLat], radius_km: float) -> np.ndarray:
    inside = np.zeros(fine.shape, bool)
    for lon, lat in centres:
        rows = np.flatnonzero(distance_km(lon, lat, lon, fine.lat) <= radius_km)
        columns = np.flatnonzero(distance_km(lon, lat, fine.lon, lat) <= radius_km)
        inside[np.ix_(rows, columns)] |= distance_km(lon, lat, fine.lon[columns], fine.lat[rows, None]) <= radius_km
    return inside


def _own_islands(fine: Grid, land: np.ndarray, lon: np.ndarray, lat: np.ndarray, reach_km: float) -> np.ndarray:
    """The small islands that have a colony."""
    shore = border(land)
    if not shore.any():
        return shore
    islands, _ = number_islands(land)
    areas_km2 = np.bincount(islands[land], weights=fine.cell_area[land])
    km, cells = nearest(cell_vectors(fine, shore), unit_vectors(lon, lat))
    own = islands[shore][cells[km <= reach_km]]
    return np.isin(islands, own[areas_km2[own] <= (ISLAND_REACHES * reach_km) ** 2])


def _route(passages: Passages, ways: SeaWays) -> np.ndarray:
    """As `routes` gives it, but by node. One that has no way makes for the nearest that has."""
    aims = np.where(np.isfinite(ways.km), ways.corners, passages.nodes["nearest"])
    hidden = np.flatnonzero(aims >= 0)
    route = np.zeros(len(aims), np.uint8)
    _, bearings = course(ways.lon[hidden], ways.lat[hidden], ways.lon[aims[hidden]], ways.lat[aims[hidden]])
    route[hidden] = route_codes(bearings)
    return route.reshape(-1, passages.columns)
