"""Great circles in single precision, against those in double."""

import numpy as np
import pytest

from haulout.landscapes import rough, sphere

ERROR_KM = 0.005


@pytest.mark.parametrize("colony", [(0, 0), (179.9, -54.5), (-82, 63), (166, -77.5)])
@pytest.mark.parametrize("km", [0.5, 50, 3000])
def test_they_are_true_to_a_few_metres(colony, km):
    places = km * np.random.default_rng(1).normal(scale=0.5, size=(500, 2)) @ [1, 1j]
    lon, lat = sphere.as_positions(colony, places)
    assert sphere.distance_km(lon, lat, *rough.as_positions(colony, places)).max() < ERROR_KM
    assert np.abs(rough.as_places(colony, lon, lat) - places).max() < ERROR_KM
    pairs = lon[1:], lat[1:], lon[:-1], lat[:-1]
    assert rough.distance_km(*pairs) == pytest.approx(sphere.distance_km(*pairs), abs=ERROR_KM)
