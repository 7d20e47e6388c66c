"""Six seals, written as field teams hold them, always give the same trips."""

import zipfile

import geopandas
import numpy as np
import pandas as pd
import pytest
from builders import COLONY, breeding_season, read_fixes

import haulout
from haulout import HauloutError
from haulout.inference.reading import reasons
from haulout.inference.reading.findings import TablesLeftOut

SEALS = breeding_season()
NUMBER = SEALS["id"].str[-1].astype(int)
UNNAMED = SEALS.drop(columns="id")


def assert_same_trips(source, names=None, **options):
    prepared = haulout.prepare(source, COLONY, **options)
    trips = prepared.trips
    clean = haulout.prepare(SEALS, COLONY).trips
    assert trips["animal_id"].value_counts().tolist() == [2] * 6
    assert trips["range_km"].tolist() == pytest.approx(clean["range_km"].tolist(), abs=0.01)
    assert trips["duration_days"].tolist() == clean["duration_days"].tolist()
    assert names is None or trips["animal_id"].unique().tolist() == names
    return prepared


def saved(folder, table, **options):
    table.to_csv(folder / "fixes.csv", index=False, **options)
    return folder / "fixes.csv"


def points(table):
    geometry = geopandas.points_from_xy(table["lon"], table["lat"])
    return geopandas.GeoDataFrame(table.drop(columns=["lon", "lat"]), geometry=geometry, crs=4326)


class TestTheAnimalColumn:
    def test_a_band_comes_before_a_tag_that_was_used_twice(self):
        later = SEALS["time"] + pd.to_timedelta(30 * (NUMBER > 3), "D")
        prepared = assert_same_trips(UNNAMED.assign(time=later, tag_id=NUMBER % 3, band=NUMBER + 500))
        assert "named by 'band'" in repr(prepared)

    def test_a_ring_comes_before_an_id_that_starts_again_each_year(self):
        later = SEALS["time"] + pd.to_timedelta(365 * (NUMBER > 3), "D")
        assert_same_trips(UNNAMED.assign(time=later, id=NUMBER % 3, ring=NUMBER), list("123456"))

    def test_an_unbanded_animal_goes_by_its_tag(self):
        table = UNNAMED.assign(band=SEALS["id"].where(NUMBER < 6), tag=NUMBER)
        assert_same_trips(table, ["seal1", "seal2", "seal3", "seal4", "seal5", "6"])

    @pytest.mark.parametrize(
        "columns",
        [
            {"ID": NUMBER, "DeployID": 1},
            {"DeployID": 1, "Ptt": NUMBER},
            {"id": range(len(SEALS)), "tag_id": NUMBER},
            {"animal": "elephant seal", "ptt": NUMBER},
            {"band": NUMBER.replace(2, 1), "tag": NUMBER},
            {"ring": SEALS["id"].drop_duplicates(), "id": NUMBER},
        ],
        ids=["deployment numbers", "one deployment", "row numbers", "species", "a band copied twice", "ringed once"],
    )
    def test_a_column_that_the_fixes_contradict_is_passed_over(self, columns):
        assert_same_trips(UNNAMED.assign(**columns), list("123456"))

    def test_an_animal_may_wear_two_tags_at_once(self):
        assert_same_trips(SEALS.assign(tag=10 * NUMBER + SEALS.index % 2))

    def test_two_files_cannot_give_one_name_to_two_animals(self):
        tables = [UNNAMED[number == NUMBER].assign(id="Track 1") for number in (1, 2)]
        with pytest.raises(HauloutError, match="'Track 1' is in two places at once"):
            read_fixes(tables)


