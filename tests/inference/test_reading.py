import gzip
import hashlib
import http.server
import threading
from functools import partial

import geopandas
import numpy as np
import pandas as pd
import pytest
from builders import COLONY, read_fixes, there_and_back, track_at

import haulout
from haulout import HauloutError
from haulout.inference.reading import datasets

CLEAN = track_at(there_and_back(), hours=7).round({"lon": 5, "lat": 5})


def same(fixes):
    used = fixes[fixes["reason"] == ""]
    assert used["time"].tolist() == CLEAN["time"].tolist()
    assert used[["lon", "lat"]].to_numpy() == pytest.approx(CLEAN[["lon", "lat"]].to_numpy())
    assert set(used["animal_id"]) == {"a"}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_fixes(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%H:%M:%S.00 %d-%b-%Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d.%m.%Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_date_spellings(read, form):
    same(read(CLEAN.to_csv(index=False, date_format=form)))


@pytest.mark.parametrize(("sep", "decimal"), [(";", ","), ("\t", "."), ("|", ".")])
def test_separators_titles_case_and_empty_rows(read, sep, decimal):
    lines = CLEAN.rename(columns=str.upper).to_csv(index=False, sep=sep, decimal=decimal).splitlines()
    fixes = read("\ufeffTag export, January\n\n" + "\r\n".join([*lines[:3], "", sep * 3, *lines[3:], "Total"]))
    same(fixes)
    assert fixes["row"].tolist()[:3] == [4, 5, 8]


def test_every_kind_of_source(tmp_path):
    points = geopandas.GeoDataFrame(
        CLEAN[["id", "time"]], geometry=geopandas.points_from_xy(CLEAN["lon"], CLEAN["lat"]), crs=4326
    ).to_crs(3857)
    CLEAN.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    CLEAN.to_parquet(tmp_path / "t.parquet")
    points.to_file(tmp_path / "t.gpkg")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.to_csv().encode()))
    for source in (*tmp_path.iterdir(), points, [CLEAN[20:], CLEAN[:20]]):
        same(read_fixes(source))
    same(read_fixes(CLEAN[["id", "time"]].assign(x=points.geometry.x, y=points.geometry.y), crs="EPSG:3857"))


def test_an_ambiguous_date_order_is_never_guessed(read):
    text = "id,date,lon,lat\na,03/04/2015,1,1\na,04/04/2015,2,1\n"
    with pytest.raises(HauloutError, match=r"03/04/2015.*--date-order"):
        read(text)
    assert read(text, date_order="mdy")["time"][0] == pd.Timestamp("2015-03-04")
    assert read(text + "a,28/10/1997,1,1")["time"][1] == pd.Timestamp("2015-04-03")


def test_offsets_and_zones_become_utc(read):
    text = "id,time,lon,lat\na,2015-06-01T12:00:00+10:00,1,1\nb,2015-06-01T02:00Z,1,1\nc,2015-06-01 02:00,1,1\n"
    assert read(text)["time"].dt.hour.tolist() == [2, 2, 2]
    assert read(text, timezone="Europe/London")["time"].dt.hour.tolist() == [2, 2, 1]


def test_each_row_gets_its_own_error_model(read):
    rows = ["-2,4000,300,90", ",,,", "3,,,", "Z,,,"]
    fixes = read(
        "id,date,lon,lat,lc,smaj,smin,eor\n" + "".join(f"a,2015-01-0{i + 1},1,1,{row}\n" for i, row in enumerate(rows))
    )
    assert fixes["quality"].tolist() == ["B", "G", "3", "Z"]
    assert fixes["semi_major"].tolist() == pytest.approx([4, np.nan, np.nan, np.nan], nan_ok=True)
    assert fixes["reason"].tolist() == ["", "", "", "invalid Argos class"]


def test_spreadsheet_spaces_and_thousands(read):
    fixes = read('id,date,lon,lat,lc,smaj,smin,eor\na,03:18:01\u00a021-Sep-2016,1,1,B,"1,164",151,101\n')
    assert (fixes["time"][0], fixes["semi_major"][0]) == (pd.Timestamp("2016-09-21 03:18:01"), pytest.approx(1.164))


def test_files_without_an_animal_column_stay_apart(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        CLEAN.drop(columns="id").to_csv(tmp_path / name / "Locations.csv")
    assert read_fixes(sorted(tmp_path.glob("*/*.csv")))["animal_id"].nunique() == 2


def test_hidden_and_unselected_rows_are_accounted_for():
    fixes = read_fixes(CLEAN[:3].assign(visible=["true", "FALSE", "true"], Sex=["F", "F", "M"]), where={"sex": "f"})
    assert fixes["reason"].tolist() == ["", "marked not visible", "not selected"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("id,time,lon\na,2015-01-01,1", "no latitude column"),
        ("id,time,lon,Latitude (°S)\na,2015-01-01,1,1", "no latitude column"),
        ("id,date,lon,lat\na,15/03/01,1,1\na,15/03/28,1,1", "year first"),
        ("id,lon,lat\na,1,1", "no date or time"),
        ("id,time,lon,lat\na,2015-01-01,1,1\na,2015-01-02,1,95", "row 3: '95.0' is not a possible latitude"),
        ("id,time,lon,lat\na,2015-01-01,-54,158", "look swapped"),
        ("id,time,lon,lat\na,2015-02-31,1,1", "row 2: '2015-02-31' is not a time"),
        ("id,time,lon,longitude,lat\na,2015-01-01,1,2,1", "both 'lon' and 'longitude'"),
        ("time,lon,lat\n2015-01-02,1,1\n2015-01-03,1,1\n2015-01-01,1,1", "no animal column"),
    ],
)
def test_bad_files_get_clear_errors(read, text, message):
    with pytest.raises(HauloutError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("colony", "message"), [(COLONY[::-1], "look swapped"), ((100, 40), "far from the tracks"), ("10;-20", "LON,LAT")]
)
def test_a_wrong_colony_is_refused(colony, message):
    with pytest.raises(HauloutError, match=message):
        haulout.prepare(CLEAN, colony)


def test_the_download_is_checked_against_its_hash(tmp_path, monkeypatch):
    (tmp_path / "tracks.csv").write_text("made up")
    with http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download = partial(
            haulout.download_kerguelen, tmp_path / "kept", url=f"http://127.0.0.1:{server.server_port}/tracks.csv"
        )
        with pytest.raises(HauloutError, match="does not match"):
            download()
        monkeypatch.setattr(datasets, "SHA256", hashlib.sha256(b"made up").hexdigest())
        assert download().read_text() == "made up"
        server.shutdown()


def test_the_download_hash_is_that_of_the_real_tracks(shared):
    assert hashlib.sha256((shared / "data/tracks/kerguelen_seals.csv").read_bytes()).hexdigest() == datasets.SHA256
