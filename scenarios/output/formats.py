"""NetCDF and GeoTIFF files."""

from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import rasterio
import xarray

from haulout.scenarios.plots.atlas import View, resampled
from haulout.scenarios.study.findings import OCEAN
from haulout.scenarios.study.maps import replicate_density
from haulout.scenarios.study.results import Answers
from haulout.simulator.results.maps import map_dataset
from haulout.support.times import days_since_1970

GEOTIFF_BANDS = ("density", "animals", "density_sd", "core_chance", "density_change", "increase_chance")


def write_netcdf(data: xarray.Dataset, path: Path) -> None:
    packed = {
        name: {"_FillValue": None, "zlib": variable.size > 1000, "complevel": 1}
        for name, variable in data.variables.items()
        if variable.dtype.kind in "fi"
    }
    data.to_netcdf(path, engine="netcdf4", encoding=packed)


def trajectories(tracks: pd.DataFrame) -> xarray.Dataset:
    """Tracks as a CF contiguous ragged array, with one trajectory for each trip."""

    sizes, states = tracks.groupby(["animal_id", "trip_id"], sort=False).size(), tracks["state"].cat
    flags = {"flag_values": np.arange(len(states.categories), dtype="i1"), "flag_meanings": " ".join(states.categories)}
    return xarray.Dataset(
        {
            "row_size": (
                "trajectory",
                sizes.to_numpy("i4"),
                {"long_name": "positions in the trip", "sample_dimension": "obs"},
            ),
            "seal_id": ("trajectory", sizes.index.get_level_values(0).to_numpy("i4"), {"long_name": "simulated seal"}),
            "trip": (
                "trajectory",
                sizes.index.get_level_values(1).to_numpy("i4"),
                {"long_name": "the seal's trip number"},
            ),
            "state": (
                "obs",
                states.codes.to_numpy("i1"),
                {"long_name": "state of the step from this position", **flags},
            ),
        },
        {
            "trajectory": ("trajectory", np.arange(len(sizes), dtype="i4"), {"cf_role": "trajectory_id"}),
            "time": (
                "obs",
                np.rint(days_since_1970(tracks["time"]) * 86400),
                {"standard_name": "time", "units": "seconds since 1970-01-01"},
            ),
            "lon": ("obs", tracks["lon"].to_numpy(), {"standard_name": "longitude", "units": "degrees_east"}),
            "lat": ("obs", tracks["lat"].to_numpy(), {"standard_name": "latitude", "units": "degrees_north"}),
        },
        {"Conventions": "CF-1.10", "featureType": "trajectory", "source": "haulout: simulated animals"},
    )


def write_geotiff(maps: xarray.Dataset, colony: tuple[float, float], path: Path) -> None:
    """The main maps as named bands, on a Lambert equal-area projection centred on the colony."""

    rows, columns = np.nonzero(maps["density"].to_numpy())
    view = View.around(maps["lon"].to_numpy()[columns], maps["lat"].to_numpy()[rows], colony)
    cell_km = float(np.sqrt(maps["cell_area"].to_numpy()[rows, columns]).mean()) / 2
    west, east, south, north = view.extent
    width, height = (min(int(span / cell_km) + 1, 4000) for span in (east - west, north - south))
    bands, points = [name for name in GEOTIFF_BANDS if name in maps], view.pixels(width, height)
    transform = rasterio.Affine(
        1000 * (east - west) / width, 0, 1000 * west, 0, 1000 * (south - north) / height, 1000 * north
    )
    layout = {
        "width": width,
        "height": height,
        "count": len(bands),
        "dtype": "float32",
        "nodata": np.nan,
        "compress": "deflate",
    }
    with rasterio.MemoryFile() as memory:  # GDAL only logs a failed write, so the bytes go to disk through Python.
        with memory.open(driver="GTiff", crs=view.crs, transform=transform, **layout) as file:
            file.write(np.array([resampled(maps[name], *points, outside=np.nan)[::-1] for name in bands], "f4"))
            file.descriptions = bands
        path.write_bytes(memory.read())


def write_replicates(answers: Answers, path: Path) -> None:
    """Every replicate's figures and map. The maps are appended one at a time, so memory does not grow with them."""

    plan, (names, values) = answers.plan, answers.replicates
    data = map_dataset(
        plan.grid,
        {},
        scenario=answers.scenarios,
        replicate=np.arange(len(values), dtype="i4"),
        zone=[*plan.zones.names, OCEAN],
    )
    data["resampled"] = (
        "replicate",
        (np.arange(len(values)) >= plan.steady).astype("i1"),
        {"long_name": "1 if the animals were resampled"},
    )
    for f, name in enumerate(names):
        data[name] = (
            ("scenario", "replicate", "zone"),
            values[..., f].transpose(1, 0, 2),
            {"units": "days since 1970-01-01"} if "_date" in name else {},
        )
    write_netcdf(data, path)
    order = np.argsort((plan.grid.lon - data["lon"].to_numpy()[0] + 1e-6) % 360)
    with netCDF4.Dataset(path, "a") as file:
        dims = "scenario", "replicate", "lat", "lon"
        density = file.createVariable(
            "density", "f4", dims, zlib=True, complevel=1, shuffle=False, chunksizes=(1, 1, *plan.grid.shape)
        )
        density.setncatts(
            {
                "long_name": "share of time at sea per km2",
                "units": "km-2",
                "cell_measures": "area: cell_area",
                "grid_mapping": "crs",
            }
        )
        for s, number in np.ndindex(len(answers.scenarios), len(values)):
            density[s, number] = replicate_density(plan, answers.store, number, s).reshape(plan.grid.shape)[:, order]
