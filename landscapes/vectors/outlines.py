"""Many polygons without holes as plain arrays, which are far quicker to store and to load than the polygons."""

from typing import NamedTuple

import numpy as np
import shapely

from haulout.landscapes.vectors.polygons import polygon_parts
from haulout.landscapes.vectors.rasterising import changes

UNITS_IN_DEGREE = 1_000_000  # The global coastline is given in whole numbers of these.


class Outlines(NamedTuple):
    """The `points` of all the rings, and for each ring its number of points and its `bounds` in degrees."""

    points: np.ndarray
    lengths: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, degrees: np.ndarray, lengths: np.ndarray) -> "Outlines":
        firsts = lengths.cumsum() - lengths
        bounds = np.hstack([np.minimum.reduceat(degrees, firsts), np.maximum.reduceat(degrees, firsts)])
        return cls(np.rint(degrees * UNITS_IN_DEGREE).astype("i4"), lengths, bounds)

    @property
    def sizes(self) -> np.ndarray:
        """The longer side of each ring's bounds."""
        return (self.bounds[:, 2:] - self.bounds[:, :2]).max(axis=1)

    @property
    def polygons(self) -> np.ndarray:
        return _polygons(self.points, self.lengths)

    def only(self, is_wanted: np.ndarray) -> "Outlines":
        points = self.points.compress(is_wanted.repeat(self.lengths), axis=0)
        return Outlines(points, self.lengths[is_wanted], self.bounds[is_wanted])

    def simplified(self, tolerances: np.ndarray) -> "Outlines":
        """Each ring, true to its own number of degrees."""
        # Simplifying is slow, so the points are first thinned, on squares of half the tolerance.
        sides = np.ceil(tolerances * UNITS_IN_DEGREE / 2).astype("i4").repeat(self.lengths)
        is_kept = changes(self.points[:, 0] // sides) | changes(self.points[:, 1] // sides)
        ends = self.lengths.cumsum()
        is_kept[(ends - self.lengths)[:, None] + np.arange(3)] = True  # With the point that closes it, a ring has four.
        kept = np.flatnonzero(is_kept)
        thinned = _polygons(self.points[kept], np.diff(np.searchsorted(kept, ends), prepend=0))
        simple = polygon_parts(shapely.simplify(thinned, tolerances, preserve_topology=False))
        rings = shapely.get_exterior_ring(simple)
        return Outlines.of(shapely.get_coordinates(rings), shapely.get_num_coordinates(rings))


def _polygons(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    if not len(lengths):
        return np.array([], object)
    rings = shapely.linearrings(points / UNITS_IN_DEGREE, indices=np.arange(len(lengths)).repeat(lengths))
    return shapely.polygons(rings)
