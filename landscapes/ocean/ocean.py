"""Everything about the sea round one colony that moving seals need, computed once and cached."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import shapely

from haulout.landscapes.caching import cached_arrays
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.home import find_home
from haulout.landscapes.ocean.land import gridded_land
from haulout.landscapes.ocean.passages import Channels, Passages, no_passages
from haulout.landscapes.ocean.regions import border, cell_vectors, number_islands
from haulout.landscapes.ocean.routes import routes
from haulout.landscapes.ocean.surface import LAND, make_surface
from haulout.landscapes.ocean.ways import mark_in_sight, move_to_sea
from haulout.landscapes.sphere import chord_km, course, nearest_km, unit_vectors
from haulout.landscapes.vectors.rasterising import rasterise
from haulout.options.sources import LandSource

if TYPE_CHECKING:
    from scipy.spatial import KDTree

COAST_RADII = 4  # An islet less than about two steps across is an obstacle, but not a coast that holds animals.
BARRED_MARGIN = 0.15  # in fine cells. Rasterising thins an outline, which must leave no sliver of a barred area open.
CLEARANCE_SHARE = 0.98  # Steps within the clearance skip the check for land, so it must err on the short side.


@dataclass(frozen=True)
class Masks:
    """Land on a grid that is finer than the map's. `blocked` is the land together with any barred areas.

    The `key` tells them from any others.
    """

    grid: Grid
    fine: Grid
    land: np.ndarray = field(compare=False)
    blocked: np.ndarray = field(compare=False)
    key: tuple[object, ...]

    @classmethod
    def of(
        cls, grid: Grid, land: LandSource, water: str | None = None, barred: shapely.Geometry | None = None
    ) -> Masks:
        """The land is less any inland `water`."""
        fine, is_land = gridded_land(land, grid, water)
        blocked = is_land
        if barred is not None:
            blocked = is_land | rasterise(barred.buffer(BARRED_MARGIN * fine.dlat), fine)
        return cls(grid, fine, is_land, blocked, (grid, fine, _digest(is_land), _digest(blocked)))


@dataclass(frozen=True, eq=False)
class Ocean:
    """A map grid with a finer land mask, the colony's own waters and the way back to them.

    Attributes
    ----------
    surface
        LAND and HOME bits on the fine grid. Trips end in HOME cells. The higher bits count, in units of ROOM, the
        cells to the nearest that is either.
    route, detours
        On the fine grid, the way home where land blocks the straight line; on the map grid, where there is any.
    clearance_km
        On the map grid, how far a seal anywhere in the cell can go without meeting land or home.
    coast_km
        On the map grid, distance to land other than islets and the colony's own; negative inland.
    starts
        Where a trip begins (lon, lat), for each whole degree of bearing.
    home_km, window
        Only in a sea that colonies share. HOME cells beyond this distance are those of others, and the passages cover
        only a window of the map. So do `route` and `detours`, which are then both by map cell.
    """

    grid: Grid
    colony: tuple[float, float]
    surface: np.ndarray
    route: np.ndarray
    detours: np.ndarray
    clearance_km: np.ndarray
    coast_km: np.ndarray
    starts: np.ndarray
    home_km: float = np.inf
    window: Passages | None = None

    @classmethod
    def build(
        cls,
        grid: Grid,
        colony: tuple[float, float],
        *,
        home_radius_km: float,
        coast_reach_km: float,
        land: LandSource = "global",
        water: str | None = None,
        barred: shapely.Geometry | None = None,
    ) -> Ocean:
        """Grid the land, less any inland `water`, and the `barred` polygons that seals cannot enter.

        The colony's own coast is the land within `coast_reach_km` of it, or its whole island if small. Home is
        the sea within `home_radius_km` of that coast or of the colony point.
        """
        return _ocean(Masks.of(grid, land, water, barred), colony, home_radius_km, coast_reach_km)

    @property
    def is_shared(self) -> bool:
        return bool(np.isfinite(self.home_km))

    @property
    def refinement(self) -> int:
        """The number of fine cells along each side of a map cell."""
        return self.surface.shape[0] // self.grid.ny

    @property
    def fine(self) -> Grid:
        """The grid of `surface` and `route`."""
        return self.grid.refined(self.refinement)

    def on_land(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Whether each position is on masked land."""
        return (self.fine.look_up(self.surface, lon, lat) & LAND) > 0

    @cached_property
    def passages(self) -> Passages:
        """The ways by sea between any two places."""
        if self.window is not None:
            return self.window
        land = self.surface & LAND
        if not land.any():
            return no_passages(self.surface)

        def find() -> dict[str, np.ndarray]:
            channels = Channels.of(self.grid, self.surface)
            return {"nodes": channels.passages(channels.roots(*np.array([self.colony]).T)[0]).nodes}

        nodes = cached_arrays(("passages", self.grid, self.fine, _digest(land), self.colony), find)["nodes"]
        return Passages(nodes, self.surface, self.refinement, self.grid.wraps, columns=self.grid.nx)

    def at_sea(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions, with those that cannot be reached by sea moved to a shore near by that can."""
        grid = self.fine
        x, y = grid.in_cells(lon.ravel(), lat.ravel())
        if len(self.passages.nodes):
            move_to_sea(self.passages, x, y)
        return grid.positions(x.reshape(lon.shape), y.reshape(lat.shape))

    def in_sight(self, lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray) -> np.ndarray:
        """Whether the lines between some positions are clear of land. Off the map, they are taken to be."""
        clear = np.ones(len(lon), bool)
        if len(self.passages.nodes):
            mark_in_sight(self.passages, *self.fine.in_cells(lon, lat), *self.fine.in_cells(to_lon, to_lat), clear)
        return clear

    def landings(self, radius_km: float) -> np.ndarray:
        """For each whole degree of bearing, the start that lies farthest that way, of those within a radius.

        The start that is nearest to the colony always counts as within it.
        """
        km, bearing = course(*self.colony, *self.starts.T)
        near = km <= max(radius_km, km.min())
        outwards_km = km[near] * np.cos(np.radians(np.arange(len(self.starts)))[:, None] - bearing[near])
        return self.starts[near][outwards_km.argmax(axis=1)]

    def shore_km(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """To the nearest land on the map, the colony's own and islets included. Infinite if there is none."""
        chords, _ = self._shore.query(unit_vectors(lon, lat))
        return np.where(np.isfinite(chords), chord_km(chords), np.inf)

    @cached_property
    def _shore(self) -> KDTree:
        from scipy.spatial import KDTree

        return KDTree(cell_vectors(self.fine, border((self.surface & LAND) > 0)))

    @cached_property
    def sea_fraction(self) -> np.ndarray:
        """The share of each map cell that is sea."""
        land_cells = _count_by_map_cell(self.surface & LAND, self.grid)
        return 1 - land_cells / self.refinement**2


@lru_cache(maxsize=1)  # A fit and its checks ask for the same one in turn.
def _ocean(masks: Masks, colony: tuple[float, float], home_radius_km: float, coast_reach_km: float) -> Ocean:
    key = "ocean", *masks.key, colony, home_radius_km, coast_reach_km
    arrays = cached_arrays(key, lambda: _survey(masks, colony, home_radius_km, coast_reach_km))
    return Ocean(masks.grid, colony, **arrays)  # type: ignore[arg-type]


def _digest(mask: np.ndarray) -> str:
    return hashlib.sha256(np.packbits(mask).data).hexdigest()


def _survey(
    masks: Masks, colony: tuple[float, float], home_radius_km: float, coast_reach_km: float
) -> dict[str, np.ndarray]:
    """The arrays of an Ocean, by name."""
    grid, fine, land, blocked = masks.grid, masks.fine, masks.land, masks.blocked
    home = find_home(fine, colony, land, blocked, home_radius_km, coast_reach_km)
    # A seal that reaches land at home has arrived, so that land is not in its way.
    obstacles = border(blocked) & ~(home.cells & land)
    route = routes(fine, colony, blocked, obstacles)
    return {
        "surface": make_surface(blocked, home.cells),
        "route": route,
        "detours": _count_by_map_cell(route > 0, grid) > 0,
        "clearance_km": clearance_km(grid, fine, blocked | home.cells),
        "coast_km": coast_km(grid, fine, land, home.own_land, home_radius_km),
        "starts": home.starts,
    }


def coast_km(grid: Grid, fine: Grid, land: np.ndarray, own_land: np.ndarray, home_radius_km: float) -> np.ndarray:
    """From each map cell to the coast of land other than islets and the colony's own; negative inland."""
    other_land = _without_islets(fine, land, islet_km2=(COAST_RADII * home_radius_km) ** 2) & ~own_land
    km = nearest_km(cell_vectors(fine, border(land) & other_land), grid.centre_vectors)
    return np.where(_at_map_centres(other_land, grid), -km, km).astype(np.float32)


def _without_islets(fine: Grid, land: np.ndarray, islet_km2: float) -> np.ndarray:
    islands, count = number_islands(land)
    areas_km2 = np.bincount(islands[land], weights=fine.cell_area[land], minlength=count + 1)
    is_large = areas_km2 >= islet_km2
    return is_large[islands] & land


def clearance_km(grid: Grid, fine: Grid, land_or_home: np.ndarray) -> np.ndarray:
    """How far a seal anywhere in each map cell can go without meeting land or home."""
    between_centres_km = nearest_km(cell_vectors(fine, border(land_or_home)), grid.centre_vectors)
    # The seal may be at a corner of its map cell, and may meet a corner of the fine one.
    corners_km = grid.cell_radius_km[:, None] + fine.cell_radius_km.max()
    km = np.where(_at_map_centres(land_or_home, grid), 0, CLEARANCE_SHARE * between_centres_km - corners_km)
    return np.maximum(km, 0).astype(np.float32)


def _at_map_centres(fine_values: np.ndarray, grid: Grid) -> np.ndarray:
    """The value of the fine cell in the middle of each map cell."""
    refinement = len(fine_values) // grid.ny
    middle = refinement // 2
    return fine_values[middle::refinement, middle::refinement]


def _count_by_map_cell(fine_mask: np.ndarray, grid: Grid) -> np.ndarray:
    """How many fine cells are set in each map cell. Rows are added first, in single bytes, to save memory."""
    refinement = len(fine_mask) // grid.ny
    by_map_row = fine_mask.reshape(grid.ny, refinement, -1).sum(axis=1, dtype=np.uint8)
    return by_map_row.reshape(*grid.shape, refinement).sum(axis=2)
