import geopandas
import pytest

from haulout import HauloutError
from haulout.inference.reading.colony_files import read_colonies

RIGHT = [("Île Haute", 69.5, -49.25, 12000), ("007", -3.5, 56.5, 40)]


def read(text, tmp_path, encoding="utf-8"):
    (tmp_path / "colonies.csv").write_text(text, encoding)
    return [tuple(dict(colony).values()) for colony, _ in read_colonies(tmp_path / "colonies.csv")]


@pytest.mark.parametrize(
    "text",
    [
        "name,lon,lat,size\nÎle Haute,69.5,-49.25,12000\n007,-3.5,56.5,40\n",
        "Counts of 2020\n\nColony;Latitude;Longitude;Size\nÎle Haute;-49,25;69,5;12 000\n\n007;56,5;-3,5;40\n",
        "site,long,lat,count,notes\nÎle Haute,69°30'E,49°15'S,\"12,000\",\n007,356.5,56.5,40,new\n",
    ],
)
def test_files_as_users_save_them(text, tmp_path):
    assert read(text, tmp_path, "cp1252") == RIGHT


def test_projected_points():
    points = geopandas.points_from_xy([69.5, -3.5], [-49.25, 56.5], crs=4326)
    frame = geopandas.GeoDataFrame({"name": ["a", "b"], "group": ["x", None]}, geometry=points).to_crs(3857)
    (first, group), (_, no_group) = read_colonies(frame)
    assert (first.position, first.size, group, no_group) == (pytest.approx((69.5, -49.25)), None, "x", "")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,2,1.200", "row 2: '1.200' could be thousands or a decimal"),
        ("a,1,2,5\nb,3,4,", "row 3: 'b' has no size"),
        ("a,1,2,-5", "row 2: 'a' has no size"),
        ("a,1,2,5\na,3,4,5", "row 3: 'a' names an earlier colony"),
        ("a,,2,5\nb,3,4,5", "row 2: 'a' has no longitude"),
        ("a,1,2,5\n,3,4,5", "row 3: '3' is on a row with no name"),
        ("a,1,2,5\nTotal,1,2,5", "row 3: 'Total' is no colony"),
        ("a,-49,170,5", "row 2: .* look swapped"),
    ],
)
def test_faults_are_named(rows, message, tmp_path):
    with pytest.raises(HauloutError, match=message):
        read(f"name,lon,lat,size\n{rows}\n", tmp_path)
