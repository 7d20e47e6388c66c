"""The grid round a colony."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulout import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.sphere import RADIUS_KM, destination


@given(st.floats(-180, 180), st.floats(-85, 85), st.floats(20, 9000))
def test_a_grid_holds_its_whole_radius(lon, lat, radius_km):
    grid = Grid.around([(lon, lat)], radius_km, cell_km=radius_km / 30)
    rim_lon, rim_lat = destination(lon, lat, np.linspace(0, 2 * np.pi, 200), 0.999 * radius_km)
    assert (grid.cells(rim_lon, rim_lat) >= 0).all()


def test_cell_areas_add_up_to_the_globe():
    globe = Grid.around([(5, 5)], radius_km=30_000, cell_km=200)
    assert globe.cell_area.sum() == pytest.approx(4 * np.pi * RADIUS_KM**2)


def test_too_many_cells_are_refused():
    with pytest.raises(HauloutError, match="over the limit"):
        Grid.around([(0, 0)], radius_km=5000, cell_km=0.01)
