"""Time in zones. Nothing is done between crossings: an entry subtracts a seal's clocks, and an exit adds them."""

import math
from typing import Any

import numpy as np

from haulout.landscapes.vectors.edges import LONGEST_EDGE, EdgeIndex
from haulout.simulator.engine.arrays import EXPOSURE, EXPOSURE_IN_WINDOW, TICKS
from haulout.support.compiling import inlined, outlined

Step = tuple[float, float, float, float]  # from x, y to x, y, in map cells


@inlined
def _window(zones: EdgeIndex, step: Step) -> tuple[int, int, Any, Any]:
    """The rows and columns of the index that hold every edge that a step could cross."""
    x0, y0, x1, y1 = step
    reach, (height, width) = LONGEST_EDGE / 2 + 1e-6, zones.first.shape
    left, right = int(min(x0, x1) - reach + zones.margin), int(max(x0, x1) + reach + zones.margin) + 1
    low, high = int(min(y0, y1) - reach + 1), int(max(y0, y1) + reach + 1) + 1
    return max(low, 0), min(high, height), np.uint64(max(left, 0)), np.uint64(min(right, width - 1))


@inlined
def near_edge(zones: EdgeIndex, step: Step) -> bool:
    low, high, left, right = _window(zones, step)
    count = 0
    for row in range(low, high):
        count += zones.first[np.uint64(row), right] - zones.first[np.uint64(row), left]
    return count > 0


@inlined
def _crossing(edge: Any, step: Step) -> tuple[int, float]:
    """1 if the step enters over this edge, -1 if it leaves, 0 if it misses; and how far along the step."""
    x0, y0, x1, y1 = step
    dx, dy = x1 - x0, y1 - y0
    if (dx * (edge["y0"] - y0) > dy * (edge["x0"] - x0)) == (dx * (edge["y1"] - y0) > dy * (edge["x1"] - x0)):
        return 0, 0.0
    ex, ey = edge["x1"] - edge["x0"], edge["y1"] - edge["y0"]
    before, after = ex * (y0 - edge["y0"]) - ey * (x0 - edge["x0"]), ex * (y1 - edge["y0"]) - ey * (x1 - edge["x0"])
    return (after > 0) - (before > 0), before / (before - after)


@outlined
def cross(zones: EdgeIndex, step: Step, book: Any, state: int, exposure: tuple[float, int, int]) -> None:
    """Record a step's crossings. `exposure` is where along the step the pressure was met, and its two amounts."""
    zone_clocks = book[3]
    low, high, left, right = _window(zones, step)
    for row in range(low, high):
        for e in range(zones.first[row, left], zones.first[row, right]):
            sign, along = _crossing(zones.edges[e], step)
            if sign:
                zone, ticks = zones.edges[e]["zone"], int(along * TICKS)
                _record(book, zone, sign, ticks)
                zone_clocks[zone, state] -= sign * ticks
                if exposure[0] < along:
                    zone_clocks[zone, EXPOSURE] -= sign * exposure[1]
                    zone_clocks[zone, EXPOSURE_IN_WINDOW] -= sign * exposure[2]


@outlined
def leave_all(book: Any) -> None:
    visits = book[1]
    for zone in range(len(visits)):
        if visits[zone]["inside"]:
            _record(book, zone, -1, 0)


@outlined
def enter_all(zones: EdgeIndex, x: float, y: float, book: Any) -> None:
    """Enter the zones that hold a point, found by counting crossings on a line up from below the grid."""
    visits, line = book[1], (x, -1.0, x, y)
    low, high, left, right = _window(zones, line)
    for row in range(low, high):
        for e in range(zones.first[row, left], zones.first[row, right]):
            visits[zones.edges[e]["zone"]]["inside"] += _crossing(zones.edges[e], line)[0]
    for zone in range(len(visits)):
        if visits[zone]["inside"]:
            visits[zone]["inside"] = 0
            _record(book, zone, 1, 0)


@outlined
def _record(book: Any, zone: int, sign: int, ticks: int) -> None:
    """Enter (1) or leave (-1) a zone, some ticks into the current step. Crossings may come in any order."""
    (steps, departure, step_days), visits, clocks, zone_clocks, occupancy = book
    visit, now = visits[zone], steps * TICKS + ticks
    visit["first"] = min(visit["first"], now) if visit["seen"] else now
    visit["last"], visit["seen"] = max(visit["last"], now), 1
    visit["time"] -= sign * now
    visit["inside"] += sign
    for clock in range(len(clocks)):
        zone_clocks[zone, clock] -= sign * clocks[clock]
    days = departure + now / TICKS * step_days
    occupancy[zone, int(days), 0] += sign
    occupancy[zone, int(days), 1] -= sign * int((days - math.floor(days)) * 86400)