class TestSeveralTables:
    def test_a_layer_for_each_animal(self, tmp_path):
        for name, fixes in UNNAMED.groupby(SEALS["id"]):
            points(fixes).to_file(tmp_path / "seals.gpkg", layer=name)
        assert_same_trips(tmp_path / "seals.gpkg", list(SEALS["id"].unique()))

    def test_a_sheet_for_each_animal_beside_a_list_of_them(self, tmp_path):
        with pd.ExcelWriter(tmp_path / "seals.xlsx") as workbook:
            SEALS.groupby("id").first().to_excel(workbook, sheet_name="deployments")
            for name, fixes in SEALS.groupby("id"):
                fixes.to_excel(workbook, sheet_name=name, index=False)
        assert TablesLeftOut(["seals.xlsx:deployments"]) in assert_same_trips(tmp_path / "seals.xlsx").headline

    def test_raw_and_cleaned_sheets_are_never_merged(self, tmp_path):
        path = tmp_path / "seals.xlsx"
        with pd.ExcelWriter(path) as workbook:
            SEALS[:300].to_excel(workbook, sheet_name="raw", index=False)
            SEALS[:250].round({"lon": 2}).to_excel(workbook, sheet_name="clean", index=False)
        with pytest.raises(HauloutError, match=r"xlsx:raw and seals.xlsx:clean follow the same animals.*FILE:NAME"):
            read_fixes(path)
        assert len(read_fixes(f"{path}:clean")) == 250

    @pytest.mark.parametrize("named", [[], ["raw"], ["raw", "regular"]], ids=str)
    def test_raw_and_interpolated_sheets_are_never_merged(self, tmp_path, named):
        raw = UNNAMED[NUMBER == 1]
        sheets = {"raw": raw, "regular": raw.groupby(raw.index // 2).mean()}  # on the half hours
        path = tmp_path / "seals.xlsx"
        with pd.ExcelWriter(path) as workbook:
            for name, fixes in sheets.items():
                (fixes.assign(id="a") if name in named else fixes).to_excel(workbook, sheet_name=name, index=False)
        with pytest.raises(HauloutError, match=r"follow the same animals over the same time.*FILE:NAME"):
            read_fixes(path)
        assert len(read_fixes([f"{path}:raw", f"{path}:regular"])) == sum(map(len, sheets.values()))

    def test_sheets_that_follow_one_another_may_overlap_a_little(self, tmp_path):
        with pd.ExcelWriter(tmp_path / "seals.xlsx") as workbook:
            SEALS[SEALS["time"] <= "2021-01-18"].to_excel(workbook, sheet_name="early", index=False)
            SEALS[SEALS["time"] >= "2021-01-17"].to_excel(workbook, sheet_name="late", index=False)
        assert_same_trips(tmp_path / "seals.xlsx")

    def test_two_downloads_of_one_logger_are_not_two_animals(self):
        with pytest.raises(HauloutError, match="hold the same fixes"):
            read_fixes([UNNAMED[:100], UNNAMED[:200]])

    def test_a_wildlife_computers_download(self, tmp_path):
        with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
            for number, fixes in SEALS.groupby(NUMBER + 164820):
                archive.writestr(f"{number}/seal-{number}-1-Locations.csv", fixes.to_csv())
                archive.writestr(f"{number}/{number}-Locations.csv", fixes[::2].assign(id=number).to_csv())
                archive.writestr(f"{number}/{number}-Status.csv", fixes.assign(lat=0.5).to_csv())
            archive.writestr("__MACOSX/._1-Locations.csv", b"\0\5\26\7")
            archive.writestr("meta.json", '{"source": "portal"}')
        assert "Left out 13 tables" in repr(assert_same_trips(tmp_path / "download.zip"))

    def test_gpx_tracks_have_names(self, tmp_path):
        point = '<trkpt lat="{lat}" lon="{lon}"><time>{time:%Y-%m-%dT%H:%M:%SZ}</time></trkpt>'
        tracks = [
            f"<trk><name>{name}</name><trkseg>{''.join(map(point.format_map, fixes.to_dict('records')))}</trkseg></trk>"
            for name, fixes in SEALS.groupby("id")
        ]
        (tmp_path / "seals.gpx").write_text(f'<?xml version="1.0"?><gpx version="1.1">{"".join(tracks)}</gpx>')
        assert_same_trips(tmp_path / "seals.gpx", list(SEALS["id"].unique()))


class TestVendors:
    def test_ornitela(self, tmp_path):
        table = pd.DataFrame(
            {
                "device_id": NUMBER,
                "UTC_datetime": SEALS["time"],
                "UTC_date": SEALS["time"].dt.date,
                "UTC_time": SEALS["time"].dt.time,
                "Latitude": SEALS["lat"],
                "Longitude": SEALS["lon"],
                "UTC_timestamp": SEALS["time"] + pd.Timedelta("1ms"),
            }
        )
        failed = table[5::50].assign(Latitude=0, Longitude=0)
        prepared = assert_same_trips(saved(tmp_path, pd.concat([table, failed])))
        assert prepared.summary["rows_left_out"][reasons.NULL_POSITION] == len(failed)

    def test_fastgps(self, tmp_path):
        time = SEALS["time"].dt
        columns = {"Name": SEALS["id"], "Day": time.strftime("%d-%b-%Y"), "Time": time.time, "InitLat": -20}
        table = pd.DataFrame(columns | {"Latitude": SEALS["lat"], "Longitude": SEALS["lon"], "Residual": 4, "Id": 11})
        poor = table[40:41].assign(Residual=900, Latitude=-20.5)
        prepared = assert_same_trips(saved(tmp_path, pd.concat([table, poor])))
        assert prepared.summary["rows_left_out"][reasons.FLAGGED] == 1

    @pytest.mark.parametrize(
        ("columns", "reason"),
        [
            ({"V_MASK": [0, 20, 0]}, reasons.FLAGGED),
            ({"manually-marked-outlier": [None, "true", "false"]}, reasons.FLAGGED),
            ({"import_marked_outlier": [False, True, True], "manually_marked_valid": [0, 0, 1]}, reasons.FLAGGED),
            ({"sensor-type": ["gps", "bird-ring", "argos-doppler-shift"]}, reasons.OTHER_SENSOR),
            ({"sensor_type_id": [653, 3886361, 82798]}, reasons.LIGHT_LEVEL),
        ],
    )
    def test_flags_and_sensors(self, columns, reason):
        assert read_fixes(SEALS[:3].assign(**columns))["reason"].tolist() == ["", reason, ""]


class TestCells:
    @pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
    def test_names_that_differ_by_an_accent(self, tmp_path, encoding):
        names = ["Zoé", "Zoë", "Åsa", "Øy", "Ñu", "Ève"]
        assert_same_trips(saved(tmp_path, SEALS.assign(id=np.array(names)[NUMBER - 1]), encoding=encoding), names)

    @pytest.mark.parametrize(
        "spelling",
        ["{degrees:.0f} {minutes:07.4f} {side}", "{side}{degrees:.0f}°{minutes:.4f}'", "{degrees:.0f}:{both}{side}"],
    )
    def test_degrees_and_minutes_in_one_cell(self, spelling):
        def spelt(value, side):
            degrees, minutes = divmod(round(abs(value) * 60, 4), 60)
            with_seconds = "{:.0f}:{:.3f}".format(*divmod(minutes * 60, 60))
            return spelling.format(degrees=degrees, minutes=minutes, side=side, both=with_seconds)

        assert_same_trips(
            SEALS.assign(lon=SEALS["lon"].apply(spelt, side="E"), lat=SEALS["lat"].apply(spelt, side="S"))
        )

    def test_minutes_in_columns_of_their_own(self, tmp_path):
        table = SEALS[["id", "time"]].copy()
        for axis in ("lat", "lon"):
            table[f"{axis}_deg"] = np.trunc(SEALS[axis])
            table[f"{axis}_min"] = SEALS[axis].abs() % 1 * 60
        assert_same_trips(saved(tmp_path, table))
        with pytest.raises(HauloutError, match=r"whole degrees.*lon_minutes=NAME"):
            read_fixes(table.rename(columns={"lat_min": "m1", "lon_min": "m2"}))

    def test_minus_zero_degrees_keeps_its_sign(self):
        table = SEALS[:1].assign(lon="-0", lon_min=30, lat="53", lat_min=15)
        assert read_fixes(table).loc[0, ["lon", "lat"]].tolist() == [-0.5, 53.25]

    def test_a_lower_bound_is_not_minutes(self):
        assert_same_trips(SEALS.assign(lat_min=-30.0, lon_min=5.0))

    def test_a_comma_parts_thousands_where_positions_have_points(self):
        assert read_fixes(SEALS[:2].assign(mass=["950", "1,200"]))["mass"].tolist() == [950, 1200]

    def test_codes_are_carried_as_written(self, tmp_path):
        table = SEALS.assign(ring="0012" + NUMBER.astype(str), chip=98200012345678900 + NUMBER, mass=NUMBER + 0.5)
        haulout.prepare(saved(tmp_path, table), COLONY, out=tmp_path / "out")
        written = pd.read_csv(tmp_path / "out/tracks.csv", dtype=str).iloc[0]
        assert written[["ring", "chip", "mass"]].tolist() == ["00121", "98200012345678901", "1.5"]

    def test_subareas_that_are_one_number_stay_apart(self, tmp_path):
        path = saved(tmp_path, SEALS[:3].assign(area=["48.1", "48.10", "48.2"], mass=["3.1", "3.10", "3.05"]))
        fixes = read_fixes(path, where={"area": "48.10"})
        assert fixes["area"].tolist() == ["48.1", "48.10", "48.2"]
        assert fixes["mass"].tolist() == [3.1, 3.1, 3.05]
        assert fixes["reason"].tolist() == [reasons.NOT_SELECTED, "", reasons.NOT_SELECTED]
