"""Rasters from source to sampled value: axes, packing, calendars, projections and contours."""

import netCDF4
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import xarray

from haulout import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.fields import uphill
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import check_dates, load_fields
from haulout.landscapes.sphere import KM_PER_DEGREE
from haulout.support.times import days_since_1970

CIRCUMPOLAR = Grid.around([(70, -49)], radius_km=9000, cell_km=55)
ACROSS_0 = Grid.around([(0, -50)], radius_km=900, cell_km=20)
ACROSS_20 = Grid.around([(20, -50)], radius_km=900, cell_km=20)
ACROSS_180 = Grid.around([(180, -50)], radius_km=900, cell_km=20)
LON = np.arange(0, 360, 2.0)
LAT = np.arange(-89, 90, 2.0)
POLAR = pyproj.CRS("EPSG:3031")


def sample(source, lon, lat, when="2001-01-01", grid=CIRCUMPOLAR, **settings):
    fields = load_fields([Layer.of(source, **settings)], grid)
    return fields.sample(0, lon, lat, days_since_1970([when])[0])


def world_map(values=0.0, lon=LON, **other_axes):
    """A global raster, with any other axes before latitude and longitude."""
    axes = {**other_axes, "lat": LAT, "lon": lon}
    shape = [len(axis) for axis in axes.values()]
    return xarray.DataArray(np.full(shape, values, float), axes, dims=list(axes), name="v")


def series(values, **axis):
    """A global raster with one value throughout each slice."""
    return world_map(np.reshape(values, (-1, 1, 1)), **axis)


def to_degrees(crs, x, y):
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)


def wave(lon, lat):
    """A smooth value that differs from place to place on the globe."""
    return np.sin(np.radians(lon)) + lat / 90


def slope(x_m, y_m):
    """A plane on a projection, which bilinear interpolation gives back exactly."""
    return (x_m + 2 * y_m) / 1e6


