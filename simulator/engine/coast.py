"""Steps near land: redraw, then slide along the coast, then wait. A step into the colony's waters ends the trip."""

import math
from typing import Any

import numpy as np

from haulout.landscapes.ocean.surface import HOME, LAND, first_touch
from haulout.simulator.engine.arrays import ALWAYS, ONCE_AWAY, RETURNED, Rules, Sea
from haulout.simulator.engine.step import COUNTERS, draw, is_small, random_pair, travel
from haulout.support.compiling import inlined

DRAWS, DRAWS_AFTER_SLIDING = 8, 2
# Slides, in the order tried: a share of the mean step, and the sine and cosine of an angle from the seal's pull.
SLIDES = np.array(
    [
        (share, np.sin(angle), np.cos(angle))
        for share in (1, 1 / 4, 1 / 16)
        for angle in np.radians([0, 50, -50, 100, -100])
    ]
)
WAIT = DRAWS + len(SLIDES)


@inlined
def rests(rules: Rules, seal: Any) -> bool:
    """Whether this step has length zero."""
    return rules.rests and random_pair(seal, COUNTERS - 1)[0] < rules.states[seal["state"]]["zero"] * 2**32


@inlined
def avoid_land(rules: Rules, sea: Sea, seal: Any) -> None:
    """Change a seal's drawn step, if need be, to one that touches no land. A resting seal stays put too."""
    state, attempt, share = rules.states[seal["state"]], 0, 0.0
    resting = rests(rules, seal)
    while not resting and attempt < WAIT:
        if attempt >= DRAWS:
            _slide(seal, SLIDES[attempt - DRAWS])
        elif attempt:
            draw(rules, seal, attempt)
        if attempt or not is_small(seal):
            travel(seal, is_small(seal))
        share = _reach(sea, seal, state["ends"])
        if share > 0:
            break
        attempt = DRAWS if seal["blocked"] and attempt + 1 == DRAWS_AFTER_SLIDING else attempt + 1
    if share == 0:  # It then faces anywhere, so that persistence cannot pin it to the shore.
        angle = random_pair(seal, COUNTERS - 1)[1] * (2 * math.pi / 2**32)
        seal["new_east"], seal["new_north"] = math.sin(angle), math.cos(angle)
        seal["new_sin_lat"], seal["new_cos_lat"] = seal["sin_lat"], seal["cos_lat"]
        seal["new_sin_gap"], seal["new_cos_gap"] = seal["sin_gap"], seal["cos_gap"]
    seal["d_lon"] *= share
    seal["d_lat"] *= share
    seal["slides"] += DRAWS <= attempt < WAIT
    seal["waits"] += attempt == WAIT
    seal["blocked"] = seal["blocked"] + 1 if attempt >= DRAWS else 0


@inlined
def _slide(seal: Any, slide: np.ndarray) -> None:
    east, north = seal["pull_east"], seal["pull_north"]
    size = 1 / math.sqrt(east * east + north * north)
    sin, cos = slide[1] * (size if seal["spare"] & 1 else -size), slide[2] * size
    seal["km"], seal["go_east"], seal["go_north"] = (
        seal["mean_km"] * slide[0],
        east * cos + north * sin,
        north * cos - east * sin,
    )


@inlined
def _reach(sea: Sea, seal: Any, ends: int) -> float:
    """The share of the step that can be taken: all, none, or as far as home."""
    around, finer = sea.around, sea.around.refinement
    x, y = seal["x"] * finer, seal["y"] * finer
    dx, dy = seal["d_lon"] * around.per_lon * finer, seal["d_lat"] * around.per_lat * finer
    if not seal["away"]:
        seal["away"] = not sea.surface[int(y), int(x)] & HOME
    may_end = ends == ALWAYS or (ends == ONCE_AWAY and seal["away"])
    row, column = int(y + dy), int(x + dx)
    on_grid = 0 <= row < len(sea.surface) and 0 <= column < sea.surface.shape[1]
    if on_grid and sea.surface[row, column] & (LAND | HOME) == LAND and ends != ALWAYS:
        return 0.0
    met, share = first_touch(sea.surface, x, y, dx, dy, LAND | HOME if may_end else LAND)
    if met == HOME:
        seal["outcome"] = RETURNED
        return share if first_touch(sea.surface, x, y, dx, dy, LAND)[0] else 1.0
    return 0.0 if met else 1.0
