"""The global coastline, against the library's own mask and against places that are known."""

import numpy as np
import pytest
import shapely
from roaring_landmask import LandmaskProvider, RoaringMask

from haulout.landscapes.coastline import land_near, near_shore, offshore


@pytest.mark.parametrize("coarse", [False, True])
def test_the_tiles_of_a_region_hold_all_its_land(coarse):
    mask = RoaringMask.new(LandmaskProvider.Gshhg)
    rng = np.random.default_rng(1)
    for west, south in [(-85, 55), (115, -10), (160, -48), (-70, -72)]:
        lon, lat = rng.uniform(west, west + 20, 2000), rng.uniform(south, south + 20, 2000)
        polygons = land_near(shapely.box(west, south, west + 20, south + 20), coarse=coarse)
        _, inland = shapely.STRtree(shapely.points(lon, lat)).query(polygons, "contains")
        assert np.mean(np.isin(np.arange(2000), inland) == mask.contains_many(lon, lat)) > 0.98


def test_the_open_ocean_has_no_land():
    assert not len(land_near(shapely.box(-140, -45, -139, -44)))


def test_an_islet_is_a_shore():
    farne_islands = np.array([-1.604]), np.array([55.6403])
    assert near_shore(*farne_islands, 1)
    assert not offshore(*farne_islands, np.ones(1))


def test_a_shore_is_told_from_the_open_sea_and_from_inland():
    # Jamestown on St Helena, the sea 30 km north of it, and the middle of Australia.
    lon, lat = np.array([-5.718, -5.718, 134]), np.array([-15.924, -15.65, -24])
    assert near_shore(lon, lat, 2).tolist() == [True, False, False]
    assert offshore(lon, lat, np.full(3, 2)).tolist() == [False, True, False]
