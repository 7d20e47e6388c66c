import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import xarray

from haulout import HauloutError
from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import load_fields
from haulout.landscapes.sphere import KM_PER_DEGREE
from haulout.support.times import days_since_1970

SOUTH = Grid.around([(70, -49)], 9000, 55)
LON, LAT = np.arange(0, 360, 2.0), np.arange(-89, 90, 2.0)


def sample(source, lon, lat, when="2001-01-01", grid=SOUTH, **settings):
    return load_fields([Layer.of(source, **settings)], grid).sample(0, lon, lat, days_since_1970([when])[0])


def field(values=0.0, **coordinates):
    return xarray.DataArray(
        values + np.zeros((*map(len, coordinates.values()), len(LAT), len(LON))),
        {**coordinates, "lat": LAT, "lon": LON},
        name="v",
    )


@pytest.mark.parametrize("grid", [SOUTH, Grid.around([(0, -50)], 900, 20), Grid.around([(180, -50)], 900, 20)])
def test_axis_order_and_longitude_convention_change_nothing(grid):
    data = field(np.sin(np.radians(LON)) + LAT[:, None] / 90)
    lon, lat = grid.lon[None, ::7], np.clip(grid.lat[::7, None], -88, 88)
    turned = data.assign_coords(lon=(LON + 180) % 360 - 180).sortby("lon").sortby("lat", ascending=False).T
    for source in (data, turned):
        assert sample(source, lon, lat, grid=grid) == pytest.approx(np.sin(np.radians(lon)) + lat / 90, abs=3e-4)


def test_outside_a_layer_is_missing_unless_a_value_is_stated():
    patch = field(5.0).sel(lon=slice(60, 80), lat=slice(-60, -40))
    assert sample(patch, [70, 100], -50) == pytest.approx([5, np.nan], nan_ok=True)
    assert sample(patch, [70, 100], -50, missing=1) == pytest.approx([5, 1])


def test_dated_files_make_one_series(tmp_path):
    for name, days in (("b", [1, 2]), ("a", [3, 4])):
        field(np.array(days)[:, None, None], time=[pd.Timestamp(2015, 6, day, 12) for day in days]).to_netcdf(
            tmp_path / f"{name}.nc"
        )
    found = [
        sample(tmp_path / "*.nc", 70, -50, when) for when in ("2015-06-01 01:00", "2015-06-03 23:00", "2015-06-06")
    ]
    assert found == pytest.approx([1, 3, np.nan], nan_ok=True)


def test_a_climatology_repeats_in_a_360_day_calendar():
    months = xarray.date_range("1990-01-16", periods=12, freq="30D", calendar="360_day", use_cftime=True)
    data = field(np.arange(1, 13.0)[:, None, None], time=months)
    assert [sample(data, 70, -50, when, time="climatology") for when in ("2015-02-27", "1975-12-29")] == [2, 12]


def test_a_packed_valid_range_is_honoured(tmp_path):
    data = field(np.where(LON < 100, 0.5, 2.5)).assign_attrs(valid_range=np.array([0, 100], "i2"))
    data.to_netcdf(tmp_path / "p.nc", encoding={"v": {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}})
    assert sample(tmp_path / "p.nc", [50, 150], -50) == pytest.approx([0.5, np.nan], nan_ok=True)


@pytest.mark.parametrize("shift", [0, -300])
def test_signed_distance_to_a_contour(shift):
    lat = np.array([-70, -61, -52])
    found = sample(field(-LAT[:, None]), 33, lat, contour=60, shift_north_km=shift)
    assert found == pytest.approx((lat + 60) * KM_PER_DEGREE - shift, abs=5)


def test_unclear_layers_are_refused():
    with pytest.raises(HauloutError, match="name the variable"):
        sample(xarray.Dataset({"a": field(), "b": field()}), 0, 0)
    with pytest.raises(HauloutError, match="never crosses 15"):
        sample(field(LAT[:, None] / 90), 0, 0, contour=15)
    assert Layer.of("scale=2,add=1") == Layer(scale=2, add=1)
    with pytest.raises(HauloutError, match="3 levels"):
        sample(field(depth=[0, 10, 20]), 0, 0)
    with pytest.raises(HauloutError, match="Did you mean 'contour'"):
        Layer.of("ice.nc:icec,countour=0.15")


@pytest.mark.parametrize(
    ("name", "variable", "x", "y", "crs"),
    [
        ("ice_sst_climatology.nc", "sst", "lon", "lat", 4326),
        ("etopo20.cdf", "ROSE", "ETOPO20X1_1081", "ETOPO20Y", 4326),
        ("oisst_reduced.nc", "sst", "lon", "lat", 4326),
        ("nsidc_cdr_sh_202212_sic.nc", "cdr_seaice_conc_monthly", "xgrid", "ygrid", 3412),
    ],
)
def test_real_layers_match_xarray(shared, name, variable, x, y, crs):
    path, rng = shared / "data/layers" / name, np.random.default_rng(1)
    with xarray.open_dataset(path) as file:
        data = file[variable].isel(time=6 if "clim" in name else 0, missing_dims="ignore").squeeze().load()
    data = data.where(data <= 1) if "nsidc" in name else data
    xs, ys = (xarray.DataArray(rng.uniform(data[axis].min(), data[axis].max(), 2000)) for axis in (x, y))
    lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(xs, ys)
    expected = data.interp({x: xs, y: ys}).to_numpy()
    known = np.isfinite(expected) & (lat < 20)
    assert known.sum() > 300
    assert sample(f"{path}:{variable}", lon, lat, "2014-07-10")[known] == pytest.approx(
        expected[known], abs=2e-3, rel=1e-4
    )
    if "nsidc" in name:
        assert np.isnan(sample(path, 0, -89))


def test_a_real_geotiff_matches_rasterio(shared):
    with rasterio.open(path := shared / "data/layers/SmallBathy.tif") as file:
        depth = file.read(1, masked=True)
        rows, columns = np.random.default_rng(1).permutation(np.argwhere(~depth.mask))[:500].T
        lon, lat = pyproj.Transformer.from_crs(file.crs, 4326, always_xy=True).transform(*file.xy(rows, columns))
    assert sample(path, lon, lat) == pytest.approx(depth.data[rows, columns], abs=5)
