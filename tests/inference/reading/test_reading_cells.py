"""What is made of single values, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from builders import read_fixes, track_at

from haulout import HauloutError
from haulout.inference.reading import reasons


@pytest.fixture
def read(tmp_path):
    """Read a file with the given lines."""

    def read_lines(*lines, **options):
        path = tmp_path / "track.csv"
        path.write_text("\n".join(lines), encoding="utf-8")
        return read_fixes(path, **options)

    return read_lines


def test_an_ambiguous_date_order_is_never_guessed(read):
    lines = ["id,date,lon,lat", "a,03/04/2015,1,1", "a,04/04/2015,2,1"]
    with pytest.raises(HauloutError, match=r"03/04/2015.*--date-order"):
        read(*lines)
    assert read(*lines, date_order="mdy")["time"][0] == pd.Timestamp("2015-03-04")
    assert read(*lines, "a,28/10/1997,1,1")["time"][1] == pd.Timestamp("2015-04-03")


def test_offsets_and_zones_become_utc(read):
    lines = ["id,time,lon,lat", "a,2015-06-01T12:00:00+10:00,1,1", "b,2015-06-01T02:00Z,1,1", "c,2015-06-01 02:00,1,1"]
    assert read(*lines)["time"].dt.hour.tolist() == [2, 2, 2]
    assert read(*lines, timezone="Europe/London")["time"].dt.hour.tolist() == [2, 2, 1]


@pytest.mark.parametrize("count", ["42156.5", "1433160000"], ids=["spreadsheet days", "Unix seconds"])
def test_times_written_as_numbers(read, count):
    assert read("id,time,lon,lat", f"a,{count},1,1")["time"][0] == pd.Timestamp("2015-06-01 12:00")


def test_degrees_with_minutes_and_hemispheres(read):
    fixes = read("id,time,lon,lat", "a,2015-01-01,70°30'W,49.5°S")
    assert fixes.loc[0, ["lon", "lat"]].tolist() == [-70.5, -49.5]


def test_each_row_gets_its_own_error_model(read):
    fixes = read(
        "id,date,lon,lat,lc,smaj,smin,eor",
        "a,2015-01-01,1,1,-2,4000,300,90",
        "a,2015-01-02,1,1,,,,",
        "a,2015-01-03,1,1,3,,,",
        "a,2015-01-04,1,1,Z,,,",
    )
    assert fixes["quality"].tolist() == ["B", "G", "3", "Z"]
    assert fixes["semi_major"].tolist() == pytest.approx([4, np.nan, np.nan, np.nan], nan_ok=True)
    assert fixes["reason"].tolist() == ["", "", "", "invalid Argos class"]


def test_the_sensor_grades_rows_with_no_class(read):
    fixes = read("id,date,lon,lat,Type", "a,2015-01-01,1,1,FastGPS", "a,2015-01-02,1,1,Argos", "a,2015-01-03,1,1,GLS")
    assert fixes["quality"].tolist()[:2] == ["G", "B"]
    assert fixes["reason"].tolist() == ["", "", reasons.LIGHT_LEVEL]


def test_a_tag_with_both_sensors_leaves_each_row_its_own_class(read):
    fixes = read("id,date,lon,lat,lc,device_type", "a,2015-01-01,1,1,B,GPS-Argos", "a,2015-01-02,1,1,,GPS-Argos")
    assert fixes["quality"].tolist() == ["B", "G"]


def test_the_year_may_come_first_when_the_month_is_in_letters(read):
    lines = ["id,date,lon,lat", "a,15-Mar-01,1,1", "a,15-Mar-28,1,1"]
    assert read(*lines, date_order="ymd")["time"].astype(str).tolist() == ["2015-03-01", "2015-03-28"]
    with pytest.raises(HauloutError, match="year first"):
        read(*lines)


def test_spreadsheet_spaces_and_thousands(read):
    fixes = read("id,date,lon,lat,lc,smaj,smin,eor", 'a,03:18:01\u00a021-Sep-2016,1,1,B,"1,164",151,101')
    assert fixes["time"][0] == pd.Timestamp("2016-09-21 03:18:01")
    assert fixes["semi_major"][0] == pytest.approx(1.164)


def test_hidden_and_unselected_rows_are_accounted_for():
    table = track_at([0, 1, 2]).assign(visible=["true", "FALSE", "true"], Sex=["F", "F", "M"])
    assert read_fixes(table, where={"sex": "f"})["reason"].tolist() == ["", "marked not visible", "not selected"]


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
