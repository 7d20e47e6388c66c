"""Reading zones: the seam, the poles, projections and names."""

import geopandas
import numpy as np
import pytest
import shapely
from builders import zones_of

from haulout import HauloutError
from haulout.landscapes.vectors.zones import Zones

SOUTH_EQUAL_AREA = "EPSG:6932"
M2_PER_KM2 = 1e6


def holds(zones, lon, lat):
    """Whether the first zone holds a point."""
    return zones.contain(np.array([lon]), np.array([lat]))[0, 0]


def squares(**columns):
    """Three separate squares with these columns."""
    return geopandas.GeoDataFrame(columns, geometry=[shapely.box(x, 0, x + 1, 1) for x in (0, 2, 4)], crs=4326)


@pytest.mark.parametrize("east", [-170, 190])
def test_a_zone_across_180(east):
    zones = Zones.read(zones_of(a=(170, -10, east, 10)))
    assert holds(zones, 175, 0)
    assert holds(zones, -175, 0)
    assert not holds(zones, 0, 0)
    assert zones.areas_km2 == pytest.approx(Zones.read(zones_of(a=(0, -10, 20, 10))).areas_km2)


def test_a_wide_box_from_the_seam_is_read_as_drawn():
    zones = Zones.read(zones_of(a=(-180, -90, 60, -60)))
    assert holds(zones, 0, -70)
    assert not holds(zones, 100, -70)


def test_a_box_that_could_run_either_way_is_refused():
    with pytest.raises(HauloutError, match=r"spans 200°.*either way round"):
        Zones.read(zones_of(a=(-100, 0, 100, 10)))


@pytest.mark.parametrize(("west", "seam", "east"), [(160, 180, -160), (340, 0, 20)])
def test_a_zone_with_a_vertex_on_the_seam(west, seam, east):
    ring = [(west, -60), (seam, -65), (east, -60), (east, -50), (seam, -45), (west, -50)]
    zones = Zones.read(shapely.Polygon(ring))
    assert holds(zones, seam - 5, -55)
    assert not holds(zones, 70, -55)


def test_a_projected_ring_round_the_pole_keeps_its_hole_and_area():
    ring = shapely.Point(0, 0).buffer(2e6, 200) - shapely.Point(1e5, 0).buffer(5e5, 200)
    zones = Zones.read(geopandas.GeoSeries([ring], crs=SOUTH_EQUAL_AREA))
    assert holds(zones, 180, -80)
    assert holds(zones, 0, -80)
    assert not holds(zones, 0, -89)
    assert not holds(zones, 0, -60)
    assert zones.areas_km2[0] == pytest.approx(ring.area / M2_PER_KM2, rel=0.01)


@pytest.mark.parametrize("name", ["zones.shp", "zones.gpkg", "zones.geojson"])
def test_a_projected_file_holds_the_points_that_it_does_on_its_own_map(tmp_path, name):
    boxes = {"plain": shapely.box(1e6, 5e5, 3e6, 2e6), "across 180": shapely.box(-1e6, -3e6, 1e6, -1e6)}
    drawn = geopandas.GeoDataFrame({"name": list(boxes)}, geometry=list(boxes.values()), crs=SOUTH_EQUAL_AREA)
    drawn.to_file(tmp_path / name)
    x, y = np.random.default_rng(1).uniform(-3.5e6, 3.5e6, (2, 2000))
    points = geopandas.GeoSeries.from_xy(x, y, crs=SOUTH_EQUAL_AREA).to_crs(4326)

    zones = Zones.read(tmp_path / name)

    assert zones.names == tuple(boxes)
    expected = [shapely.contains_xy(box, x, y) for box in boxes.values()]
    np.testing.assert_array_equal(zones.contain(points.x.to_numpy(), points.y.to_numpy()), expected)
    assert zones.areas_km2 == pytest.approx(drawn.area / M2_PER_KM2, rel=0.01)


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"code": [7, 8, 9], "Name": ["a", " a ", "b"]}, ("a", "b")),
        ({"code": [7, 8, 9], "short_label": ["a", "b", "c"]}, ("a", "b", "c")),
        ({"depth": [0.1, 0.2, 0.3], "code": [7, 8, 9]}, ("7", "8", "9")),
        ({"name": ["a", None, " "]}, ("a", "zone 2", "zone 3")),
        ({}, ("zone 1", "zone 2", "zone 3")),
    ],
)
def test_names_come_from_the_likeliest_column(columns, names):
    assert Zones.read(squares(**columns)).names == names


