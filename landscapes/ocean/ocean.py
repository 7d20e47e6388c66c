"""Everything about the sea round one colony that moving seals need, computed once and cached."""

import hashlib
import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from haulout.errors import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.land import is_raster, land_mask, raster_land, rasterise
from haulout.landscapes.ocean.routes import routes
from haulout.landscapes.sphere import destination, distance_km, nearest_km, unit_vectors, wrap
from haulout.support.cache import read_cached, source_stamp, write_cached
from haulout.support.compiling import inlined, outlined

LAND, HOME, ROOM = 1, 2, 4
MAX_LAND_CELLS = 12_000_000
COAST_RADII = 4  # An islet less than about two steps across is an obstacle, but not a coast that holds animals.
ISLAND_REACHES = 4  # An island is the colony's own, all of it, if it lies within about this many reaches.


@dataclass(frozen=True, eq=False)
class Ocean:
    """A map grid with a finer land mask, the colony's own waters and the way back to them.

    Attributes
    ----------
    surface
        LAND and HOME bits on the fine grid. Trips end in HOME cells. The higher bits count, in units of ROOM, the
        cells to the nearest such cell.
    route, detours
        On the fine grid, the way home where land blocks the straight line; on the map grid, where there is any.
    clearance_km
        On the map grid, how far a seal anywhere in the cell can go without meeting land or home.
    coast_km
        On the map grid, distance to land other than islets and the colony's own; negative inland.
    starts
        Where a trip begins (lon, lat), for each whole degree of bearing.
    """

    grid: Grid
    colony: tuple[float, float]
    surface: np.ndarray
    route: np.ndarray
    detours: np.ndarray
    clearance_km: np.ndarray
    coast_km: np.ndarray
    starts: np.ndarray

    @classmethod
    def build(
        cls,
        grid: Grid,
        colony: tuple[float, float],
        *,
        home_radius_km: float,
        coast_reach_km: float,
        land: Any = "global",
        barred: Any = None,
    ) -> "Ocean":
        """Grid the land, and the `barred` polygons that seals cannot enter.

        The colony's own coast is the land within `coast_reach_km` of it, or its whole island if small. Home is
        the sea within `home_radius_km` of that coast or of the colony point.
        """
        fine, mask = gridded_land(land, grid)
        blocked = mask if barred is None else mask | rasterise(barred, fine)
        stamp = hashlib.sha256(np.packbits([mask, blocked]).data).hexdigest()
        arrays = _cached(
            ("ocean", grid, fine, colony, home_radius_km, coast_reach_km, stamp),
            lambda: _survey(grid, fine, colony, mask, blocked, home_radius_km, coast_reach_km),
        )
        return cls(grid, colony, **arrays)

    @property
    def refinement(self) -> int:
        return self.surface.shape[0] // self.grid.ny

    @property
    def fine(self) -> Grid:
        return self.grid.refined(self.refinement)

    def on_land(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Whether each position is on masked land."""
        return self.fine.look_up(self.surface, lon, lat) & LAND > 0

    @cached_property
    def sea_fraction(self) -> np.ndarray:
        """The share of each map cell that is sea."""
        n = self.refinement
        land = (self.surface & LAND).reshape(self.grid.ny, n, -1).sum(axis=1, dtype=np.uint8)
        return 1 - land.reshape(*self.grid.shape, n).sum(axis=2) / n**2


def gridded_land(land: Any, grid: Grid) -> tuple[Grid, np.ndarray]:
    """A finer grid, and which of its cells are land."""
    fine = grid.refined(int(np.clip(math.sqrt(MAX_LAND_CELLS / (grid.nx * grid.ny)), 1, 8)))
    if isinstance(land, str) and land == "global":
        return fine, _cached(("land", fine), lambda: {"mask": land_mask(land, fine)})["mask"]
    if is_raster(land):
        height = raster_land(land, fine)
        gaps = np.isnan(height)  # The global coastline stands in where the raster says nothing.
        return fine, np.where(gaps, gaps.any() and gridded_land("global", grid)[1], height > 0)
    return fine, land_mask(land, fine)


@outlined
def first_touch(surface: np.ndarray, x: float, y: float, dx: float, dy: float, bits: int) -> tuple[int, float]:
    """Walk every fine cell that a step touches. Return the first of `bits` met, and how far along the step."""
    ny, nx = surface.shape
    column, row = math.floor(x), math.floor(y)
    if max(abs(dx), abs(dy)) < np.int64(surface[row, column] // ROOM) - 1:
        return 0, 1.0
    next_x, every_x = _first_crossing(x - column, dx)
    next_y, every_y = _first_crossing(y - row, dy)
    along = 0.0
    while along <= 1 and 0 <= row < ny:
        found = surface[row, column if 0 <= column < nx else column % nx] & bits
        if found:
            return (LAND if found & LAND else HOME), (along + min(next_x, next_y, 1.0)) / 2
        if next_x < next_y:
            along, next_x, column = next_x, next_x + every_x, column + (1 if dx > 0 else -1)
        else:
            along, next_y, row = next_y, next_y + every_y, row + (1 if dy > 0 else -1)
    return 0, 1.0


@inlined
def _first_crossing(within: float, change: float) -> tuple[float, float]:
    every = 1 / max(abs(change), 1e-30)
    return (1 - within if change > 0 else within + 1e-12) * every, every


def _survey(
    grid: Grid,
    fine: Grid,
    colony: tuple[float, float],
    land: np.ndarray,
    blocked: np.ndarray,
    radius_km: float,
    reach_km: float,
) -> dict[str, np.ndarray]:
    def vectors(cells: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(cells)
        return unit_vectors(fine.lon[columns], fine.lat[rows])

    own, home, starts = _home(fine, colony, land, blocked, radius_km, reach_km)
    centres = unit_vectors(grid.lon[None, :], grid.lat[:, None])
    middle = np.s_[fine.ny // grid.ny // 2 :: fine.ny // grid.ny]
    coast = _large(fine, land, (COAST_RADII * radius_km) ** 2) & ~own
    coast_km = nearest_km(vectors(_shore(land) & coast), centres)
    obstacle_km = nearest_km(vectors(_shore(home | blocked)), centres)
    margin = grid.cell_radius_km[:, None] + fine.cell_radius_km.max()
    clearance = np.where((blocked | home)[middle, middle], 0, 0.98 * obstacle_km - margin)
    route = routes(fine, colony, blocked, _shore(blocked) & ~(home & land) & ~own)
    return {
        "surface": (blocked.view(np.uint8) * LAND + home.view(np.uint8) * HOME + _room(blocked | home) * ROOM),
        "route": route,
        "detours": route.reshape(grid.ny, -1, fine.nx).any(axis=1).reshape(*grid.shape, -1).any(axis=2),
        "clearance_km": np.maximum(clearance, 0).astype(np.float32),
        "coast_km": np.where(coast[middle, middle], -coast_km, coast_km).astype(np.float32),
        "starts": starts,
    }


def _home(
    fine: Grid, colony: tuple[float, float], land: np.ndarray, blocked: np.ndarray, radius_km: float, reach_km: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The colony's own land, the cells where trips end, and the start for each bearing."""
    from scipy import ndimage

    waters = ndimage.label(~blocked)[0]
    sizes = np.bincount(waters.ravel())
    sizes[0] = 0
    open_sea = (sizes > 0.02 * sizes.max())[waters]  # Not lakes, nor inlets that gridding has closed.
    km = np.vstack([distance_km(*colony, fine.lon, lat).astype(np.float32) for lat in fine.lat])
    nearest = np.unravel_index(np.where(open_sea, km, np.inf).argmin(), fine.shape)
    shore_km = float(km[nearest])
    if not open_sea.any() or shore_km > 10 * reach_km + radius_km:
        raise HauloutError(
            f"The colony at {colony[0]:g},{colony[1]:g} is far from open water. Check its position and any barred "
            "areas, or use land 'none' for animals that cross land."
        )
    radius_km, reach_km = max(radius_km, 3 * fine.cell_radius_km[nearest[0]]), reach_km + shore_km
    islands = ndimage.label(land & (km <= ISLAND_REACHES * reach_km), np.ones((3, 3)))[0]
    small = np.setdiff1d(islands[land & (km <= reach_km)], islands[km > (ISLAND_REACHES - 0.5) * reach_km])
    own = land & ((km <= reach_km) | np.isin(islands, small))
    reach_km = km[own].max(initial=shore_km) + radius_km
    rows, columns = np.nonzero(km <= reach_km)
    points = unit_vectors(fine.lon[columns], fine.lat[rows])
    home = own | (km <= shore_km + radius_km)
    home[rows, columns] |= nearest_km(points[_shore(own)[rows, columns]], points) <= radius_km

    # A trip starts where its bearing leaves land for open water; failing that, where the nearest such bearing does.
    degrees = np.arange(360)
    lon, lat = destination(
        *colony, np.radians(degrees)[:, None], np.linspace(radius_km / 100, reach_km + radius_km, 500)
    )
    past_land = np.cumsum(fine.look_up(blocked, lon, lat)[:, ::-1], axis=1)[:, ::-1] == 0
    clear = past_land & (fine.look_up(open_sea & home, lon, lat) > 0)
    if not len(good := np.flatnonzero(clear.any(axis=1))):
        return own, home, np.tile([fine.lon[nearest[1]], fine.lat[nearest[0]]], (360, 1))
    ray = good[np.abs(wrap(degrees[:, None] - good)).argmin(axis=1)]
    # The nudge keeps a start off the edge between two cells.
    starts = np.column_stack([values[ray, clear.argmax(axis=1)[ray]] for values in (lon, lat)])
    cells = fine.cells(*starts.T)
    centres = np.column_stack([fine.lon[cells % fine.nx], fine.lat[cells // fine.nx]])
    return own, home, starts + 1e-6 * wrap(centres - starts)


def _large(fine: Grid, land: np.ndarray, least_km2: float) -> np.ndarray:
    """Land without its islets."""
    from scipy import ndimage

    pieces, count = ndimage.label(land, np.ones((3, 3)))
    km2 = np.bincount(pieces[land], fine.cell_area[land], count + 1)
    return (km2 >= least_km2)[pieces] & land


def _room(obstacles: np.ndarray) -> np.ndarray:
    """Cells to the nearest obstacle or edge of the grid, diagonals counting as one, up to 63."""
    from scipy import ndimage

    return np.minimum(ndimage.distance_transform_cdt(np.pad(~obstacles, 1))[1:-1, 1:-1], 63).astype(np.uint8)


def _shore(cells: np.ndarray) -> np.ndarray:
    """The cells of a region that border its outside."""
    padded = np.pad(cells, 1, mode="edge")
    return cells & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])


def _cached(key: tuple[Any, ...], compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Arrays from the cache folder, computed if they are not there. A cache that cannot be used only costs time."""
    key = (source_stamp("landscapes"), *key)
    if (stored := read_cached("oceans", key)) is not None:
        return dict(np.load(io.BytesIO(stored)))
    arrays: dict[str, Any] = compute()
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    write_cached("oceans", key, archive.getvalue())
    return arrays
