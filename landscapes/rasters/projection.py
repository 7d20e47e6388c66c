"""A raster's map projection: finding it, and carrying longitude and latitude onto it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from haulout.errors import HauloutError, reading
from haulout.landscapes.rasters.axes import x_axis, y_axis
from haulout.landscapes.rasters.variables import Attributes
from haulout.landscapes.sphere import could_be_degrees

if TYPE_CHECKING:
    import pyproj
    import xarray

# Where files that have no CF grid mapping write their CRS.
CRS_ATTRIBUTES = ("crs", "crs_wkt", "spatial_ref", "proj_crs_code", "grid_mapping_proj4text", "proj4text", "proj4")
OFF_THE_MAP = 1e9  # Where a projection does not reach, PROJ gives infinite or enormous coordinates.


def find_projection(
    array: xarray.DataArray, file_attributes: Attributes, stated: str | None, label: str
) -> pyproj.CRS | None:
    """The projection of a (time, y, x) array, or None if its axes are longitude and latitude."""
    x, y = axis_values(array, None)
    in_degrees = could_be_degrees(x, y)
    with reading(label, "a raster with a coordinate system"):
        crs = _declared_crs(array, file_attributes, stated)
    if crs is None or not (crs.is_projected or crs.is_derived):  # A rotated pole is derived, but not projected.
        if not in_degrees:
            raise HauloutError(f"{label}: the axes are not in degrees and no projection is given. Set crs=EPSG:<code>.")
        return None
    # Axes that are plainly in degrees overrule a projection that the file also names.
    if crs.is_projected and in_degrees and "degree" in _units(array):
        return None
    return crs


def axis_values(array: xarray.DataArray, crs: pyproj.CRS | None) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of a (time, y, x) array, in the units of its projection if it has one."""
    x = x_axis(array).to_numpy().astype(float)
    y = y_axis(array).to_numpy().astype(float)
    if crs is not None and _units(array).lower().startswith(("km", "kilomet")):
        x = x * 1000 / metres_per_unit(crs)
        y = y * 1000 / metres_per_unit(crs)
    return x, y


def metres_per_unit(crs: pyproj.CRS) -> float:
    """The length of one unit of a projection's axes."""
    return crs.axis_info[0].unit_conversion_factor


def project(crs: pyproj.CRS, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """x and y, each as (lat, lon), with NaN where the projection does not reach."""
    import pyproj

    from_degrees = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    xy = np.array(from_degrees.transform(*np.meshgrid(lon, lat)))
    return np.where(np.abs(xy) < OFF_THE_MAP, xy, np.nan)


def _declared_crs(array: xarray.DataArray, file_attributes: Attributes, stated: str | None) -> pyproj.CRS | None:
    """The user's CRS; or else that of a CF grid mapping, of the variable's attributes, or of the file's."""
    import pyproj

    if stated:
        return pyproj.CRS.from_user_input(stated)
    for coordinate in array.coords.values():
        if "crs_wkt" in coordinate.attrs or "grid_mapping_name" in coordinate.attrs:
            return pyproj.CRS.from_cf(coordinate.attrs)
    for attributes in (array.attrs, file_attributes):
        for key in CRS_ATTRIBUTES:
            if key in attributes:
                return pyproj.CRS.from_user_input(attributes[key])
    return None


def _units(array: xarray.DataArray) -> str:
    return str(x_axis(array).attrs.get("units", ""))