def test_features_that_share_a_name_in_the_stated_column_make_one_zone():
    zones = Zones.read(squares(name=["a", "b", "c"], kind=["open", "open", "closed"]), name_column="kind")
    assert zones.names == ("open", "closed")
    assert shapely.area(zones.shapes).tolist() == [2, 1]


def test_a_file_with_several_layers_needs_one_named(tmp_path):
    path = tmp_path / "zones.gpkg"
    zones_of(a=(0, 0, 1, 1)).to_file(path, layer="first")
    zones_of(b=(0, 0, 1, 1)).to_file(path, layer="second")
    assert Zones.read(f"{path}:second").names == ("b",)
    with pytest.raises(HauloutError, match=r"name the layer.*first, second"):
        Zones.read(path)


def test_zones_without_a_crs_are_refused():
    with pytest.raises(HauloutError, match="no coordinate system"):
        Zones.read(geopandas.GeoSeries([shapely.box(0, 0, 1, 1)]))


def test_a_point_is_not_a_zone():
    with pytest.raises(HauloutError, match="not a polygon"):
        Zones.read(shapely.Point(0, 0))


@pytest.mark.parametrize("name", ["CCAMLR_ASD_EPSG4326.shp", "CCAMLR_MPA.json", "CCAMLR_EEZ.json"])
def test_real_zones_have_their_equal_area_sizes(shared, name):
    path = shared / "data/zones" / name
    expected_km2 = geopandas.read_file(path).to_crs(SOUTH_EQUAL_AREA).area / M2_PER_KM2
    assert Zones.read(path).areas_km2 == pytest.approx(expected_km2, rel=0.015)


@pytest.mark.parametrize("edge", [179.99, 179.9, 179.5])
def test_a_band_that_stops_just_short_of_180_is_never_a_sliver(edge):
    with pytest.raises(HauloutError, match="either way round the globe"):
        Zones.read(zones_of(band=(-edge, -65, edge, -60)))


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 0, 1)])
def test_later_rings_are_holes_only_if_they_lie_inside(order):
    rings = [shapely.box(*box).exterior for box in [(0, 0, 4, 4), (1, 1, 2, 2), (6, 0, 7, 1)]]
    first, *later = (rings[number] for number in order)
    zones = Zones.read(zones_of(a=shapely.Polygon(first, later)))
    assert [holds(zones, *point) for point in [(3, 3), (1.5, 1.5), (6.5, 0.5)]] == [True, False, True]


@pytest.mark.parametrize("heading", ["NAME", "SITE_NAME", "Site"])
def test_a_column_of_kinds_of_zone_does_not_merge_sites(heading):
    zones = Zones.read(squares(ZONE=["no take", "no take", "buffer"], **{heading: ["a", "b", "c"]}))
    assert zones.names == ("a", "b", "c")


def test_sites_of_several_parts_come_before_kinds_of_zone():
    kinds = ["no take", "buffer", "no take"]
    assert Zones.read(squares(ZONE=kinds, SITE=["a", "a", "b"])).names == ("a", "b")
    assert Zones.read(squares(ZONE=kinds, SITE="one park")).names == ("no take", "buffer")
    with pytest.raises(HauloutError, match=r"'ZONE' and 'MPA' could name the zones.*--zone-name"):
        Zones.read(squares(ZONE=kinds, MPA=["a", "a", "b"]))


def test_codes_that_are_one_number_are_never_merged_unasked():
    assert Zones.read(squares(name=["48.1", "48.10", "48.2"])).names == ("48.1", "48.10", "48.2")
    as_numbers = squares(name=[48.1, 48.10, 48.2])
    with pytest.raises(HauloutError, match=r"as 48.1 and 48.10 would.*--zone-name name"):
        Zones.read(as_numbers)
    assert Zones.read(as_numbers, "name").names == ("48.1", "48.2")


def test_a_misspelt_feature_is_never_skipped(tmp_path):
    (tmp_path / "zones.geojson").write_text(squares(name=list("abc")).to_json().replace('"Feature"', '"feature"', 1))
    with pytest.raises(HauloutError, match="only 2 of its 3 features"):
        Zones.read(tmp_path / "zones.geojson")
