"""The map's cells, joined into a tree of the shortest ways by sea from the colony. Positions are in fine cells."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.home import OPEN_SEA_SHARE
from haulout.landscapes.ocean.surface import LAND, first_touch
from haulout.landscapes.sphere import distance_km, nearest, unit_vectors
from haulout.support.compiling import compiled, inlined

NODE = np.dtype(
    [
        ("x", "f4"),  # in the middle of the map cell's water
        ("y", "f4"),
        ("km", "f4"),  # by sea from the colony
        ("parent", "i4"),  # the next node on the way there; at the colony, itself
        ("nearest", "i4"),  # the nearest node that can be reached by sea, which is itself if it can
    ]
)
NEIGHBOURS = np.array([(0, 1), (1, -1), (1, 0), (1, 1)])  # (rows, columns); the other four are these in reverse


class Passages(NamedTuple):
    """`nodes` has a NODE for each map cell of a window, row by row. It is empty for an ocean without land."""

    nodes: np.ndarray
    surface: np.ndarray
    refinement: int
    wraps: bool
    first_row: int = 0
    first_column: int = 0
    columns: int = 1

    def nearest_nodes(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """For each point, the nearest node that can be reached."""
        rows = np.clip(y // self.refinement - self.first_row, 0, len(self.nodes) // self.columns - 1)
        columns = np.clip(x // self.refinement - self.first_column, 0, self.columns - 1)
        return self.nodes["nearest"][(rows * self.columns + columns).astype(int)]


def no_passages(surface: np.ndarray) -> Passages:
    return Passages(np.zeros(0, NODE), surface, 1, False)


@dataclass(frozen=True, eq=False)
class Channels:
    """The `graph` of distances between the `nodes` of a whole map, from which any colony's passages are found."""

    grid: Grid
    surface: np.ndarray
    nodes: np.ndarray
    graph: object

    @classmethod
    def of(cls, grid: Grid, surface: np.ndarray) -> "Channels":
        if not (surface & LAND).any():
            return cls(grid, surface, np.zeros(0, NODE), None)
        nodes = np.zeros(grid.shape, NODE)
        _place_nodes(surface, nodes)
        return cls(grid, surface, nodes, _graph(grid, surface, nodes))

    def roots(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """For each position, the nearest map cell of the open sea."""
        from scipy.sparse import csgraph

        if not self.nodes.size:
            return self.grid.cells(lon, lat)
        _, bodies = csgraph.connected_components(self.graph, directed=False)
        sizes = np.bincount(bodies)[bodies]
        open_sea = np.flatnonzero(sizes > OPEN_SEA_SHARE * sizes.max())
        return open_sea[nearest(self.grid.centre_vectors.reshape(-1, 3)[open_sea], unit_vectors(lon, lat))[1]]

    def passages(self, root: int, reach_km: float = np.inf) -> Passages:
        """The tree of the ways from a map cell. With a reach, it has only the window that holds those so short."""
        from scipy import ndimage
        from scipy.sparse import csgraph

        if not self.nodes.size:
            return no_passages(self.surface)
        grid = self.grid
        km, parents = csgraph.dijkstra(self.graph, indices=root, return_predecessors=True, limit=reach_km)
        parents[root] = root
        km = km.reshape(grid.shape)
        rows, columns = _window(np.isfinite(km)) if np.isfinite(reach_km) else (slice(0, None), slice(0, None))
        nodes = self.nodes[rows, columns].copy()
        width = nodes.shape[1]
        nodes["km"] = km[rows, columns]
        parent_rows, parent_columns = np.divmod(parents.reshape(grid.shape)[rows, columns], grid.nx)
        nodes["parent"] = (parent_rows - rows.start) * width + parent_columns - columns.start
        nearest_rows, nearest_columns = ndimage.distance_transform_edt(
            np.isinf(nodes["km"]), return_distances=False, return_indices=True
        )
        nodes["nearest"] = nearest_rows * width + nearest_columns
        refinement = len(self.surface) // grid.ny
        return Passages(nodes.ravel(), self.surface, refinement, grid.wraps, rows.start, columns.start, width)


def _window(reached: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that hold some cells, and the shores beside them."""
    rows, columns = (np.flatnonzero(reached.any(axis=axis)).tolist() for axis in (1, 0))
    return slice(max(rows[0] - 1, 0), rows[-1] + 2), slice(max(columns[0] - 1, 0), columns[-1] + 2)


def _graph(grid: Grid, surface: np.ndarray, nodes: np.ndarray) -> object:
    """The distances between those neighbouring nodes that have no land between them."""
    from scipy.sparse import csr_array

    joined = np.full((*grid.shape, len(NEIGHBOURS)), -1)
    _join(surface, nodes, grid.wraps, joined)
    rows, columns, sides = np.nonzero(joined >= 0)
    up, across = NEIGHBOURS.T
    lat = grid.lat[:, None]
    km = distance_km(0, lat, across * grid.dlon, lat + up * grid.dlat)
    ends = (rows * grid.nx + columns).astype("i4"), joined[rows, columns, sides].astype("i4")
    one_way = csr_array((km[rows, sides], ends), shape=(nodes.size, nodes.size))
    return one_way + one_way.T


@compiled
def _place_nodes(surface: np.ndarray, nodes: np.ndarray) -> None:
    """A cell that is all land gets a node on that land, which nothing can join."""
    size = len(surface) // len(nodes)
    for row in range(nodes.shape[0]):
        for column in range(nodes.shape[1]):
            cells = surface[row * size : (row + 1) * size, column * size : (column + 1) * size]
            i, j = _middle_of_water(cells)
            nodes[row, column]["x"] = column * size + j + 0.5
            nodes[row, column]["y"] = row * size + i + 0.5


@inlined
def _middle_of_water(cells: np.ndarray) -> tuple[int, int]:
    """The (row, column) of the water that is nearest to the mean position of all the water."""
    size = len(cells)
    count = row_sum = column_sum = 0
    for i in range(size):
        for j in range(size):
            is_water = not cells[i, j] & LAND
            count += is_water
            row_sum += i * is_water
            column_sum += j * is_water
    if count in (0, size * size):
        return size // 2, size // 2
    least = np.inf
    middle = 0, 0
    for i in range(size):
        for j in range(size):
            squared = (i - row_sum / count) ** 2 + (j - column_sum / count) ** 2
            if squared < least and not cells[i, j] & LAND:
                least = squared
                middle = i, j
    return middle


@compiled
def _join(surface: np.ndarray, nodes: np.ndarray, wraps: bool, joined: np.ndarray) -> None:
    """By (row, column, side), fill in the number of each neighbour that can be reached in a straight line."""
    ny, nx = nodes.shape
    for row in range(ny):
        for column in range(nx):
            x = float(nodes[row, column]["x"])
            y = float(nodes[row, column]["y"])
            for side in range(len(NEIGHBOURS)):
                next_row = row + NEIGHBOURS[side, 0]
                next_column = column + NEIGHBOURS[side, 1]
                if next_row < ny and (wraps or 0 <= next_column < nx):
                    other = nodes[next_row, next_column % nx]
                    dx = eastwards(other["x"] - x, surface.shape[1], wraps)
                    if not first_touch(surface, x, y, dx, other["y"] - y, LAND)[0]:
                        joined[row, column, side] = next_row * nx + next_column % nx


@inlined
def eastwards(dx: float, width: int, wraps: bool) -> float:
    """The shorter way round a grid that circles the globe."""
    return dx - width * math.floor(dx / width + 0.5) if wraps else dx
