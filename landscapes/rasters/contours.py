"""Distance to a contour of a raster, such as the edge of the ice."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.fields import Fields
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.packing import OpenLayer, pack
from haulout.landscapes.rasters.raster import ALL_TIME, Raster, on_grid
from haulout.landscapes.sphere import nearest_km

CONTOUR_NODES = 50_000  # Each costs a search in every slice, and distance is smooth enough to interpolate.
NO_CONTOUR_KM = 20_000  # A slice that has no contour is half the globe from one, which is just over this.


def contour_distance(layer: Layer, raster: Raster, level: float, grid: Grid) -> Raster:
    """The distance in km to where a layer crosses a level, negative where it is above."""
    contour = _Contour(layer=layer, raster=raster, level=level, grid=grid, coarse=_coarsened(grid))
    edges = np.add(raster.edges, layer.shift_days)
    return on_grid(contour.coarse, contour.signed_distance_km, edges=edges, repeats=raster.repeats)


def has_contour(distances_km: np.ndarray) -> bool:
    """Whether any of the slices behind these distances crossed the level."""
    return bool((np.abs(distances_km) < NO_CONTOUR_KM).any())


@dataclass(frozen=True)
class _Contour:
    """A contour that is traced on the map's `grid`, and whose distance is measured on a `coarse` one."""

    layer: Layer
    raster: Raster
    level: float
    grid: Grid
    coarse: Grid

    @cached_property
    def _grid_centres(self) -> np.ndarray:
        return self.grid.centre_vectors

    @cached_property
    def _coarse_centres(self) -> np.ndarray:
        return self.coarse.centre_vectors

    def signed_distance_km(self, index: int) -> np.ndarray:
        """The distances for one slice, with NaN where the layer has no value."""
        fields = self._load_slice(index)
        crossings = _crossings(fields.sample_grid(0, self.grid) - self.level, self._grid_centres)
        km = nearest_km(crossings, self._coarse_centres)
        excess = fields.sample_grid(0, self.coarse) - self.level
        km[excess > 0] *= -1
        km[~np.isfinite(excess)] = np.nan
        return km

    def _load_slice(self, index: int) -> Fields:
        """One slice as a static field, with the layer's scale and shift applied."""
        static = replace(self.raster, read=lambda _: self.raster.read(index), edges=ALL_TIME, repeats=False)
        return pack([OpenLayer(static, self.layer)], self.grid)


def _coarsened(grid: Grid) -> Grid:
    """The same extent in about CONTOUR_NODES cells or fewer."""
    factor = math.ceil(math.sqrt(grid.nx * grid.ny / CONTOUR_NODES))
    nx = math.ceil(grid.nx / factor)
    ny = math.ceil(grid.ny / factor)
    return replace(grid, nx=nx, ny=ny, dlon=grid.dlon * grid.nx / nx, dlat=grid.dlat * grid.ny / ny)


def _crossings(excess: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The points, as vectors, where `excess` passes through zero between neighbouring cells."""
    between_rows = _zeros_between(excess[1:], excess[:-1], centres[1:], centres[:-1])
    between_columns = _zeros_between(excess[:, 1:], excess[:, :-1], centres[:, 1:], centres[:, :-1])
    return np.concatenate([between_rows, between_columns])


def _zeros_between(start: np.ndarray, end: np.ndarray, start_points: np.ndarray, end_points: np.ndarray) -> np.ndarray:
    """For each pair of points whose values differ in sign, the zero between them, by linear interpolation."""
    crosses = ((start > 0) != (end > 0)) & np.isfinite(start + end)
    share = (start[crosses] / (start[crosses] - end[crosses]))[:, None]
    return start_points[crosses] * (1 - share) + end_points[crosses] * share
