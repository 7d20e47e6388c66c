"""Ways by sea between any two places.

The map's cells are joined into a tree of shortest ways from the colony. Two places that cannot see each other both
follow it towards the colony until they can, which takes them round whatever lies between. Positions are in fine cells.
"""

import math
from typing import NamedTuple

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.home import OPEN_SEA_SHARE
from haulout.landscapes.ocean.surface import LAND, ROOM, first_touch
from haulout.landscapes.sphere import distance_km
from haulout.support.compiling import compiled, inlined, outlined

NODE = np.dtype(
    [
        ("x", "f4"),  # in the middle of the map cell's water
        ("y", "f4"),
        ("km", "f4"),  # by sea from the colony
        ("parent", "i4"),  # the next map cell on the way there; at the colony, itself
        ("nearest", "i4"),  # the nearest map cell that can be reached by sea, which is itself if it can
    ]
)
NEIGHBOURS = np.array([(0, 1), (1, -1), (1, 0), (1, 1)])  # (rows, columns); the other four are these in reverse
BAY_CELLS = 2  # Water this many map cells from a node is beside it.
SHORE_STRIDE = 0.7  # in fine cells: how far a line of sight advances beside land


class Passages(NamedTuple):
    """`nodes` has a NODE for each map cell, and is empty for an ocean without land."""

    nodes: np.ndarray
    surface: np.ndarray
    refinement: int
    wraps: bool


def find_passages(grid: Grid, surface: np.ndarray, colony: tuple[float, float]) -> Passages:
    """The tree, rooted in the open sea that is nearest to the colony."""
    from scipy import ndimage
    from scipy.sparse import csgraph

    refinement = len(surface) // grid.ny
    if not (surface & LAND).any():
        return no_passages(surface)
    nodes = np.zeros(grid.shape, NODE)
    _place_nodes(surface, nodes)
    graph = _graph(grid, surface, nodes)
    _, bodies = csgraph.connected_components(graph, directed=False)
    sizes = np.bincount(bodies)[bodies]
    colony_km = distance_km(*colony, grid.lon, grid.lat[:, None]).ravel()
    root = np.where(sizes > OPEN_SEA_SHARE * sizes.max(), colony_km, np.inf).argmin()
    km, parents = csgraph.dijkstra(graph, directed=False, indices=root, return_predecessors=True)
    parents[root] = root
    rows, columns = ndimage.distance_transform_edt(
        np.isinf(km).reshape(grid.shape), return_distances=False, return_indices=True
    )
    nodes["km"] = km.reshape(grid.shape)
    nodes["parent"] = parents.reshape(grid.shape)
    nodes["nearest"] = rows * grid.nx + columns
    return Passages(nodes.ravel(), surface, refinement, grid.wraps)


def no_passages(surface: np.ndarray) -> Passages:
    return Passages(np.zeros(0, NODE), surface, 1, False)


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
    return csr_array((km[rows, sides], ends), shape=(nodes.size, nodes.size))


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
def move_to_sea(passages: Passages, x: np.ndarray, y: np.ndarray) -> None:
    """Move points that are on land, or in water that cannot be reached, to the shore between them and a node.

    Water beside a node is taken to be within reach, since a bay can be too narrow for the tree.
    Points off the map stay where they are.
    """
    surface = passages.surface
    for k in range(len(x)):
        if not (0 <= x[k] < surface.shape[1] and 0 <= y[k] < surface.shape[0]):
            continue
        node = passages.nodes[_node_at(passages, x[k], y[k])]
        cells = max(abs(x[k] - node["x"]), abs(y[k] - node["y"]))
        if surface[int(y[k]), int(x[k])] & LAND or cells > BAY_CELLS * passages.refinement:
            x[k], y[k] = _last_water(surface, node["x"], node["y"], x[k], y[k], cells)


@inlined
def _last_water(surface: np.ndarray, x: float, y: float, to_x: float, to_y: float, cells: float) -> tuple[float, float]:
    """The last point before land, on the way from a point at sea to another that is so many cells off."""
    dx = (to_x - x) / cells
    dy = (to_y - y) / cells
    along = 0
    while along + 1 < cells and not surface[int(y + dy * (along + 1)), int(x + dx * (along + 1))] & LAND:
        along += 1
    return x + dx * along, y + dy * along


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
                    dx = _eastwards(other["x"] - x, surface.shape[1], wraps)
                    if not first_touch(surface, x, y, dx, other["y"] - y, LAND)[0]:
                        joined[row, column, side] = next_row * nx + next_column % nx


