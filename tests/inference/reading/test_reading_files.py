"""One track, written in many ways, is always read as the same fixes."""

import gzip

import geopandas
import pandas as pd
import pytest
from builders import read_fixes, there_and_back, track_at

from haulout.errors import LIMITS, HauloutError
from haulout.inference.reading.columns import NAMES
from haulout.inference.reading.files.tables import READERS, SEARCHERS
from haulout.inference.reading.vendors import VENDOR_NAMES

TRACK = track_at(there_and_back(), hours=7).round({"lon": 5, "lat": 5})
TIME = TRACK["time"].dt

# Each layout has the other columns of its kind of export that could be mistaken for the right ones.
LAYOUTS = {
    "Movebank": {
        "event-id": range(len(TRACK)),
        "visible": "true",
        "timestamp": TIME.strftime("%Y-%m-%d %H:%M:%S.000"),
        "location-long": TRACK["lon"],
        "location-lat": TRACK["lat"],
        "argos:lc": "A",
        "argos:semi-major": 4000,
        "argos:semi-minor": 300,
        "argos:orientation": 90,
        "sensor-type": "argos-doppler-shift",
        "tag-local-identifier": "tag 7",
        "individual-local-identifier": "a",
    },
    "Wildlife Computers": {
        "DeployID": "a",
        "Ptt": 164825,
        "Date": TIME.strftime("%H:%M:%S %d-%b-%Y"),
        "Type": "Argos",
        "Quality": "A",
        "Latitude": TRACK["lat"],
        "Longitude": TRACK["lon"],
        "Error radius": 1095,
        "Error Semi-major axis": 4000,
        "Error Semi-minor axis": 300,
        "Error Ellipse orientation": 90,
        "Offset orientation": 10,
    },
    "SMRU": {
        "REF": "a",
        "PTT": 228989,
        "D_DATE": TIME.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "LQ": -1,
        "LAT": TRACK["lat"],
        "LON": TRACK["lon"],
        "ALT_LAT": 0,
        "ALT_LON": 0,
        "OLD_LQ": 3,
        "SEMI_MAJOR_AXIS": 4000,
        "SEMI_MINOR_AXIS": 300,
        "ELLIPSE_ORIENTATION": 90,
    },
    "Wildlife Computers RawArgos": {
        "Prog": 522,
        "PTT": "a",
        "Class": "A",
        "PassDate": TIME.strftime("%d-%b-%Y"),
        "PassTime": TIME.strftime("%H:%M:%S"),
        "Latitude": TRACK["lat"],
        "Longitude": TRACK["lon"],
        "MsgDate": "01-Jan-2020",
        "MsgTime": "00:00:01",
        "Latitude2": 5,
        "Longitude2": 5,
        "Error Semi-major axis": 4000,
        "Error Semi-minor axis": 300,
        "Error Ellipse orientation": 90,
    },
    "Argos, with two solutions": {
        "Platform ID No.": "a",
        "Loc. date": TRACK["time"],
        "Loc. quality": "A",
        "Lat. sol. 1": TRACK["lat"],
        "Long. 1": TRACK["lon"],
        "Lat. sol. 2": 5,
        "Long. 2": 5,
        "Semi-major axis": 4000,
        "Semi-minor axis": 300,
        "Ellipse orientation": 90,
    },
    "aniMotum": {
        "id": "a",
        "date": TRACK["time"],
        "lc": "A",
        "lon": TRACK["lon"],
        "lat": TRACK["lat"],
        "smaj": 4000,
        "smin": 300,
        "eor": 90,
    },
}


def assert_is_the_track(fixes):
    used = fixes[fixes["reason"] == ""]
    assert used["time"].tolist() == TRACK["time"].tolist()
    assert used[["lon", "lat"]].to_numpy() == pytest.approx(TRACK[["lon", "lat"]].to_numpy())
    assert set(used["animal_id"]) == {"a"}


def read_text(folder, text):
    path = folder / "track.csv"
    path.write_text(text, encoding="utf-8")
    return read_fixes(path)


def read_columns(folder, columns):
    return read_text(folder, pd.DataFrame(columns).to_csv(index=False))


def projected_points():
    geometry = geopandas.points_from_xy(TRACK["lon"], TRACK["lat"])
    return geopandas.GeoDataFrame(TRACK[["id", "time"]], geometry=geometry, crs=4326).to_crs(3857)


@pytest.mark.parametrize("vendor", LAYOUTS)
def test_argos_exports_need_no_options(tmp_path, vendor):
    fixes = read_columns(tmp_path, LAYOUTS[vendor])
    assert_is_the_track(fixes)
    assert set(fixes["quality"]) == {"A"}
    assert fixes.loc[0, ["semi_major", "semi_minor", "orientation"]].tolist() == pytest.approx([4, 0.3, 1.5707963])


