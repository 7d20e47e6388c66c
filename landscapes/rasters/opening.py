"""NetCDF, GeoTIFF and xarray rasters, opened lazily and cut to the window that a grid needs."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from haulout.errors import HauloutError, reading, unknown
from haulout.landscapes.grid import Grid
from haulout.support.times import YEAR_DAYS

AXIS_NAMES = {
    "x": {"x", "lon", "long", "longitude", "degrees_east", "degree_east", "degrees_e", "projection_x_coordinate"},
    "y": {"y", "lat", "latitude", "degrees_north", "degree_north", "degrees_n", "projection_y_coordinate"},
    "t": {"t", "time", "month", "dayofyear"},
}
CRS_ATTRIBUTES = ("crs", "crs_wkt", "spatial_ref", "proj_crs_code", "grid_mapping_proj4text", "proj4text", "proj4")


@dataclass(frozen=True)
class Raster:
    """Slices of values on rising axes. `edges` bound the slices in days from 1970; `read` loads one."""

    x: np.ndarray
    y: np.ndarray
    read: Callable[[int], np.ndarray]
    edges: Any = (-np.inf, np.inf)
    repeats: bool = False
    crs: Any = None


def open_raster(
    sources: list[Any], variable: str | None, crs: Any, time: str, grid: Grid, days: tuple[float, float] | None
) -> Raster:
    """Open one raster, or a series of them, keeping what covers the grid and the span of days."""
    label = str(sources[0]) if isinstance(sources[0], str | Path) else "The layer"
    opened = [_open(source, variable) for source in sources]
    arrays = [_in_order(array, label) for array, _ in opened]
    first, attributes = arrays[0], opened[0][1]
    y, x = (first[dim].to_numpy().astype(float) for dim in first.dims[1:])
    if any(not np.array_equal(a[a.dims[i]], first[first.dims[i]]) for a in arrays for i in (1, 2)):
        raise HauloutError(f"{label}: the files of one series must share one grid.")
    crs = _projection(first, attributes, crs, x, y, label)
    if crs is not None and str(first[first.dims[2]].attrs.get("units", "")).lower().startswith(("km", "kilomet")):
        x, y = (axis * 1000 / crs.axis_info[0].unit_conversion_factor for axis in (x, y))
    columns, rows, x = _window(x, y, crs, grid)
    if len(columns) < 2 or len(rows) < 2:
        raise HauloutError(f"{label}: the layer does not reach the study area.")

    slices = [(array, i) for array in arrays for i in range(array.shape[0])]
    order, edges, repeats = np.zeros(1, int), Raster.edges, False
    if len(slices) == 1 and time == "dated":
        raise HauloutError(f"{label}: one slice cannot make a dated layer. Add the other dates, or set time=static.")
    if len(slices) > 1:
        if time == "static":
            raise HauloutError(f"{label}: a static layer has one time, but this has {len(slices)}.")
        order, edges, repeats = _calendar(arrays, attributes, time, label)
        if not repeats and days is not None:
            usual = np.median(np.diff(edges))
            start, stop = np.clip(np.searchsorted(edges, days, "right") - 1, 0, len(order) - 1)
            order, edges = order[start : stop + 1], edges[start : stop + 2]
            if np.diff(edges).max() > max(1.5 * usual, 3.5):
                gap = np.datetime64(int(edges[np.diff(edges).argmax()]), "D")
                raise HauloutError(f"{label}: the series has a long gap after {gap}. Add the missing files.")

    def read(index: int) -> np.ndarray:
        array, i = slices[order[index]]
        with reading(label, "a raster"):
            window = array[i, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].to_numpy()
        values = window[rows - rows.min()][:, columns - columns.min()].astype(np.float32)
        low, high = _valid_range(array)
        return np.where((values >= low) & (values <= high), values, np.float32("nan"))

    return Raster(x, y[rows], read, edges, repeats, crs)


def _open(source: Any, variable: str | None) -> tuple[Any, dict[str, Any]]:
    """The chosen variable, and the attributes of the file round it."""
    import xarray

    data, label = source, "The layer"
    if isinstance(source, str | Path):
        with reading(label := str(source), "a raster"):
            Path(source).stat()
            if Path(source).suffix.lower() in (".tif", ".tiff"):
                data = xarray.open_dataset(source, engine="rasterio", band_as_variable=True, cache=False)
            else:
                data = xarray.open_dataset(
                    source, engine="netcdf4", decode_times=False, decode_coords="all", cache=False
                )
    elif isinstance(data, xarray.DataArray):  # Arrays in memory may still be packed, or hold their fill value.
        return xarray.decode_cf(data.to_dataset(name="values"), decode_times=False)["values"], {}
    elif isinstance(data, xarray.Dataset):
        data = xarray.decode_cf(data, decode_times=False)
    else:
        raise HauloutError(f"A layer is a file or an xarray object, not {type(data).__name__}.")
    maps = [str(name) for name, array in data.data_vars.items() if array.ndim >= 2]
    if variable is None and len(maps) != 1:
        raise HauloutError(f"{label}: name the variable, as FILE:VARIABLE. It holds: {', '.join(maps) or 'none'}.")
    if variable is not None and variable not in maps:
        raise HauloutError(f"{label}: {unknown('variable', variable, maps)}")
    bounds = [
        c.encoding.get("bounds", c.attrs.get("bounds"))
        for c in data.coords.values()
        if " since " in c.attrs.get("units", "")
    ]
    if bounds and bounds[0] in data.variables:  # Some models stamp a mean at the end of its period.
        axis = data[data[bounds[0]].dims[0]]
        data = data.assign_coords({axis.name: axis.copy(data=data[bounds[0]].to_numpy().mean(axis=1))})
    return data[variable or maps[0]], data.attrs


def _in_order(array: Any, label: str) -> Any:
    """The array as (time, y, x), finding each axis by its name or its CF attributes."""
    found: dict[str, Any] = {}
    for name, coordinate in array.coords.items():
        clues = [name, *(coordinate.attrs.get(key, "") for key in ("axis", "units", "standard_name"))]
        words = {str(clue).lower() for clue in clues}
        dated = coordinate.dtype.kind == "M" or any(" since " in word for word in words)
        for axis, names in AXIS_NAMES.items():
            if (name in array.dims or (axis == "t" and not coordinate.ndim)) and (
                words & names or (dated and axis == "t")
            ):
                found.setdefault(axis, name)
    if "x" not in found or "y" not in found:
        raise HauloutError(f"{label}: no x and y axes among {array.dims}. A curvilinear grid must be regridded first.")
    for dim in set(array.dims) - set(found.values()):
        if array.sizes[dim] > 1:
            raise HauloutError(f"{label}: the axis '{dim}' has {array.sizes[dim]} levels. Select one first.")
        array = array.isel({dim: 0}, drop=True)
    if found.setdefault("t", "time") not in array.dims:
        array = array.expand_dims(found["t"])
    return array.transpose(found["t"], found["y"], found["x"])


def _projection(array: Any, attributes: dict[str, Any], stated: Any, x: np.ndarray, y: np.ndarray, label: str) -> Any:
    """The projected CRS, or None for longitude and latitude."""
    import pyproj

    with reading(label, "a raster with a coordinate system"):
        mappings = [c.attrs for c in array.coords.values() if {"crs_wkt", "grid_mapping_name"} & c.attrs.keys()]
        written = [source[key] for source in (array.attrs, attributes) for key in CRS_ATTRIBUTES if key in source]
        if stated or (written and not mappings):
            crs: Any = pyproj.CRS.from_user_input(stated or written[0])
        else:
            crs = pyproj.CRS.from_cf(mappings[0]) if mappings else None
    in_degrees = np.abs(y).max() <= 90.001 and np.abs(x).max() <= 720
    if crs is not None and (crs.is_projected or crs.is_derived):
        return (
            None
            if in_degrees and "degree" in str(array[array.dims[2]].attrs.get("units")) and crs.is_projected
            else crs
        )
    if not in_degrees:
        raise HauloutError(f"{label}: the axes are not in degrees and no projection is given. Set crs=EPSG:<code>.")
    return None


def _window(x: np.ndarray, y: np.ndarray, crs: Any, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns and rows to read, in rising order, and the x of those columns."""

    def span(axis: np.ndarray, keep: np.ndarray) -> np.ndarray:
        order = np.argsort(axis)
        kept = np.flatnonzero(keep[order])
        return order[kept[0] : kept[-1] + 1] if len(kept) else kept

    def within(axis: np.ndarray, low: float, high: float) -> np.ndarray:
        pad = 2 * np.abs(np.diff(axis)).max(initial=0)
        return span(axis, (axis >= low - pad) & (axis <= high + pad))

    west, south, east, north = grid.bounds
    if crs is not None:
        xs, ys = project(crs, np.linspace(west, east, 721), np.linspace(south, north, 181))
        columns = within(x, np.nanmin(xs), np.nanmax(xs))
        return columns, within(y, np.nanmin(ys), np.nanmax(ys)), x[columns]
    x = np.unwrap(x, period=360)
    step = np.abs(np.diff(x)).max(initial=0)
    along = (x - west + 2 * step) % 360
    keep = along <= east - west + 4 * step
    if np.ptp(x) + 1.01 * step < 360:
        columns = span(x, keep)
        return columns, within(y, south, north), x[columns]
    columns = np.flatnonzero(keep & (x < x.min() + 360 - step / 2))  # Some files repeat their first column.
    columns = columns[np.argsort(along[columns])]
    x = along[columns] + west - 2 * step
    if keep.all():
        columns, x = np.append(columns, columns[0]), np.append(x, x[0] + 360)
    return columns, within(y, south, north), x


