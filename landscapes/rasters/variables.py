"""One variable of a NetCDF file, GeoTIFF or xarray object, opened without reading its values."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from haulout.errors import HauloutError, reading, unknown
from haulout.options.sources import File

if TYPE_CHECKING:
    import xarray

Attributes: TypeAlias = Mapping[str, object]


def source_label(source: object) -> str:
    """What to call a source in a message."""
    return str(source) if isinstance(source, str | Path) else "The layer"


def open_variable(source: object, variable: str | None) -> tuple[xarray.DataArray, Attributes]:
    """The chosen variable, and the attributes of the file round it."""
    import xarray

    # Arrays in memory are decoded too: they may still be packed, or hold their fill value.
    if isinstance(source, xarray.DataArray):
        return xarray.decode_cf(source.to_dataset(name="values"), decode_times=False)["values"], {}
    if isinstance(source, xarray.Dataset):
        dataset = xarray.decode_cf(source, decode_times=False)
    elif isinstance(source, str | Path):
        dataset = _open_file(source)
    else:
        raise HauloutError(f"A layer is a file or an xarray object, not {type(source).__name__}.")
    name = _choose_variable(dataset, variable, source_label(source))
    # Some files give an axis as an ordinary variable, such as lat(latitude).
    dataset = dataset.set_coords([other for other, values in dataset.data_vars.items() if values.ndim == 1])
    return _with_times_centred(dataset)[name], dataset.attrs


def _open_file(path: File) -> xarray.Dataset:
    import xarray

    with reading(path, "a raster"):
        Path(path).stat()  # A missing file then gets our plain message, not the driver's.
        if Path(path).suffix.lower() in (".tif", ".tiff"):
            return xarray.open_dataset(path, engine="rasterio", band_as_variable=True, cache=False)
        return xarray.open_dataset(path, engine="netcdf4", decode_times=False, decode_coords="all", cache=False)


def _choose_variable(dataset: xarray.Dataset, variable: str | None, label: str) -> str:
    """The variable asked for, or else the only one that is a map."""
    maps = [str(name) for name, array in dataset.data_vars.items() if array.ndim >= 2]
    if variable is None:
        if len(maps) != 1:
            raise HauloutError(f"{label}: name the variable, as FILE:VARIABLE. It holds: {', '.join(maps) or 'none'}.")
        return maps[0]
    if variable not in maps:
        raise HauloutError(f"{label}: {unknown('variable', variable, maps)}")
    return variable


def _with_times_centred(dataset: xarray.Dataset) -> xarray.Dataset:
    """Move each time to the middle of its CF bounds, since some models stamp a mean at the end of its period."""
    times = [axis for axis in dataset.coords.values() if " since " in axis.attrs.get("units", "")]
    if not times:
        return dataset
    bounds_name = times[0].encoding.get("bounds", times[0].attrs.get("bounds"))
    if bounds_name not in dataset.variables:
        return dataset
    bounds = dataset[bounds_name]
    axis = dataset[bounds.dims[0]]
    return dataset.assign_coords({axis.name: axis.copy(data=bounds.to_numpy().mean(axis=1))})
