"""Tracing a step across cells, checked against shapely."""

import numpy as np
import shapely

from haulout.landscapes.ocean.surface import HOME, LAND, first_touch, make_surface


def test_first_touch_finds_every_cell_that_a_step_meets():
    rng = np.random.default_rng(1)
    land = rng.random((30, 30)) < 0.03
    surface = make_surface(land, home=np.zeros_like(land))
    outline = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for y, x in np.argwhere(land)])
    for _ in range(1000):
        start = rng.uniform(10, 20, 2)
        step = rng.uniform(-8, 8, 2) * rng.random()
        met, _ = first_touch(surface, *start, *step, LAND)
        assert (met == LAND) == outline.intersects(shapely.LineString([start, start + step]))


def test_a_step_stops_in_the_middle_of_the_first_cell_that_it_looks_for():
    surface = np.array([[0, 0, HOME, 0, LAND, 0, 0, 0, 0]], np.uint8)
    assert first_touch(surface, 0.5, 0.5, 8, 0, LAND | HOME) == (HOME, 2 / 8)
    assert first_touch(surface, 0.5, 0.5, 8, 0, LAND) == (LAND, 4 / 8)