def project(crs: Any, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """x and y, each as (lat, lon), with NaN where the projection does not reach."""
    import pyproj

    xy = np.array(pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*np.meshgrid(lon, lat)))
    return np.where(np.abs(xy) < 1e9, xy, np.nan)


def _valid_range(array: Any) -> tuple[float, float]:
    """CF's valid range in unpacked units. An integer range describes the packed values."""
    limits = array.attrs.get("valid_range", [array.attrs.get("valid_min"), array.attrs.get("valid_max")])
    scale, offset = array.encoding.get("scale_factor", 1), array.encoding.get("add_offset", 0)
    low, high = (
        default if limit is None else limit * float(scale) + offset if np.asarray(limit).dtype.kind in "iu" else limit
        for limit, default in zip(limits, (-3e38, 3e38), strict=True)
    )
    return low - 1e-6 * abs(low), high + 1e-6 * abs(high)


def _calendar(
    arrays: list[Any], attributes: dict[str, Any], time: str, label: str
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The slices' order in time, their edges in days from 1970, and whether they repeat every year.

    A monthly slice covers its calendar month and a daily one its day; others meet halfway.
    """
    axis = arrays[0][arrays[0].dims[0]]
    with reading(label, "a series with dates"):
        stamps = [stamp for array in arrays for stamp in _stamps(array[array.dims[0]])]
    order = np.array(sorted(range(len(stamps)), key=stamps.__getitem__))
    stamps = [stamps[i] for i in order]
    clues = " ".join([Path(label).name, str(attributes.get("title", "")), *axis.attrs, *axis.encoding]).lower()
    undated = axis.name in ("month", "dayofyear") or stamps[0].year <= 1
    repeats = time == "climatology" or (time == "auto" and (undated or "climatolog" in clues))
    shift = 2001 - stamps[0].year if repeats else 0

    def day(stamp: Any, months_on: int = 0, within_month: bool = True) -> float:
        month = np.datetime64(12 * (stamp.year + shift - 1970) + stamp.month - 1 + months_on, "M")
        start, end = (np.array([month, month + np.timedelta64(1, "M")]).astype("M8[D]")).astype(float)
        stretch = (end - start) / stamp.daysinmonth if getattr(stamp, "calendar", "") in ("360_day", "all_leap") else 1
        return start + within_month * stretch * (stamp.day - 1 + stamp.hour / 24 + stamp.minute / 1440)

    days = np.array([day(stamp) for stamp in stamps])
    spacing = np.median(np.diff(days))
    if np.diff(days).min() <= 0:
        raise HauloutError(f"{label}: two slices have the same date, {stamps[np.diff(days).argmin()]}.")
    if 27 <= spacing <= 32:
        edges = np.array([*(day(stamp, 0, False) for stamp in stamps), day(stamps[-1], 1, False)])
    elif 0.9 <= spacing <= 1.1:
        edges = np.append(days, days[-1] + 1) - days[0] % 1
    else:
        edges = np.concatenate([[days[0] - spacing / 2], (days[1:] + days[:-1]) / 2, [days[-1] + spacing / 2]])
    if repeats and abs(edges[-1] - edges[0] - YEAR_DAYS) > max(spacing / 2, 2):
        raise HauloutError(f"{label}: a climatology covers one year, but this covers {edges[-1] - edges[0]:.0f} days.")
    return order, edges, repeats


def _stamps(axis: Any) -> list[Any]:
    import cftime

    values = axis.to_numpy()
    if values.dtype.kind in "MO":
        return list(values.astype("M8[s]").tolist() if values.dtype.kind == "M" else values)
    if " since " in axis.attrs.get("units", ""):
        calendar = "360_day" if axis.units.startswith("month") else axis.attrs.get("calendar", "standard")
        return list(
            cftime.num2date(values, axis.units, calendar, has_year_zero=True if " 0000" in axis.units else None)
        )
    if axis.name == "month":
        return [datetime.datetime(2001, int(month), 1) for month in values]
    if axis.name == "dayofyear":
        return [datetime.datetime(2001, 1, 1) + datetime.timedelta(int(day) - 1) for day in values]
    raise ValueError("the time axis has no units")