@outlined
def in_sight(passages: Passages, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether the line between two points is clear of land. Unlike `first_touch`, it strides through open water."""
    surface = passages.surface
    width = surface.shape[1]
    if (
        surface[int(to_y), int(to_x)] < surface[int(y), int(x)]
    ):  # Land is met soonest from the end that is nearer to it.
        x, y, to_x, to_y = to_x, to_y, x, y
    dx = _eastwards(to_x - x, width, passages.wraps)
    dy = to_y - y
    cells = max(abs(dx), abs(dy))
    east = dx / cells
    north = dy / cells
    along = 0.0
    while along < cells:
        column = math.floor(x + east * along)
        cell = surface[int(y + north * along), column if 0 <= column < width else column % width]
        if cell & LAND:
            return False
        along += max(cell // ROOM - 1.0, SHORE_STRIDE)
    return True


@outlined
def way_round(passages: Passages, x: float, y: float, to_x: float, to_y: float) -> tuple[int, int, int, float]:
    """The way between two points that are out of each other's sight.

    Returns
    -------
    aim
        The node to make for now.
    near, far
        The nodes at which the way leaves the first point's branch of the tree, and joins the second's.
    km
        The way's length along those branches, from `aim` on. The crossing from `near` to `far` is not in it.
    """
    nodes = passages.nodes
    start = _node_at(passages, x, y)
    end = _node_at(passages, to_x, to_y)
    near, far = _first_in_sight(passages, start, end)
    if near == start or _sees(passages, x, y, far):  # Its own node is no aim, since it is there already.
        aim = near = far
    else:
        aim = _last_in_sight(passages, x, y, start, near)
    km = nodes[aim]["km"] - nodes[near]["km"] + nodes[end]["km"] - nodes[far]["km"]
    return aim, near, far, km


@inlined
def _first_in_sight(passages: Passages, near: int, far: int) -> tuple[int, int]:
    """Move two nodes towards the colony, the farther one first, to where they come into sight of each other.

    The stride doubles until they do, and then halves to find the spot.
    """
    stride = 0
    found = -1, -1
    while True:
        next_near, next_far = _climb(passages.nodes, near, far, stride)
        if next_near == next_far or _sees(
            passages, passages.nodes[next_near]["x"], passages.nodes[next_near]["y"], next_far
        ):
            found = next_near, next_far
        else:
            near, far = next_near, next_far
        if found[0] >= 0 and stride <= 1:
            return found
        stride = max(2 * stride, 1) if found[0] < 0 else stride // 2


@inlined
def _climb(nodes: np.ndarray, near: int, far: int, moves: int) -> tuple[int, int]:
    for _ in range(moves):
        if near != far and nodes[far]["km"] >= nodes[near]["km"]:
            far = int(nodes[far]["parent"])
        elif near != far:
            near = int(nodes[near]["parent"])
    return near, far


@inlined
def _last_in_sight(passages: Passages, x: float, y: float, start: int, stop: int) -> int:
    """Of the nodes after a point's own, up to one on its way to the colony: a late one in sight, or else the first."""
    nodes = passages.nodes
    stride_km = nodes[start]["km"] - nodes[stop]["km"]
    aim = stop
    while aim != nodes[start]["parent"] and not _sees(passages, x, y, aim):
        stride_km /= 2
        aim = nodes[start]["parent"]
        while aim != stop and nodes[start]["km"] - nodes[nodes[aim]["parent"]]["km"] < stride_km:
            aim = nodes[aim]["parent"]
    return aim


@inlined
def _node_at(passages: Passages, x: float, y: float) -> int:
    columns = passages.surface.shape[1] // passages.refinement
    return int(passages.nodes[int(y) // passages.refinement * columns + int(x) // passages.refinement]["nearest"])


@inlined
def _sees(passages: Passages, x: float, y: float, node: int) -> bool:
    return in_sight(passages, float(x), float(y), float(passages.nodes[node]["x"]), float(passages.nodes[node]["y"]))


@inlined
def _eastwards(dx: float, width: int, wraps: bool) -> float:
    """The shorter way round a grid that circles the globe."""
    return dx - width * math.floor(dx / width + 0.5) if wraps else dx
