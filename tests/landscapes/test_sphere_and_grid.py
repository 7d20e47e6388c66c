import math

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulout import HauloutError
from haulout.landscapes import sphere
from haulout.landscapes.grid import Grid
from haulout.support.compiling import exp

LON, LAT = st.floats(-180, 180), st.floats(-89, 89)
GEOD = pyproj.Geod(a=sphere.RADIUS_KM, f=0)


@given(LON, LAT, st.floats(-3.1, 3.1), st.floats(0.01, 15_000))
def test_great_circles_match_proj(lon, lat, bearing, km):
    there = sphere.destination(lon, lat, bearing, km)
    *expected, back = GEOD.fwd(lon, lat, np.degrees(bearing), km)
    assert sphere.distance_km(*there, *expected) < 1e-6
    assert sphere.course(lon, lat, *there) == pytest.approx((km, bearing), abs=1e-6)
    assert np.cos(sphere.arrival_bearing(lon, lat, *there) - np.radians(back)) == pytest.approx(-1)


@given(st.floats(-600, 600))
def test_exp_matches_the_library(x):
    assert exp(x) == pytest.approx(math.exp(x), rel=1e-12)


@given(LON, st.floats(-85, 85), st.floats(20, 9000))
def test_a_grid_holds_its_whole_radius(lon, lat, km):
    grid = Grid.around([(lon, lat)], km, km / 30)
    assert (grid.cells(*sphere.destination(lon, lat, np.linspace(0, 6.28, 200), 0.999 * km)) >= 0).all()


def test_cell_areas_add_up_to_the_globe():
    assert Grid.around([(5, 5)], 30_000, 200).cell_area.sum() == pytest.approx(4 * np.pi * sphere.RADIUS_KM**2)


def test_too_many_cells_are_refused():
    with pytest.raises(HauloutError, match="over the limit"):
        Grid.around([(0, 0)], 5000, 0.01)
