"""Great circles, checked against PROJ on the same sphere."""

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulout.landscapes import sphere

LONGITUDES = st.floats(-180, 180)
LATITUDES = st.floats(-89, 89)
PROJ_SPHERE = pyproj.Geod(a=sphere.RADIUS_KM, f=0)


@given(LONGITUDES, LATITUDES, st.floats(-3.1, 3.1), st.floats(0.01, 15_000))
def test_great_circles_match_proj(lon, lat, bearing, km):
    there = sphere.destination(lon, lat, bearing, km)
    expected_lon, expected_lat, degrees_back = PROJ_SPHERE.fwd(lon, lat, np.degrees(bearing), km)
    assert sphere.distance_km(*there, expected_lon, expected_lat) < 1e-6
    assert sphere.course(lon, lat, *there) == pytest.approx((km, bearing), abs=1e-6)
    assert np.cos(sphere.arrival_bearing(lon, lat, *there) - np.radians(degrees_back)) == pytest.approx(-1)


def test_a_point_is_no_distance_from_itself_a_turn_away():
    assert sphere.distance_km(-180, 10, 180, 10) == 0


def test_the_nearest_target_matches_brute_force():
    rng = np.random.default_rng(1)
    target_lon, target_lat, lon, lat = rng.uniform(-90, 90, (4, 50))
    every_pair_km = sphere.distance_km(lon[:, None], lat[:, None], target_lon, target_lat)
    found = sphere.nearest_km(sphere.unit_vectors(target_lon, target_lat), sphere.unit_vectors(lon, lat))
    assert found == pytest.approx(every_pair_km.min(axis=1))
