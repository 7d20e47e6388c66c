"""The colony's own land and waters: where trips begin and end."""

from dataclasses import dataclass

import numpy as np

from haulout.errors import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.regions import border, cell_vectors, number_islands
from haulout.landscapes.sphere import destination, distance_km, nearest_km, wrap

OPEN_SEA_SHARE = 0.02  # Water smaller than this share of the largest is a lake, or an inlet that gridding has closed.
INLAND_REACHES = 10  # A colony more reaches than this from open water is taken for a mistake.
MOST_INLAND_KM = 50  # So is one this far from any water, however wide its animals range.
LEAST_RADIUS_CELLS = 3  # in cell radii, so that the home waters hold whole cells however coarse the grid
ISLAND_REACHES = 4  # An island is the colony's own, all of it, if it lies within about this many reaches.
RIM_REACHES = 0.5  # Land that comes this near that limit is taken to run on beyond it.

BEARINGS = 360  # There is a start for each whole degree.
RAY_POINTS = 500  # the places along each bearing that are tried as its start
RAY_START_DIVISOR = 100  # The first is the home radius over this: close to the colony, but already on its bearing.
START_NUDGE = 1e-6  # This share of the way to its cell's centre keeps a start off the edge between two cells.


@dataclass(frozen=True)
class Home:
    """What belongs to a colony, on the fine grid.

    Attributes
    ----------
    own_land
        The colony's island, or the mainland near it.
    cells
        Where trips end: that land and the waters round it.
    starts
        Where a trip begins (lon, lat), for each whole degree of bearing.
    """

    own_land: np.ndarray
    cells: np.ndarray
    starts: np.ndarray


def find_home(
    fine: Grid, colony: tuple[float, float], land: np.ndarray, blocked: np.ndarray, radius_km: float, reach_km: float
) -> Home:
    """The colony's own land, within `reach_km` of it, and the waters within `radius_km` of that land or of itself."""
    open_sea = _open_sea(fine, blocked)
    colony_km = _distances_km(colony, fine)
    row, column = np.unravel_index(np.where(open_sea, colony_km, np.inf).argmin(), fine.shape)
    nearest_water = fine.lon[column], fine.lat[row]
    shore_km = float(colony_km[row, column])
    inland_km = float(colony_km.min(where=~land, initial=np.inf)) - 2 * fine.cell_radius_km[row]
    if not open_sea.any() or inland_km > MOST_INLAND_KM or shore_km > INLAND_REACHES * reach_km + radius_km:
        raise far_from_water(f"at {colony[0]:g},{colony[1]:g}")

    # Distances count from the nearest water, since the colony may lie inland on the grid.
    radius_km = max(radius_km, LEAST_RADIUS_CELLS * fine.cell_radius_km[row])
    own_land = _own_land(land, colony_km, reach_km + shore_km)
    extent_km = colony_km[own_land].max(initial=shore_km) + radius_km
    cells = own_land | (colony_km <= shore_km + radius_km)
    nearby = colony_km <= extent_km
    own_coast = cell_vectors(fine, border(own_land) & nearby)
    cells[nearby] |= nearest_km(own_coast, cell_vectors(fine, nearby)) <= radius_km

    ray_km = np.linspace(radius_km / RAY_START_DIVISOR, extent_km + radius_km, RAY_POINTS)
    starts = _starts(fine, colony, ray_km, blocked, open_sea & cells)
    if starts is None:
        starts = np.tile(nearest_water, (BEARINGS, 1))
    return Home(own_land=own_land, cells=cells, starts=starts)


def far_from_water(colony: str) -> HauloutError:
    return HauloutError(
        f"The colony {colony} is far from open water. Check its position and any barred areas, or use land 'none' for "
        "animals that cross land."
    )


def _open_sea(fine: Grid, blocked: np.ndarray) -> np.ndarray:
    """The cells of the large bodies of water."""
    from scipy import ndimage

    bodies, count = ndimage.label(~blocked)
    sizes = np.zeros(count + 1, int)
    for band in fine.bands:
        sizes += np.bincount(bodies[band].ravel(), minlength=len(sizes))
    sizes[0] = 0  # Number 0 is what is blocked.
    is_open = sizes > OPEN_SEA_SHARE * sizes.max()
    return is_open[bodies]


def _distances_km(colony: tuple[float, float], fine: Grid) -> np.ndarray:
    """From the colony to every cell. Single precision saves memory."""
    km = np.empty(fine.shape, np.float32)
    for band in fine.bands:
        km[band] = distance_km(*colony, fine.lon, fine.lat[band, None])
    return km


def _own_land(land: np.ndarray, colony_km: np.ndarray, reach_km: float) -> np.ndarray:
    """The land within reach, and the rest of any small island that it is part of."""
    islands, count = number_islands(land & (colony_km <= ISLAND_REACHES * reach_km))
    in_reach = land & (colony_km <= reach_km)
    at_rim = (islands > 0) & (colony_km > (ISLAND_REACHES - RIM_REACHES) * reach_km)
    is_small = np.zeros(count + 1, bool)
    is_small[islands[in_reach]] = True
    is_small[islands[at_rim]] = False
    return in_reach | is_small[islands]


def _starts(
    fine: Grid, colony: tuple[float, float], ray_km: np.ndarray, blocked: np.ndarray, home_waters: np.ndarray
) -> np.ndarray | None:
    """Where each bearing leaves land for open water; failing that, where the nearest such bearing does.

    It is None if no bearing does.
    """
    bearings = np.arange(BEARINGS)
    lon, lat = destination(*colony, np.radians(bearings)[:, None], ray_km)
    blocked_ahead = np.cumsum(fine.look_up(blocked, lon, lat)[:, ::-1], axis=1)[:, ::-1]
    can_start = (blocked_ahead == 0) & (fine.look_up(home_waters, lon, lat) > 0)
    open_bearings = np.flatnonzero(can_start.any(axis=1))
    if not len(open_bearings):
        return None
    turns = np.abs(wrap(bearings[:, None] - open_bearings))
    ray = open_bearings[turns.argmin(axis=1)]
    point = can_start.argmax(axis=1)[ray]
    return _nudged(fine, lon[ray, point], lat[ray, point])


def _nudged(fine: Grid, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Points as rows of (lon, lat), moved very slightly towards the centres of their cells."""
    rows, columns = np.divmod(fine.cells(lon, lat), fine.nx)
    points = np.column_stack([lon, lat])
    centres = np.column_stack([fine.lon[columns], fine.lat[rows]])
    return points + START_NUDGE * wrap(centres - points)
