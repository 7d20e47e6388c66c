"""Ways by sea between any two places. Positions are in fine cells.

Two places that cannot see each other both follow the passages towards the colony until they can, which takes them round
whatever lies between.
"""

import math

import numpy as np

from haulout.landscapes.ocean.passages import Passages, eastwards
from haulout.landscapes.ocean.surface import LAND, ROOM, first_touch
from haulout.support.compiling import compiled, inlined, outlined

BAY_CELLS = 2  # Water this many map cells from a node is beside it.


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


@compiled
def move_to_shore(surface: np.ndarray, nodes: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """Move each point to the last water on the way to it from its node, unless that way is clear."""
    for k in range(len(x)):
        from_x, from_y = nodes[k]["x"], nodes[k]["y"]
        if first_touch(surface, np.float64(from_x), np.float64(from_y), x[k] - from_x, y[k] - from_y, LAND)[0]:
            x[k], y[k] = _last_water(surface, from_x, from_y, x[k], y[k], max(abs(x[k] - from_x), abs(y[k] - from_y)))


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
def mark_in_sight(
    passages: Passages, x: np.ndarray, y: np.ndarray, to_x: np.ndarray, to_y: np.ndarray, clear: np.ndarray
) -> None:
    """For the lines that lie on the map."""
    height, width = passages.surface.shape
    for k in range(len(x)):
        if min(x[k], to_x[k], y[k], to_y[k]) >= 0 and max(x[k], to_x[k]) < width and max(y[k], to_y[k]) < height:
            ends_at_sea = not passages.surface[int(to_y[k]), int(to_x[k])] & LAND
            clear[k] = ends_at_sea and in_sight(passages, x[k], y[k], to_x[k], to_y[k])


@outlined
def in_sight(passages: Passages, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether the line between two points is clear of land. Unlike `first_touch`, it strides through open water."""
    surface = passages.surface
    width = surface.shape[1]
    # Land is met soonest from the end that has less room.
    if surface[int(to_y), int(to_x)] < surface[int(y), int(x)]:
        x, y, to_x, to_y = to_x, to_y, x, y
    dx = eastwards(to_x - x, width, passages.wraps)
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
        along += max(cell // ROOM, 1)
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
        node = passages.nodes[next_near]
        if next_near == next_far or _sees(passages, node["x"], node["y"], next_far):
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
    """As `Passages.nearest_nodes`, for one point."""
    row = min(max(int(y) // passages.refinement - passages.first_row, 0), len(passages.nodes) // passages.columns - 1)
    column = min(max(int(x) // passages.refinement - passages.first_column, 0), passages.columns - 1)
    return int(passages.nodes[row * passages.columns + column]["nearest"])


@inlined
def _sees(passages: Passages, x: float, y: float, node: int) -> bool:
    return in_sight(passages, float(x), float(y), float(passages.nodes[node]["x"]), float(passages.nodes[node]["y"]))
