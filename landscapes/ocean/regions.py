"""Regions of a grid, each held as a mask of its cells."""

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.sphere import unit_vectors


def border(region: np.ndarray) -> np.ndarray:
    """The cells of a region that share a side with its outside. The grid's own edge does not count."""
    padded = np.pad(region, 1, mode="edge")
    south = padded[:-2, 1:-1]
    north = padded[2:, 1:-1]
    west = padded[1:-1, :-2]
    east = padded[1:-1, 2:]
    return region & ~(south & north & west & east)


def cell_vectors(grid: Grid, region: np.ndarray) -> np.ndarray:
    """The centres of a region's cells as unit vectors, row by row."""
    rows, columns = np.nonzero(region)
    return unit_vectors(grid.lon[columns], grid.lat[rows])


def number_islands(land: np.ndarray) -> tuple[np.ndarray, int]:
    """Each cell's island, numbered from 1 with 0 for the sea, and how many there are. A corner joins two cells."""
    from scipy import ndimage

    return ndimage.label(land, structure=np.ones((3, 3)))