def test_track2kba_with_its_colony_columns_and_its_mark_for_time_ashore(tmp_path):
    columns = {
        "track_id": "a",
        "date_gmt": TIME.strftime("%Y-%m-%d"),
        "time_gmt": TIME.strftime("%H:%M:%S"),
        "lon_colony": 10,
        "lat_colony": -20,
        "longitude": TRACK["lon"],
        "latitude": TRACK["lat"],
        "tripID": ["-1"] + ["a_01"] * (len(TRACK) - 1),
    }
    fixes = read_columns(tmp_path, columns)
    assert_is_the_track(fixes)
    assert fixes["trip_id"].fillna("ashore").tolist()[:2] == ["ashore", "a_01"]


def test_an_empty_column_does_not_compete_for_a_role(tmp_path):
    assert_is_the_track(read_columns(tmp_path, {"decimal_latitude": None, "decimal_longitude": None, **TRACK}))


@pytest.mark.parametrize(
    "times",
    [
        {"DateGMT": TIME.strftime("%d/%m/%Y"), "TimeGMT": TIME.hour.astype(str) + ":00:00"},
        {"year": TIME.year, "month": TIME.month, "day": TIME.day, "time": TIME.strftime("%H:%M:%S"), "tz": "GMT"},
        {"year": TIME.year, "month": TIME.month, "day": TIME.day, "hour": TIME.hour, "minute": 0},
        {"timestamp": TIME.strftime("%Y-%m-%d 00:00:00"), "time": TIME.strftime("%H:%M")},
        {"date": TIME.strftime("%Y-%m-%d"), "time": TIME.strftime("1899-12-30 %H:%M:%S")},
    ],
    ids=["date and time", "three and a time", "five", "timestamp at midnight", "time with a dummy date"],
)
def test_times_split_over_columns(tmp_path, times):
    assert_is_the_track(read_columns(tmp_path, {**TRACK.drop(columns="time"), **times}))


@pytest.mark.parametrize(
    "date_format",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%H:%M:%S.00 %d-%b-%Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d.%m.%Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_date_spellings(tmp_path, date_format):
    assert_is_the_track(read_text(tmp_path, TRACK.to_csv(index=False, date_format=date_format)))


@pytest.mark.parametrize(("separator", "decimal"), [(";", ","), ("\t", "."), ("|", ".")])
def test_separators_titles_case_and_empty_rows(tmp_path, separator, decimal):
    lines = TRACK.rename(columns=str.upper).to_csv(index=False, sep=separator, decimal=decimal).splitlines()
    title = "\ufeffTag export, January\n\n"
    empty_rows = ["", separator * 3]
    fixes = read_text(tmp_path, title + "\r\n".join([*lines[:3], *empty_rows, *lines[3:], "Total"]))
    assert_is_the_track(fixes)
    assert fixes["row"].tolist()[:3] == [4, 5, 8]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("track.xlsx", lambda path: TRACK.to_excel(path, index=False, startrow=2)),
        ("track.parquet", TRACK.to_parquet),
        ("track.gpkg", lambda path: projected_points().to_file(path)),
        ("track.csv.gz", lambda path: path.write_bytes(gzip.compress(TRACK.to_csv().encode()))),
    ],
)
def test_kinds_of_file(tmp_path, name, write):
    write(tmp_path / name)
    assert_is_the_track(read_fixes(tmp_path / name))


@pytest.mark.parametrize("name", ["track.csv", "track.xlsx"])
def test_stated_headings_find_the_header_below_a_title(tmp_path, name):
    columns = {"animal": "Tier", "datetime": "Zeit", "lon": "Länge", "lat": "Breite"}
    title = [["Name", "Expedition 4", "", ""], ["Date", "2020", "", ""]]
    rows = pd.DataFrame([*title, list(columns.values()), *TRACK.astype(str).to_numpy()])
    write = rows.to_csv if name.endswith("csv") else rows.to_excel
    write(tmp_path / name, header=False, index=False)
    assert_is_the_track(read_fixes(tmp_path / name, columns=columns))


def test_a_gzip_file_is_limited_by_its_unpacked_size(tmp_path, monkeypatch):
    TRACK.to_csv(tmp_path / "track.csv.gz")
    monkeypatch.setitem(LIMITS, "bytes of text", len(TRACK.to_csv()) - 1)
    with pytest.raises(HauloutError, match="bytes of text is over the limit"):
        read_fixes(tmp_path / "track.csv.gz")


def test_tables_in_memory():
    points = projected_points()
    projected = TRACK[["id", "time"]].assign(x=points.geometry.x, y=points.geometry.y)
    assert_is_the_track(read_fixes(points))
    assert_is_the_track(read_fixes(projected, crs="EPSG:3857"))
    assert_is_the_track(read_fixes([TRACK[20:], TRACK[:20]]))


def test_files_without_an_animal_column_stay_apart(tmp_path):
    for name, lat in (("a", -20.5), ("b", -21.5)):
        (tmp_path / name).mkdir()
        TRACK.drop(columns="id").assign(lat=lat).to_csv(tmp_path / name / "Locations.csv")
    assert read_fixes(sorted(tmp_path.glob("*/*.csv")))["animal_id"].nunique() == 2


def test_every_vendors_role_and_every_readers_suffix_can_match():
    assert {role for headings in VENDOR_NAMES.values() for role in headings} <= set(NAMES)
    assert all(suffix == suffix.lower() and suffix.startswith(".") for suffix in READERS | SEARCHERS)
