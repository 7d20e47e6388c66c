"""Areas that animals keep out of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from haulout.errors import HauloutError
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.ocean.surface import HOME
from haulout.landscapes.sphere import unit_vectors
from haulout.landscapes.vectors.covering import in_cells
from haulout.landscapes.vectors.edges import EdgeIndex
from haulout.landscapes.vectors.zones import Zones
from haulout.simulator.engine.arrays import CORNER, Corners
from haulout.simulator.engine.detours import CORNER_MARGIN, join_corners

OUTLINE_TOLERANCE = 0.2  # in fine cells
MOST_CORNERS = 4000  # With more, the table of their distances is too large, and animals take the ways by sea.


@dataclass(frozen=True, eq=False)
class Avoidance:
    """A `share` of the animals keeps out of a shape. `covers` tells on which of some days, counted from 1970."""

    shape: shapely.Geometry
    share: float
    covers: Callable[[np.ndarray], np.ndarray]

    @property
    def zones(self) -> Zones:
        return Zones(("avoided",), (self.shape,))


@dataclass(frozen=True, eq=False)
class Barrier:
    """An avoidance at one colony: the edges and corners of its shape, and the ocean without it and with it."""

    avoidance: Avoidance
    edges: EdgeIndex
    corners: Corners
    open: Ocean
    barred: Ocean

    def __post_init__(self) -> None:
        """Animals that began beyond the area would seem to gain by it."""
        if not (self.open.fine.look_up(self.open.surface, *self.barred.starts.T) & HOME).any():
            raise HauloutError(
                "The barred or avoided area, with its buffer, shuts the colony off from the sea. Leave a way out."
            )


def corners_of(shape: shapely.Geometry, barred: Ocean) -> Corners:
    """The outward corners of a line that runs just outside a shape, where they are at sea."""
    from scipy.sparse import csgraph

    fine = barred.fine
    outline = in_cells(fine, shape).normalize().buffer(CORNER_MARGIN, quad_segs=2).simplify(OUTLINE_TOLERANCE)
    rows = [np.zeros((0, 6))]
    for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline))):
        points = shapely.get_coordinates(ring)[:-1]
        before, after = (np.roll(points, shift, axis=0) - points for shift in (1, -1))
        is_outward = after[:, 0] * before[:, 1] > after[:, 1] * before[:, 0]
        rows.append(np.hstack([points, before, after])[is_outward])
    table = np.vstack(rows)
    lon, lat = fine.positions(table[:, 0], table[:, 1])
    on_map = (table[:, :2] >= 0).all(axis=1) & (table[:, :2] < [fine.nx, fine.ny]).all(axis=1)
    is_open = on_map & ~barred.on_land(lon, lat)
    if not 0 < is_open.sum() <= MOST_CORNERS:
        return Corners()
    points = np.hstack([table, unit_vectors(lon, lat)])[is_open].ravel().view(CORNER)
    km = np.zeros((len(points), len(points)))
    join_corners(barred.passages, points, km)
    return Corners(points, csgraph.shortest_path(km, "D", directed=False))
