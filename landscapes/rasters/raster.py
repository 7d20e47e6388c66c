"""A raster whose axes are known and whose values are read one slice at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from haulout.landscapes.grid import Grid

if TYPE_CHECKING:
    import pyproj

TimeEdges: TypeAlias = np.ndarray | tuple[float, float]
ALL_TIME = (-np.inf, np.inf)  # the edges of a static raster's one slice


@dataclass(frozen=True)
class Raster:
    """Slices of values on rising axes.

    Attributes
    ----------
    x, y
        The centres of the columns and rows.
    read
        Loads the slice with a given number, as (y, x).
    edges
        The days, counted from 1970, that bound the slices.
    repeats
        Whether the slices repeat every year.
    crs
        The projection of x and y, or None if they are longitude and latitude.
    """

    x: np.ndarray
    y: np.ndarray
    read: Callable[[int], np.ndarray]
    edges: TimeEdges = ALL_TIME
    repeats: bool = False
    crs: pyproj.CRS | None = None

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of slices, rows and columns."""
        return len(self.edges) - 1, len(self.y), len(self.x)


def on_grid(
    grid: Grid, read: Callable[[int], np.ndarray], *, edges: TimeEdges = ALL_TIME, repeats: bool = False
) -> Raster:
    """A raster whose slices lie on the cells of a grid."""
    # A grid that circles the globe gets its first column again, to interpolate over the seam.
    columns = np.arange(grid.nx + 1 if grid.wraps else grid.nx)
    return Raster(
        x=grid.lon[0] + columns * grid.dlon,
        y=grid.lat,
        read=lambda index: read(index)[:, columns % grid.nx],
        edges=edges,
        repeats=repeats,
    )
