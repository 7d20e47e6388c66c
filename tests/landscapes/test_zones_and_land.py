import geopandas
import numpy as np
import pytest
import shapely
import xarray
from builders import zones_of

from haulout import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.land import gridded_land, land_mask
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.ocean.surface import LAND, first_touch
from haulout.landscapes.vectors.zones import Zones


def holds(zones, *points):
    return zones.contain(*np.array(points, float).T)[0].tolist()


@pytest.mark.parametrize("east", [-170, 190])
def test_a_zone_across_180(east):
    zones = Zones.read(zones_of(a=(170, -10, east, 10)))
    assert holds(zones, (175, 0), (-175, 0), (0, 0)) == [True, True, False]
    assert zones.areas_km2 == pytest.approx(Zones.read(zones_of(a=(0, -10, 20, 10))).areas_km2)


def test_wide_boxes_are_read_as_drawn_or_refused():
    assert holds(Zones.read(zones_of(a=(-180, -90, 60, -60))), (0, -70), (100, -70)) == [True, False]
    with pytest.raises(HauloutError, match="either way round"):
        Zones.read(zones_of(a=(-100, 0, 100, 10)))


@pytest.mark.parametrize("middle", [180, 0])
def test_a_zone_with_a_vertex_on_the_seam(middle):
    west, east = (160, -160) if middle else (340, 20)
    ring = [(west, -60), (middle, -65), (east, -60), (east, -50), (middle, -45), (west, -50)]
    assert holds(Zones.read(shapely.Polygon(ring)), (middle - 5, -55), (70, -55)) == [True, False]


def test_a_projected_ring_round_the_pole_keeps_its_hole_and_area():
    ring = shapely.Point(0, 0).buffer(2e6, 200) - shapely.Point(1e5, 0).buffer(5e5, 200)
    zones = Zones.read(geopandas.GeoSeries([ring], crs=6932))
    assert holds(zones, (180, -80), (0, -80), (0, -89), (0, -60)) == [True, True, False, False]
    assert zones.areas_km2[0] == pytest.approx(ring.area / 1e6, rel=0.01)


def test_zones_without_a_crs_or_an_area_are_refused():
    with pytest.raises(HauloutError, match="no coordinate system"):
        Zones.read(geopandas.GeoSeries([shapely.box(0, 0, 1, 1)]))
    with pytest.raises(HauloutError, match="not a polygon"):
        Zones.read(shapely.Point(0, 0))


@pytest.mark.parametrize("name", ["CCAMLR_ASD_EPSG4326.shp", "CCAMLR_MPA.json", "CCAMLR_EEZ.json"])
def test_real_zones_have_their_equal_area_sizes(shared, name):
    path = shared / "data/zones" / name
    assert Zones.read(path).areas_km2 == pytest.approx(geopandas.read_file(path).to_crs(6932).area / 1e6, rel=0.015)


def test_an_islet_survives_gridding_on_either_side_of_180():
    grid = Grid.around([(179, 0)], 500, 50)
    mask = land_mask(zones_of(a=(-179.31, 0.11, -179.3, 0.12)), grid)
    assert np.flatnonzero(mask).tolist() == [grid.cells(-179.305, 0.115)]


@pytest.mark.parametrize(("sea", "land"), [(0, 1), (-3000, 3000)])
def test_land_from_a_mask_or_from_relief(sea, land):
    lon, lat = np.arange(-9.95, 10, 0.1), np.arange(-9.95, 10, 0.1)
    raster = xarray.DataArray(np.where(lon > 2, land, sea) + 0 * lat[:, None], {"lat": lat, "lon": lon})
    fine, mask = gridded_land(raster, Grid.around([(0, 0)], 500, 25))
    assert (mask == (fine.lon > 2)).all()


def test_first_touch_finds_every_cell_that_a_step_meets():
    rng = np.random.default_rng(1)
    surface = (rng.random((30, 30)) < 0.05).astype(np.uint8)
    cells = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for y, x in np.argwhere(surface)])
    for start, step in zip(rng.uniform(10, 20, (300, 2)), rng.uniform(-8, 8, (300, 2)), strict=True):
        assert first_touch(surface, *start, *step, LAND)[0] == cells.intersects(
            shapely.LineString([start, start + step])
        )


def test_a_colony_far_inland_is_refused():
    with pytest.raises(HauloutError, match="far from open water"):
        Ocean.build(
            Grid.around([(0, 0)], 600, 50), (0, 0), home_radius_km=5, coast_reach_km=5, land=zones_of(a=(-3, -3, 3, 3))
        )
