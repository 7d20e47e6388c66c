"""A study's main maps as the named bands of an equal-area GeoTIFF."""

from pathlib import Path

import numpy as np
import rasterio
import xarray

from haulout.scenarios.output.view import View, resampled

BANDS = (
    "density",
    "animals",
    "density_sd",
    "core_chance",
    "density_change",
    "increase_chance",
    "untagged_share",
    "dominant_colony",
)
PIXELS_IN_CELL = 2  # each way, so that no cell is lost in resampling
MOST_PIXELS = 4000  # each way


def write_geotiff(maps: xarray.Dataset, colony: tuple[float, float], path: Path) -> None:
    """The projection is centred on the colony, and the window holds every cell in use."""
    rows, columns = np.nonzero(maps["density"].to_numpy())
    view = View.around(maps["lon"].to_numpy()[columns], maps["lat"].to_numpy()[rows], colony)
    pixel_km = float(np.sqrt(maps["cell_area"].to_numpy()[rows, columns]).mean()) / PIXELS_IN_CELL
    west, east, south, north = view.extent
    width = min(int((east - west) / pixel_km) + 1, MOST_PIXELS)
    height = min(int((north - south) / pixel_km) + 1, MOST_PIXELS)
    lon, lat = view.pixels(width, height)
    bands = [name for name in BANDS if name in maps]
    profile = {
        "driver": "GTiff",
        "crs": view.crs,
        "transform": rasterio.transform.from_bounds(
            1000 * west, 1000 * south, 1000 * east, 1000 * north, width, height
        ),
        "width": width,
        "height": height,
        "count": len(bands),
        "dtype": "float32",
        "nodata": np.nan,
        "compress": "deflate",
    }
    with rasterio.MemoryFile() as memory:  # GDAL only logs a failed write, so the bytes go to disk through Python.
        with memory.open(**profile) as file:
            file.write(np.array([resampled(maps[name], lon, lat, outside=np.nan)[::-1] for name in bands], "f4"))
            file.descriptions = bands
        path.write_bytes(memory.read())
