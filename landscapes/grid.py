"""A longitude-latitude grid round a colony."""

import math
from dataclasses import dataclass, replace

import numpy as np

from haulout.errors import HauloutError, check_count
from haulout.landscapes.sphere import KM_PER_DEGREE, RADIUS_KM, unit_vectors, wrap

# Cell heights in degrees, from a millionth to 5. Each divides 90, so that rows end exactly at the poles.
ROUND_HEIGHTS = np.outer(10.0 ** np.arange(-6, 1), [1, 2, 2.5, 5]).ravel()
# A cell spans a whole number of its heights in longitude, which keeps it roughly square on the ground.
MAX_ASPECT = 6  # That number would grow without bound towards a pole.
ASPECT_ROUNDING = 0.25  # It is rounded down unless this near the next, so cells err on the narrow side.
ROW_TOLERANCE = 1e-9  # in rows: rounding must not add a row beyond a pole
FULL_CIRCLE = 360 - 1e-6  # A span of longitude above this circles the globe, allowing for rounding.
BAND_CELLS = 40_000  # A few arrays of this many fit in the processor's cache.


@dataclass(frozen=True)
class Grid:
    """Cells in rows from south to north. Longitudes rise from `west` and may pass 180°.

    Attributes
    ----------
    west, south
        The outer corner of the first cell, in degrees.
    dlon, dlat
        The size of a cell, in degrees.
    nx, ny
        The numbers of columns and rows.
    """

    west: float
    south: float
    dlon: float
    dlat: float
    nx: int
    ny: int

    @classmethod
    def around(cls, colonies: list[tuple[float, float]], radius_km: float, cell_km: float) -> "Grid":
        """The grid that covers a radius round each colony, with cells of about the given size."""
        if not cell_km > 0:
            raise HauloutError(f"The cell size must be above 0 km, not {cell_km}.")
        lon, lat = np.array(colonies, float).T
        radius_degrees = radius_km / KM_PER_DEGREE
        dlat = _cell_height(cell_km)
        dlon = _cell_width(dlat, lat[0])
        first_row, ny = _rows(lat, radius_degrees, dlat)
        first_column, nx = _columns(lon, lat, radius_degrees, dlon)
        check_count("map cells", nx * ny, "Use a larger cell size.")
        # Anchoring on the colony makes a study moved in longitude give the same map, moved.
        west = float(lon[0] + first_column * dlon)
        return cls(west=west, south=first_row * dlat, dlon=dlon, dlat=dlat, nx=nx, ny=ny)

    @property
    def shape(self) -> tuple[int, int]:
        return self.ny, self.nx

    @property
    def wraps(self) -> bool:
        """Whether the grid circles the globe."""
        return self.nx * self.dlon > FULL_CIRCLE

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The west, south, east and north edges."""
        east = self.west + self.nx * self.dlon
        north = self.south + self.ny * self.dlat
        return self.west, self.south, east, north

    @property
    def lon(self) -> np.ndarray:
        """The centre of each column."""
        return self.west + (np.arange(self.nx) + 0.5) * self.dlon

    @property
    def lat(self) -> np.ndarray:
        """The centre of each row."""
        return self.south + (np.arange(self.ny) + 0.5) * self.dlat

    @property
    def centre_vectors(self) -> np.ndarray:
        """The centre of each cell as a unit vector."""
        return unit_vectors(self.lon[None, :], self.lat[:, None])

    @property
    def cell_area(self) -> np.ndarray:
        """True areas in km²."""
        row_edges = np.radians(self.south + np.arange(self.ny + 1) * self.dlat)
        by_row = RADIUS_KM**2 * math.radians(self.dlon) * np.diff(np.sin(row_edges))
        return np.broadcast_to(by_row[:, None], self.shape)

    @property
    def cell_radius_km(self) -> np.ndarray:
        """By row, a bound on the distance from a cell's centre to its corners."""
        widest_lat = np.maximum(np.abs(self.lat) - self.dlat / 2, 0)
        width = self.dlon * np.cos(np.radians(widest_lat))
        return KM_PER_DEGREE / 2 * np.hypot(self.dlat, width)

    @property
    def bands(self) -> list[slice]:
        """Its rows, a few at a time. Working through a fine grid in these is quicker, and saves memory."""
        rows = max(BAND_CELLS // self.nx, 1)
        return [slice(first, first + rows) for first in range(0, self.ny, rows)]

    def refined(self, factor: int) -> "Grid":
        """The same extent with each cell cut into factor × factor."""
        return replace(self, dlon=self.dlon / factor, dlat=self.dlat / factor, nx=self.nx * factor, ny=self.ny * factor)

    def coarsened(self, factor: int) -> "Grid":
        """With cells joined into blocks of factor × factor. The last blocks may reach beyond this grid."""
        nx, ny = math.ceil(self.nx / factor), math.ceil(self.ny / factor)
        return replace(self, dlon=self.dlon * factor, dlat=self.dlat * factor, nx=nx, ny=ny)

    def blocks(self, cells: np.ndarray, factor: int) -> np.ndarray:
        """The cell of the `coarsened` grid that holds each of some cells."""
        rows, columns = np.divmod(cells, self.nx)
        return rows // factor * math.ceil(self.nx / factor) + columns // factor

    def in_cells(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points as numbers of cells east and north of the grid's corner."""
        east = np.asarray(lon) - self.west
        return (east - 360 * np.floor(east / 360)) / self.dlon, (np.asarray(lat) - self.south) / self.dlat

    def positions(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The longitudes and latitudes of points that are given `in_cells`."""
        return self.west + x * self.dlon, self.south + y * self.dlat

    def cells(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """The flat index of the cell that holds each point, or -1 outside the grid."""
        x, y = self.in_cells(lon, lat)
        inside = (x < self.nx) & (y >= 0) & (y < self.ny)
        return np.where(inside, np.floor(y) * self.nx + np.floor(x), -1).astype(np.int64)

    def look_up(self, values: np.ndarray, lon: np.ndarray, lat: np.ndarray, outside: float = 0) -> np.ndarray:
        """The values of the cells that hold the points."""
        cells = self.cells(lon, lat)
        return np.where(cells >= 0, values.ravel()[cells], outside)


def _cell_height(cell_km: float) -> float:
    """The round number of degrees that is nearest to a size, by ratio."""
    misfit = np.abs(np.log(ROUND_HEIGHTS * KM_PER_DEGREE / cell_km))
    return float(ROUND_HEIGHTS[misfit.argmin()])


def _cell_width(dlat: float, lat: float) -> float:
    """A width in degrees that makes cells roughly square at a latitude, and divides 180."""
    square_aspect = 1 / math.cos(math.radians(lat))
    aspect = min(int(square_aspect + ASPECT_ROUNDING), MAX_ASPECT)
    return 180 / round(180 / (dlat * aspect))


def _rows(lat: np.ndarray, radius_degrees: float, dlat: float) -> tuple[int, int]:
    """The first row, counted from the equator, and the number of rows."""
    south = max(lat.min() - radius_degrees, -90)
    north = min(lat.max() + radius_degrees, 90)
    first = math.floor(south / dlat + ROW_TOLERANCE)
    end = math.ceil(north / dlat - ROW_TOLERANCE)
    return first, end - first


def _columns(lon: np.ndarray, lat: np.ndarray, radius_degrees: float, dlon: float) -> tuple[int, int]:
    """The first column, counted from the first colony, and the number of columns."""
    half_circle = round(180 / dlon)
    misses_poles = np.abs(lat).max() + radius_degrees < 90
    if misses_poles:
        half_width = np.degrees(np.arcsin(math.sin(math.radians(radius_degrees)) / np.cos(np.radians(lat))))
        gap = wrap(lon - lon[0])
        first = math.floor((gap - half_width).min() / dlon)
        end = math.ceil((gap + half_width).max() / dlon)
        if end - first < 2 * half_circle:
            return first, end - first
    return -half_circle, 2 * half_circle
