"""The way home by sea, for places from which land blocks the straight line."""

import heapq
import math

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.sphere import KM_PER_DEGREE, course
from haulout.support.compiling import allocating, compiled, inlined

SECTORS = 16384
ROUTE_BEARINGS = 255


def routes(grid: Grid, colony: tuple[float, float], land: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    """For each cell, 0 where the straight line home is clear, or else 1 + the bearing to take in 255ths of a turn.

    `obstacles` are the shore cells that can stand in the way, which leaves out the colony's own.
    """
    route = np.zeros(grid.shape, np.uint8)
    rows, columns = np.nonzero(obstacles)
    if not len(rows):
        return route
    km, bearing = course(*colony, grid.lon[columns], grid.lat[rows])
    horizon = np.full(SECTORS, np.inf)
    half_width = np.arcsin(np.minimum(grid.cell_radius_km[rows] / (np.sin(km / 6371) * 6371 + 1e-9), 1))
    _shade(horizon, km, _sector(bearing - half_width), _sector(bearing + half_width))

    by_sea = np.empty(grid.shape)
    for row, lat in enumerate(grid.lat):
        km, bearing = course(*colony, grid.lon, lat)
        by_sea[row] = np.where(~land[row] & (km < horizon[_sector(bearing) % SECTORS]), km, np.inf)
    width_km = grid.dlon * KM_PER_DEGREE * np.cos(np.radians(grid.lat))
    _march(by_sea, ~land & np.isinf(by_sea), width_km, grid.dlat * KM_PER_DEGREE, grid.wraps, route)
    return route


@inlined
def route_bearing(code: int) -> float:
    """The bearing that a non-zero route code stands for."""
    return (code - 1) * (2 * math.pi / ROUTE_BEARINGS)


def _sector(bearing: np.ndarray) -> np.ndarray:
    return np.floor(bearing * SECTORS / (2 * np.pi)).astype(np.int64)


@compiled
def _shade(horizon: np.ndarray, km: np.ndarray, first: np.ndarray, last: np.ndarray) -> None:
    for i in range(len(km)):
        for sector in range(first[i], last[i] + 1):
            horizon[sector % SECTORS] = min(horizon[sector % SECTORS], km[i])


@allocating
def _march(
    by_sea: np.ndarray, hidden: np.ndarray, width_km: np.ndarray, height_km: float, wraps: bool, route: np.ndarray
) -> None:
    """Fast marching (Sethian 1996): spread distance by sea into the hidden cells, nearest first."""
    ny, nx = by_sea.shape
    front = [(0.0, 0, 0)]
    front.pop()
    for y in range(ny):
        for x in range(nx):
            if hidden[y, x]:
                km = _arrival(by_sea, y, x, width_km[y], height_km, wraps)[0]
                if km < np.inf:
                    heapq.heappush(front, (km, y, x))
    while front:
        _, y, x = heapq.heappop(front)
        if not hidden[y, x]:
            continue
        by_sea[y, x], east, north = _arrival(by_sea, y, x, width_km[y], height_km, wraps)
        hidden[y, x] = False
        route[y, x] = 1 + round(math.atan2(east, north) / (2 * math.pi) * ROUTE_BEARINGS) % ROUTE_BEARINGS
        for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            column = column % nx if wraps else column
            if 0 <= row < ny and 0 <= column < nx and hidden[row, column]:
                heapq.heappush(front, (_arrival(by_sea, row, column, width_km[row], height_km, wraps)[0], row, column))


@inlined
def _arrival(by_sea: np.ndarray, y: int, x: int, dx: float, dy: float, wraps: bool) -> tuple[float, float, float]:
    """A cell's distance from those of its settled neighbours, and the (east, north) way down."""
    ny, nx = by_sea.shape
    west = by_sea[y, x - 1] if x > 0 or wraps else np.inf
    east = by_sea[y, (x + 1) % nx] if x < nx - 1 or wraps else np.inf
    south = by_sea[y - 1, x] if y > 0 else np.inf
    north = by_sea[y + 1, x] if y < ny - 1 else np.inf
    a, b = min(west, east), min(south, north)
    to_east, to_north = (1.0 if east < west else -1.0), (1.0 if north < south else -1.0)
    if a + dx <= b:
        return a + dx, to_east, 0.0
    if b + dy <= a:
        return b + dy, 0.0, to_north
    km = (a * dy**2 + b * dx**2 + dx * dy * math.sqrt(dx**2 + dy**2 - (a - b) ** 2)) / (dx**2 + dy**2)
    return km, to_east * (km - a) / dx, to_north * (km - b) / dy
