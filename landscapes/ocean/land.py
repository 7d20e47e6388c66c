"""Land on a grid, from the global coastline, polygons or a raster."""

import math
import re
from pathlib import Path

import numpy as np
import shapely

from haulout.landscapes.caching import cached_arrays
from haulout.landscapes.coastline import land_near
from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import load_fields
from haulout.landscapes.vectors.polygons import repeated
from haulout.landscapes.vectors.rasterising import rasterise
from haulout.options.sources import LandSource

RASTER_FILE = re.compile(r"(?i)\.(tiff?|nc4?|cdf|grd)($|[:,])")  # A variable or settings may follow the suffix.
MAX_LAND_CELLS = 12_000_000  # This bounds the memory and time that the fine grid takes.
MAX_REFINEMENT = 8  # fine cells along each side of a map cell
MASK_SEA_LEVEL = 0.5  # A mask of zeros and ones meets the sea halfway between them.


def gridded_land(land: LandSource, grid: Grid, water: str | None = None) -> tuple[Grid, np.ndarray]:
    """A finer grid, and which of its cells are land. `water` is a polygon, in WKT, that is not."""
    affordable = math.sqrt(MAX_LAND_CELLS / (grid.nx * grid.ny))
    fine = grid.refined(int(np.clip(affordable, 1, MAX_REFINEMENT)))
    if water is None:
        return fine, land_mask(land, fine)
    return fine, land_mask(land, fine) & ~rasterise(shapely.from_wkt(water), fine)


def land_mask(source: LandSource, grid: Grid) -> np.ndarray:
    """Which cells are land. `source` is "global" (GSHHG, with ice shelves), "none", a raster or polygons."""
    if isinstance(source, str) and source == "none":
        return np.zeros(grid.shape, bool)
    if isinstance(source, str) and source == "global":
        return _global_land(grid)
    if is_raster(source):
        return _raster_land(source, grid)
    from haulout.landscapes.vectors.reading import read_polygons

    return rasterise(read_polygons(source).geometry.to_numpy(), grid)


def is_raster(source: object) -> bool:
    """Whether a path or an object holds a raster, not polygons."""
    if isinstance(source, str | Path):
        return bool(RASTER_FILE.search(str(source)))
    return hasattr(source, "dims")  # This knows an xarray object without loading xarray.


def _global_land(grid: Grid) -> np.ndarray:
    def gridded() -> dict[str, np.ndarray]:
        polygons = land_near(repeated(shapely.box(*grid.bounds), -180, 180))
        return {"bits": np.packbits(rasterise(polygons, grid))}

    bits = cached_arrays(("land", grid), gridded)["bits"]
    return np.unpackbits(bits, count=grid.nx * grid.ny).view(bool).reshape(grid.shape)


def _raster_land(source: LandSource, grid: Grid) -> np.ndarray:
    """Where a raster is above the sea. The global coastline stands in where it says nothing."""
    height = _height_above_sea(source, grid)
    gaps = np.isnan(height)
    if gaps.any():
        return np.where(gaps, _global_land(grid), height > 0)
    return height > 0


def _height_above_sea(source: LandSource, grid: Grid) -> np.ndarray:
    fields = load_fields([Layer.of(source, time="static")], grid)
    height = fields.sample_grid(0, grid)
    values = fields.values_of(0)
    # Unlike nanmin and nanmax, these do not warn if every value is NaN.
    is_mask = np.fmin.reduce(values) >= 0 and np.fmax.reduce(values) <= 1
    return height - MASK_SEA_LEVEL if is_mask else height