class TestAxes:
    @pytest.mark.parametrize("grid", [CIRCUMPOLAR, ACROSS_0, ACROSS_20, ACROSS_180])
    @pytest.mark.parametrize(
        "file_lon",
        [LON, LON - 180, LON[::-1], np.arange(20, 381, 2.0)],
        ids=["0 to 360", "-180 to 180", "falling", "20 to 380 with a repeated column"],
    )
    def test_the_longitude_convention_changes_nothing(self, grid, file_lon):
        raster = world_map(wave(file_lon, LAT[:, None]), lon=file_lon)
        lon = grid.lon[None, :]
        lat = np.clip(grid.lat[::7, None], -88, 88)
        np.testing.assert_allclose(sample(raster, lon, lat, grid=grid), wave(lon, lat), atol=3e-4)

    def test_the_order_of_axes_and_rows_changes_nothing(self):
        raster = world_map(wave(LON, LAT[:, None])).sortby("lat", ascending=False).transpose("lon", "lat")
        assert sample(raster, 33, -50) == pytest.approx(wave(33, -50), abs=3e-4)

    def test_axes_are_known_by_their_units_and_a_single_level_is_dropped(self):
        raster = world_map(wave(LON, LAT[:, None]), zlev=[0]).rename(lon="A", lat="B")
        raster["A"].attrs["units"] = "degrees_east"
        raster["B"].attrs["units"] = "degrees_north"
        assert sample(raster, 33, -50) == pytest.approx(wave(33, -50), abs=3e-4)

    def test_several_levels_of_anything_but_depth_are_refused(self):
        with pytest.raises(HauloutError, match="3 levels"):
            sample(world_map(member=[0, 1, 2]), 0, 0)

    @pytest.mark.parametrize("depths", [[0.5, 10, 20], [-0.5, -10, -20]])
    def test_depth_means_the_surface_unless_it_is_stated(self, depths):
        upside_down = series([1, 2, 3], depth=depths)[::-1]
        assert sample(upside_down, 0, 0) == pytest.approx(1)
        assert sample(upside_down, 0, 0, depth=12) == pytest.approx(2)

    def test_axes_may_be_variables(self, tmp_path):
        values = wave(*np.meshgrid(LON, LAT))
        variables = {"v": (("latitude", "longitude"), values), "lat": ("latitude", LAT), "lon": ("longitude", LON)}
        xarray.Dataset(variables).to_netcdf(tmp_path / "v.nc")
        assert sample(tmp_path / "v.nc", 70, -49) == pytest.approx(wave(70, -49))

    @pytest.mark.parametrize(
        "axis", [{"date": [20200101, 20200201]}, {"valid_time": pd.to_datetime(["2020-01-01", "2020-02-01"])}]
    )
    def test_the_time_axes_of_era5(self, tmp_path, axis):
        (name,) = axis
        series([1, 2], **axis).assign_coords(number=0, expver=(name, ["0001"] * 2)).to_netcdf(tmp_path / "era5.nc")
        assert [sample(tmp_path / "era5.nc", 0, 0, day) for day in ("2020-01-31", "2020-02-01")] == [1, 2]

    @pytest.mark.parametrize("name", ["sst_2020{}.tif", "sst.2020-{}-15.v2.tif"])
    def test_geotiffs_are_dated_by_their_names(self, tmp_path, name):
        profile = {"width": 180, "height": 90, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
        for month in (1, 2):
            transform = rasterio.Affine(2, 0, -180, 0, -2, 90)
            with rasterio.open(tmp_path / name.format(f"0{month}"), "w", transform=transform, **profile) as file:
                file.write(np.full((1, 90, 180), month))
        assert [sample(tmp_path / "*.tif", 0, 0, day) for day in ("2020-01-31", "2020-02-01")] == [1, 2]

    @pytest.mark.parametrize("west", [15, 178])
    def test_nothing_lies_in_the_holes_of_a_gridded_table(self, west):
        cells = [(west + 0.1 * i + far, -52 + 0.1 * j + far) for far in (0, 4) for i in range(3) for j in range(3)]
        table = pd.DataFrame(cells, columns=["lon", "lat"]).assign(lon=lambda t: (t["lon"] + 180) % 360 - 180, hours=7)
        effort = table.set_index(["lat", "lon"])["hours"].to_xarray()
        grid = Grid.around([(west, -50)], radius_km=900, cell_km=20)
        along = np.array([0.24, 0.26, 2, 3.94, 3.96])
        found = sample(effort, west + along, along - 52, grid=grid, missing=0, smooth=False)
        assert found.tolist() == [7, 0, 0, 0, 7]

    @pytest.mark.parametrize("turned", [False, True])
    @pytest.mark.parametrize("grounds", [[0, 4], [0, 4.1, 7.3], [0, 0.3, 4]])
    def test_grounds_one_cell_wide_are_not_stretched(self, grounds, turned):
        def place(across, along):
            across, along = (along, across) if turned else (across, along)
            return 17 + np.asarray(across), -53 + np.asarray(along)

        cells = [place(across, number + 0.1 * j) for number, across in enumerate(grounds) for j in range(3)]
        effort = pd.DataFrame(cells, columns=["lon", "lat"]).astype(float).assign(hours=7).set_index(["lat", "lon"])
        lon, lat = place([-0.06, -0.04, 0.04, 0.06, 1], [0.1] * 5)
        found = sample(effort["hours"].to_xarray(), lon, lat, grid=ACROSS_20, missing=0, smooth=False)
        assert found.tolist() == [0, 7, 7, 0, 0]

    @pytest.mark.parametrize(
        ("hours", "lat", "lon"),
        [
            ([[7, np.nan], [np.nan, 3]], [-52, -48], [18, 22]),
            (np.diag([7.0, 3, 5]), [-52, -50, -47], [18, 20, 23]),
            ([[7, 3]] * 3, [-50.1, -50, -49.9], [18, 22]),
        ],
        ids=["two single cells", "three single cells", "strips side by side"],
    )
    def test_a_table_that_hides_the_size_of_its_cells_is_refused(self, hours, lat, lon):
        with pytest.raises(HauloutError, match="do not show how large a cell is"):
            sample(xarray.DataArray(hours, {"lat": lat, "lon": lon}), 20, -50, grid=ACROSS_20)

    def test_two_columns_are_enough_for_a_map_that_changes_only_with_latitude(self):
        ice = xarray.DataArray(np.outer(LAT < -45, [1.0, 1.0]), {"lat": LAT, "lon": [0, 40]})
        assert sample(ice, 20, -50, grid=ACROSS_20) == 1

    def test_coarser_cells_are_not_holes(self):
        lon = np.append(np.arange(0, 20, 1), np.arange(20, 36, 2))
        assert sample(world_map(3, lon=lon), 31, -50, grid=ACROSS_20) == pytest.approx(3)


class TestInvalidValues:
    def write(self, path, dtype, values, **attributes):
        """The southern half of a global map, with `values` along each row. The north is left unwritten."""
        with netCDF4.Dataset(path, "w") as file:
            for name, axis in (("lat", LAT), ("lon", LON)):
                file.createDimension(name, len(axis))
                file.createVariable(name, "f8", name)[:] = axis
            variable = file.createVariable("v", dtype, ("lat", "lon"))
            variable[:45] = np.tile(np.resize(values, len(LON)), (45, 1))
            variable.setncatts(attributes)
        return path

    @pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i4"])
    def test_unwritten_cells_are_missing(self, tmp_path, dtype):
        path = self.write(tmp_path / "v.nc", dtype, 50, scale_factor=0.01)
        assert sample(path, [0, 0], [-49, 9]) == pytest.approx([0.5, np.nan], nan_ok=True)

    def test_flags_are_missing_unless_they_are_the_classes_of_a_map(self, tmp_path):
        ice = self.write(tmp_path / "a.nc", "i2", [80, 251, 254], scale_factor=0.01, flag_values=np.int16([251, 254]))
        mask = self.write(tmp_path / "b.nc", "i2", [0, 1, 1], flag_values=np.int16([0, 1]))
        assert sample(ice, [0, 2, 4], [-49] * 3, smooth=False) == pytest.approx([0.8, np.nan, np.nan], nan_ok=True)
        assert sample(mask, [0, 2, 4], [-49] * 3, smooth=False).tolist() == [0, 1, 1]

    @pytest.mark.parametrize(
        ("dtype", "stored", "attributes"),
        [
            ("i2", 255, {"scale_factor": 0.01, "flag_values": "251, 255"}),
            ("i1", -1, {"scale_factor": 0.01, "flag_values": np.int8([-5, -1]), "_Unsigned": "true"}),
            ("f4", 2.55, {"flag_values": np.uint8([251, 255])}),
        ],
        ids=["as text", "unsigned", "kept after unpacking"],
    )
    def test_a_map_that_is_all_flags_is_empty(self, tmp_path, dtype, stored, attributes):
        assert np.isnan(sample(self.write(tmp_path / "v.nc", dtype, stored, **attributes), 0, -49))

    @pytest.mark.parametrize("limits", [np.int16([-300, 280]), np.float32([-300, 280])])
    def test_the_valid_range_of_packed_integers_never_cuts_unpacked_floats(self, tmp_path, limits):
        kelvin = self.write(tmp_path / "v.nc", "f4", np.linspace(271, 300, 180), valid_range=limits)
        with pytest.raises(HauloutError, match="left over from a packed file"):
            sample(kelvin, 0, -49)

    def test_a_valid_range_still_removes_flags_from_floats(self, tmp_path):
        percent = self.write(tmp_path / "v.nc", "f4", [80, 254], valid_range=np.int16([0, 100]))
        assert sample(percent, [0, 2], [-49] * 2, smooth=False) == pytest.approx([80, np.nan], nan_ok=True)


class TestValues:
    def test_one_of_several_variables_must_be_named(self, tmp_path):
        path = tmp_path / "two.nc"
        xarray.Dataset({"a": world_map(1), "b": world_map(2)}).to_netcdf(path)
        assert sample(f"{path}:b", 0, 0) == pytest.approx(2)
        with pytest.raises(HauloutError, match="name the variable"):
            sample(path, 0, 0)

    def test_outside_a_layer_is_missing_unless_a_value_is_stated(self):
        patch = world_map(5).sel(lon=slice(60, 80), lat=slice(-60, -40))
        assert sample(patch, [70, 100], -50) == pytest.approx([5, np.nan], nan_ok=True)
        assert sample(patch, [70, 100], -50, missing=1) == pytest.approx([5, 1])

    def test_packed_values_are_unpacked_and_flags_beyond_their_valid_range_are_missing(self, tmp_path):
        path = tmp_path / "ice.nc"
        stored = np.select([LON < 90, LON < 180, LON < 270], [40, 100, 254], default=255)
        ice = world_map(stored).astype("u1")
        ice.attrs = {
            "scale_factor": 0.01,
            "add_offset": 1.0,
            "_FillValue": np.uint8(255),
            "valid_range": np.array([0, 100], "u1"),
            "flag_values": np.uint8(254),
            "flag_meanings": "land",
        }
        ice.to_netcdf(path)
        for source in (path, ice):
            assert sample(source, [45, 135, 225, 315], -50) == pytest.approx([1.4, 2, np.nan, np.nan], nan_ok=True)

    def test_a_layer_that_is_not_smooth_gives_the_nearest_cell(self):
        assert sample(world_map(LON), [10.9, 11.1], -50, smooth=False).tolist() == [10, 12]

    def test_the_gradient_is_per_degree_of_latitude_both_ways(self):
        fields = load_fields([Layer(data=world_map(LON + 3 * LAT[:, None]))], CIRCUMPOLAR)
        # At 60°, a degree of longitude is half as long as one of latitude.
        assert uphill(fields, 0, 100, -60, 0) == pytest.approx((2, 3))


class TestCalendars:
    def test_dated_files_make_one_series_in_order_of_time(self, tmp_path):
        series([3, 4], time=pd.date_range("2015-06-03 12:00", periods=2)).to_netcdf(tmp_path / "a.nc")
        series([1, 2], time=pd.date_range("2015-06-01 12:00", periods=2)).to_netcdf(tmp_path / "b.nc")
        pattern = tmp_path / "*.nc"
        assert sample(pattern, 70, -50, "2015-06-01 01:00") == pytest.approx(1)
        assert sample(pattern, 70, -50, "2015-06-03 23:00") == pytest.approx(3)
        assert np.isnan(sample(pattern, 70, -50, "2015-06-06"))

    def test_a_climatology_repeats_in_a_360_day_calendar(self):
        months = xarray.date_range("1990-01-16", periods=12, freq="30D", calendar="360_day", use_cftime=True)
        raster = series(range(1, 13), time=months)
        assert sample(raster, 70, -50, "2015-02-27", time="climatology") == 2
        assert sample(raster, 70, -50, "1975-12-29", time="climatology") == 12

    @pytest.mark.parametrize(("name", "epoch"), [("sst.nc", "0001-01-01"), ("sst_climatology.nc", "1990-01-01")])
    def test_a_climatology_is_known_by_its_year_or_its_name(self, tmp_path, name, epoch):
        raster = series(range(1, 13), time=15 + 30.4 * np.arange(12))
        raster["time"].attrs["units"] = f"days since {epoch}"
        raster.to_netcdf(tmp_path / name)
        assert sample(tmp_path / name, 70, -50, "2014-07-10") == pytest.approx(7)

    def test_a_mean_stamped_at_its_end_covers_its_bounds(self):
        dataset = series([1, 2, 3], time=[31, 59, 90]).to_dataset()
        dataset["time"].attrs = {"units": "days since 2015-01-01", "bounds": "bounds"}
        dataset["bounds"] = ("time", "side"), [[0, 31], [31, 59], [59, 90]]
        assert sample(dataset, 70, -50, "2015-02-10", variable="v") == pytest.approx(2)

    def test_a_long_gap_is_refused_only_if_it_is_needed(self):
        dates = pd.date_range("2015-06-01", "2015-06-30").delete(range(10, 20))
        layer = Layer(data=series(dates.day, time=dates))
        june_1, june_5, june_25 = days_since_1970(["2015-06-01", "2015-06-05", "2015-06-25"])
        assert load_fields([layer], ACROSS_0, (june_1, june_5)).sample(0, 0, -50, june_5) == pytest.approx(5)
        with pytest.raises(HauloutError, match="long gap after 2015-06-10"):
            load_fields([layer], ACROSS_0, (june_1, june_25))

    def test_days_that_a_shifted_layer_misses_are_refused(self):
        raster = series([1, 2, 3], time=pd.date_range("2015-06-01", periods=3))
        fields = load_fields([Layer(data=raster, shift_days=10)], ACROSS_0)
        first, last = days_since_1970(["2015-06-01", "2015-06-02"])
        with pytest.raises(HauloutError, match="covers only 2015-06-11 to 2015-06-14"):
            check_dates(fields, 0, "sst", first, last, "The tracks")


class TestProjections:
    NODES_M = np.arange(-3e6, 3.01e6, 5e4)

    def polar_raster(self):
        values = slope(self.NODES_M, self.NODES_M[:, None])
        return xarray.DataArray(values, {"y": self.NODES_M, "x": self.NODES_M}, name="v")

    def assert_holds_the_slope(self, source, **settings):
        x, y = np.random.default_rng(1).uniform(-2.9e6, 2.9e6, (2, 500))
        lon, lat = to_degrees(POLAR, x, y)
        np.testing.assert_allclose(sample(source, lon, lat, **settings), slope(x, y), atol=1e-3)
        assert np.isnan(sample(source, 0, -40, **settings))

    def test_a_cf_grid_mapping(self, tmp_path):
        dataset = self.polar_raster().assign_attrs(grid_mapping="crs").to_dataset()
        dataset["crs"] = xarray.DataArray(0, attrs=POLAR.to_cf())
        dataset.to_netcdf(tmp_path / "polar.nc")
        self.assert_holds_the_slope(tmp_path / "polar.nc")

    def test_a_crs_in_the_file_attributes_with_axes_in_km(self):
        nodes_km = self.NODES_M / 1000
        dataset = self.polar_raster().assign_coords(x=nodes_km, y=nodes_km).to_dataset()
        dataset["x"].attrs["units"] = "km"
        dataset.attrs["proj_crs_code"] = "EPSG:3031"
        self.assert_holds_the_slope(dataset)

    def test_axes_in_metres_need_a_stated_crs(self):
        self.assert_holds_the_slope(self.polar_raster(), crs="EPSG:3031")
        with pytest.raises(HauloutError, match="no projection is given"):
            sample(self.polar_raster(), 0, -80)

    def test_a_geotiff_with_an_empty_cell(self, tmp_path):
        path = tmp_path / "polar.tif"
        values = slope(self.NODES_M, self.NODES_M[::-1, None])  # The first row of a GeoTIFF is its top.
        values[0, 60] = -9999
        corner = rasterio.Affine(5e4, 0, -3.025e6, 0, -5e4, 3.025e6)
        height, width = values.shape
        with rasterio.open(
            path, "w", "GTiff", width, height, count=1, crs=POLAR, transform=corner, dtype="float32", nodata=-9999
        ) as file:
            file.write(values, 1)
        self.assert_holds_the_slope(path)
        assert np.isnan(sample(path, *to_degrees(POLAR, 0, 3e6), smooth=False))


class TestContours:
    @pytest.mark.parametrize("shift_km", [0, -300])
    def test_distance_is_negative_where_values_are_above_the_contour(self, shift_km):
        degrees_south = world_map(-LAT[:, None])
        lat = np.array([-70, -61, -52])
        found_km = sample(degrees_south, 33, lat, contour=60, shift_north_km=shift_km)
        assert found_km == pytest.approx((lat + 60) * KM_PER_DEGREE - shift_km, abs=5)

    def test_distance_is_missing_where_the_layer_is(self):
        half_world = world_map(-LAT[:, None]).sel(lon=slice(0, 180))
        assert np.isnan(sample(half_world, [90, 270], -50, contour=60)).tolist() == [False, True]

    def test_a_contour_that_is_never_crossed_is_refused(self):
        with pytest.raises(HauloutError, match="never crosses 15"):
            sample(world_map(LAT[:, None] / 90), 0, 0, contour=15)


class TestRealFiles:
    @pytest.mark.parametrize(
        ("name", "variable", "x_name", "y_name", "crs", "slice_in_july", "highest"),
        [
            ("ice_sst_climatology.nc", "sst", "lon", "lat", 4326, 6, np.inf),
            ("etopo20.cdf", "ROSE", "ETOPO20X1_1081", "ETOPO20Y", 4326, 0, np.inf),
            ("oisst_reduced.nc", "sst", "lon", "lat", 4326, 0, np.inf),
            ("nsidc_cdr_sh_202212_sic.nc", "cdr_seaice_conc_monthly", "xgrid", "ygrid", 3412, 0, 1),
        ],
    )
    def test_netcdf_matches_xarray(self, shared, name, variable, x_name, y_name, crs, slice_in_july, highest):
        path = shared / "data/layers" / name
        with xarray.open_dataset(path) as file:
            july = file[variable].isel(time=slice_in_july, missing_dims="ignore").squeeze().load()
        rng = np.random.default_rng(1)
        x = xarray.DataArray(rng.uniform(july[x_name].min(), july[x_name].max(), 2000))
        y = xarray.DataArray(rng.uniform(july[y_name].min(), july[y_name].max(), 2000))
        expected = july.where(july <= highest).interp({x_name: x, y_name: y}).to_numpy()
        lon, lat = to_degrees(crs, x, y)

        found = sample(f"{path}:{variable}", lon, lat, "2014-07-10")

        comparable = np.isfinite(expected) & (lat < 20)  # The grid ends a little north of there.
        assert comparable.sum() > 300
        assert found[comparable] == pytest.approx(expected[comparable], abs=2e-3, rel=1e-4)

    def test_land_flags_in_sea_ice_are_missing(self, shared):
        assert np.isnan(sample(shared / "data/layers/nsidc_cdr_sh_202212_sic.nc", 0, -89))

    def test_a_geotiff_matches_rasterio(self, shared):
        path = shared / "data/layers/SmallBathy.tif"
        with rasterio.open(path) as file:
            depth = file.read(1, masked=True)
            cells = np.random.default_rng(1).permutation(np.argwhere(~depth.mask))
            rows, columns = cells[:500].T
            lon, lat = to_degrees(file.crs, *file.xy(rows, columns))
        assert sample(path, lon, lat) == pytest.approx(depth.data[rows, columns], abs=5)
