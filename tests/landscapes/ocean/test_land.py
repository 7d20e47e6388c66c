"""Land on a grid, from polygons and from rasters."""

import numpy as np
import pytest
import xarray
from builders import zones_of

from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.land import gridded_land, land_mask


def test_an_islet_survives_gridding_on_either_side_of_180():
    grid = Grid.around([(179, 0)], radius_km=500, cell_km=50)
    mask = land_mask(zones_of(islet=(-179.31, 0.11, -179.3, 0.12)), grid)
    assert np.flatnonzero(mask).tolist() == [grid.cells(-179.305, 0.115)]


@pytest.mark.parametrize(("sea", "land"), [(0, 1), (-3000, 3000)], ids=["mask", "relief"])
def test_the_shore_of_a_raster_lies_halfway_from_sea_to_land(sea, land):
    degrees = np.arange(-9.95, 10, 0.1)
    one_row = np.where(degrees > 2, land, sea)
    raster = xarray.DataArray(np.tile(one_row, (len(degrees), 1)), {"lat": degrees, "lon": degrees})
    fine, mask = gridded_land(raster, Grid.around([(0, 0)], radius_km=500, cell_km=25))
    assert (mask == (fine.lon > 2)).all()


def test_the_shore_of_a_projected_mask_lies_halfway_too():
    metres = np.arange(-950e3, 1e6, 100e3)
    values = np.tile(metres > 200e3, (len(metres), 1)).astype(float)
    mask = xarray.DataArray(values, {"y": metres, "x": metres}, attrs={"crs": "EPSG:3857"})
    fine, land = gridded_land(mask, Grid.around([(0, 0)], radius_km=500, cell_km=25))
    assert (land == (fine.lon > np.degrees(200e3 / 6378137))).all()
