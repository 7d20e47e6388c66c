"""The way home by sea, for places from which land blocks the straight line.

Seen from the colony, each obstacle hides the sea behind it. The sea in sight is as far by sea as in a straight line.
From there distance is spread into the hidden sea, and the route from a hidden cell is the way that distance falls.
"""

import heapq
import math

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.sphere import KM_PER_DEGREE, RADIUS_KM, course
from haulout.support.compiling import allocating, compiled, inlined

SECTORS = 16384  # The view from the colony is cut into this many, each at most 2.5 km wide anywhere on the globe.
ROUTE_BEARINGS = 255  # as many as a byte holds, besides 0 for a clear line
MOST_CELLS = 2**28  # more than any fine grid has
FINEST_DISTANCE = 2**14  # Cells are settled in the order of their distances, to one part in this many of a cell.
LEAST_KM = 1e-9  # This avoids dividing by zero for an obstacle at the colony itself.


def routes(grid: Grid, colony: tuple[float, float], land: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    """For each cell, 0 where the straight line home is clear, or else 1 + the bearing to take in 255ths of a turn.

    `obstacles` are the shore cells that can stand in the way, which leaves out the colony's own.
    """
    route = np.zeros(grid.shape, np.uint8)
    if not obstacles.any():
        return route
    by_sea_km = _distances_in_sight(grid, colony, land, _horizon_km(grid, colony, obstacles))
    hidden = ~land & np.isinf(by_sea_km)
    widths_km = grid.dlon * KM_PER_DEGREE * np.cos(np.radians(grid.lat))
    height_km = grid.dlat * KM_PER_DEGREE
    _march(by_sea_km, hidden, widths_km, height_km, grid.wraps, route)
    return route


@inlined
def route_bearing(code: int) -> float:
    """The bearing that a non-zero route code stands for."""
    return (code - 1) * (2 * math.pi / ROUTE_BEARINGS)


def route_codes(bearings: np.ndarray) -> np.ndarray:
    return 1 + np.rint(bearings / (2 * math.pi) * ROUTE_BEARINGS) % ROUTE_BEARINGS


def _horizon_km(grid: Grid, colony: tuple[float, float], obstacles: np.ndarray) -> np.ndarray:
    """For each sector, the distance from the colony to the first obstacle."""
    rows, columns = np.nonzero(obstacles)
    km, bearing = course(*colony, grid.lon[columns], grid.lat[rows])
    km_per_radian = np.sin(km / RADIUS_KM) * RADIUS_KM + LEAST_KM  # of bearing, at that distance
    half_angle = np.arcsin(np.minimum(grid.cell_radius_km[rows] / km_per_radian, 1))
    horizon_km = np.full(SECTORS, np.inf)
    _shade(horizon_km, km, _sector(bearing - half_angle), _sector(bearing + half_angle))
    return horizon_km


def _distances_in_sight(
    grid: Grid, colony: tuple[float, float], land: np.ndarray, horizon_km: np.ndarray
) -> np.ndarray:
    """The distance of each sea cell that the colony can see, and infinity elsewhere."""
    distances_km = np.empty(grid.shape)
    for band in grid.bands:
        km, bearing = course(*colony, grid.lon, grid.lat[band, None])
        in_sight = ~land[band] & (km < horizon_km.take(_sector(bearing), mode="wrap"))
        distances_km[band] = np.where(in_sight, km, np.inf)
    return distances_km


def _sector(bearing: np.ndarray) -> np.ndarray:
    """The sector of each bearing. It is not wrapped, so that a run of sectors can pass north."""
    return np.floor(bearing * SECTORS / (2 * np.pi)).astype(np.int64)


@compiled
def _shade(horizon_km: np.ndarray, km: np.ndarray, first: np.ndarray, last: np.ndarray) -> None:
    """Bring the horizon in to each obstacle's distance, from the first sector that it covers to the last."""
    for obstacle in range(len(km)):
        for unwrapped in range(first[obstacle], last[obstacle] + 1):
            sector = unwrapped % SECTORS
            horizon_km[sector] = min(horizon_km[sector], km[obstacle])


@allocating
def _march(
    by_sea_km: np.ndarray, hidden: np.ndarray, widths_km: np.ndarray, height_km: float, wraps: bool, route: np.ndarray
) -> None:
    """Fast marching (Sethian 1996): spread distance by sea into the hidden cells, nearest first."""
    ny, nx = by_sea_km.shape
    front = [0]  # a heap of `_entry`; Numba learns its type from this dummy
    front.pop()
    for row in range(ny):
        for column in range(nx):
            if hidden[row, column]:
                km = _arrival(by_sea_km, row, column, widths_km[row], height_km, wraps)[0]
                if km < np.inf:
                    heapq.heappush(front, _entry(km / height_km, row * nx + column))

    while front:
        row, column = divmod(heapq.heappop(front) % MOST_CELLS, nx)
        if not hidden[row, column]:  # A cell joins the front once for each settled neighbour.
            continue
        km, east, north = _arrival(by_sea_km, row, column, widths_km[row], height_km, wraps)
        by_sea_km[row, column] = km
        hidden[row, column] = False
        turns = math.atan2(east, north) / (2 * math.pi)
        route[row, column] = 1 + round(turns * ROUTE_BEARINGS) % ROUTE_BEARINGS
        for next_row, next_column in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if wraps:
                next_column %= nx
            if 0 <= next_row < ny and 0 <= next_column < nx and hidden[next_row, next_column]:
                km = _arrival(by_sea_km, next_row, next_column, widths_km[next_row], height_km, wraps)[0]
                heapq.heappush(front, _entry(km / height_km, next_row * nx + next_column))


@inlined
def _entry(distance_in_cells: float, cell: int) -> int:
    """A cell as one whole number that sorts by its distance. A heap of those is far quicker than one of tuples."""
    return int(distance_in_cells * FINEST_DISTANCE) * MOST_CELLS + cell


@inlined
def _arrival(
    by_sea_km: np.ndarray, row: int, column: int, dx: float, dy: float, wraps: bool
) -> tuple[float, float, float]:
    """A cell's distance from those of its settled neighbours, and the (east, north) way down. It is dx by dy km."""
    ny, nx = by_sea_km.shape
    west = by_sea_km[row, column - 1] if column > 0 or wraps else np.inf
    east = by_sea_km[row, (column + 1) % nx] if column < nx - 1 or wraps else np.inf
    south = by_sea_km[row - 1, column] if row > 0 else np.inf
    north = by_sea_km[row + 1, column] if row < ny - 1 else np.inf
    best_x = min(west, east)
    best_y = min(south, north)
    to_east = 1.0 if east < west else -1.0
    to_north = 1.0 if north < south else -1.0
    if best_x + dx <= best_y:
        return best_x + dx, to_east, 0.0
    if best_y + dy <= best_x:
        return best_y + dy, 0.0, to_north
    # The front comes in at a slant. Distance has a slope of 1, so ((km - best_x) / dx)² + ((km - best_y) / dy)² = 1.
    root = math.sqrt(dx**2 + dy**2 - (best_x - best_y) ** 2)
    km = (best_x * dy**2 + best_y * dx**2 + dx * dy * root) / (dx**2 + dy**2)
    return km, to_east * (km - best_x) / dx, to_north * (km - best_y) / dy
