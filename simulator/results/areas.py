"""The smallest areas that hold a share of the population's time.

The top cells of a map hold more of its own seals' time than of anybody else's, since chance helped to put them on top.
So an area is sized on seals that did not draw it: each half of the trips ranks the cells, and the other half shows how
far down that ranking its time reaches.
"""

from typing import TYPE_CHECKING

import numpy as np
import shapely

from haulout.inference.model.fitted import Model
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.vectors.polygons import repeated

if TYPE_CHECKING:
    import geopandas

CORE_SHARE = 0.5
AREA_SHARES = (CORE_SHARE, 0.95)
FEWEST_TRIPS = 100  # With fewer, the twentieth of the time that lies outside is that of only a few trips.
BLURS = (0, 1, 2, 4, 8)  # in cells. A map of few seals ranks the cells between their tracks only once it is blurred.


def utilisation_areas(
    ocean: Ocean, halves: np.ndarray, model: Model, trips: int, untagged: np.ndarray | None = None
) -> "geopandas.GeoDataFrame":
    """The 50% and 95% areas of all time and of foraging time, from the time of `trips` by (cell, half, state).

    One that cannot be sized has no row. Given the time of `untagged` colonies by cell, each row has their share.
    """
    import geopandas

    times = {"all": halves.sum(axis=2, dtype="f4")}
    if model.spec.forage:
        times[model.spec.forage] = halves[:, :, model.states.index(model.spec.forage)].astype("f4")
    area_km2 = ocean.grid.cell_area.ravel()
    rows = []
    for state, time in times.items():
        if trips >= FEWEST_TRIPS and time.any(axis=0).all():
            for share, cells in _area_cells(ocean, time).items():
                borrowed = 0 if untagged is None else min(untagged[cells].sum() / times["all"][cells].sum(), 1)
                rows.append((state, share, area_km2[cells].sum(), borrowed, outline(ocean.grid, cells)))
    areas = geopandas.GeoDataFrame(rows, columns=["state", "share", "area_km2", "untagged_share", "geometry"], crs=4326)
    return areas.drop(columns="untagged_share") if untagged is None else areas


def _area_cells(ocean: Ocean, time: np.ndarray) -> dict[float, np.ndarray]:
    """The cells of each area, under the blur that makes it smallest. `time` is by (cell, half)."""
    first, second = time.T
    sizes_km2: list[np.ndarray] = []
    for blur in BLURS:
        sizes_km2.append((_sizes_km2(ocean, first, second, blur) + _sizes_km2(ocean, second, first, blur)) / 2)
        if len(sizes_km2) > 1 and (sizes_km2[-1] > sizes_km2[-2]).all():
            break

    areas = {}
    for share, by_blur in zip(AREA_SHARES, np.transpose(sizes_km2), strict=True):
        if np.isfinite(by_blur).any():
            ranking = _ranking(ocean, first + second, BLURS[by_blur.argmin()])
            areas[share] = ranking[: np.searchsorted(_running_km2(ocean, ranking), by_blur.min()) + 1]
    return areas


def _sizes_km2(ocean: Ocean, drawn: np.ndarray, fresh: np.ndarray, blur: float) -> np.ndarray:
    """How much of one map's ranking it takes to hold each share of another's time; infinite if all is too little."""
    ranking = _ranking(ocean, drawn, blur)
    held = np.cumsum(fresh[ranking], dtype=float) / fresh.sum(dtype=float)
    return np.append(_running_km2(ocean, ranking), np.inf)[np.searchsorted(held, AREA_SHARES)]


def _ranking(ocean: Ocean, time: np.ndarray, blur: float) -> np.ndarray:
    """The cells that have any time once it is blurred over the sea, from the densest down."""
    from scipy import ndimage

    grid = ocean.grid
    blurred = ndimage.gaussian_filter(
        time.reshape(grid.shape), blur, mode=("constant", "wrap" if grid.wraps else "constant")
    )
    density = (blurred * (ocean.sea_fraction > 0) / grid.cell_area).ravel()
    used = np.flatnonzero(density)
    return used[np.argsort(-density[used], kind="stable")]


def _running_km2(ocean: Ocean, cells: np.ndarray) -> np.ndarray:
    return np.cumsum(ocean.grid.cell_area[cells // ocean.grid.nx, 0])


def outline(grid: Grid, cells: np.ndarray) -> shapely.Geometry:
    """Some of a grid's cells, as polygons cut at 180°."""
    from rasterio import Affine, features

    inside = np.zeros(grid.shape, bool)
    inside.flat[cells] = True
    transform = Affine(grid.dlon, 0, grid.west, 0, grid.dlat, grid.south)
    pieces = features.shapes(inside.view(np.uint8), inside, transform=transform)
    shape = shapely.MultiPolygon([shapely.geometry.shape(piece) for piece, _ in pieces])
    # Extra vertices keep the edges true when a GIS reprojects them.
    return repeated(shape, -180, 180).segmentize(2 * grid.dlon)
