"""Utilisation as CF datasets, and the areas that hold a share of it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.sphere import RADIUS_KM, wrap

if TYPE_CHECKING:
    import xarray

Variable = tuple[tuple[str, ...], np.ndarray, str, str]  # extra dimensions, values, long name, units
AREA_SHARES = (0.5, 0.95)


def map_dataset(grid: Grid, variables: dict[str, Variable], **coordinates: Any) -> "xarray.Dataset":
    """Maps on a grid. Longitudes run from -180 on a global grid; elsewhere they rise without a break."""
    import xarray

    lon = wrap(grid.lon) if grid.wraps else grid.lon + 360 * (grid.west < -180)
    order = np.argsort(lon)
    axes = {
        "lat": (grid.lat, "latitude", "degrees_north", grid.dlat),
        "lon": (lon[order], "longitude", "degrees_east", grid.dlon),
    }
    data: dict[str, Any] = {
        "cell_area": (("lat", "lon"), grid.cell_area.copy(), {"standard_name": "cell_area", "units": "km2"})
    }
    for name, (dims, values, long_name, units) in variables.items():
        attributes = {"long_name": long_name, "units": units, "cell_measures": "area: cell_area", "grid_mapping": "crs"}
        data[name] = (
            (*dims, "lat", "lon"),
            values.reshape(*values.shape[: len(dims)], *grid.shape).astype("f4")[..., order],
            attributes,
        )
    for name, (values, standard_name, units, size) in axes.items():
        coordinates[name] = (name, values, {"standard_name": standard_name, "units": units, "bounds": f"{name}_bounds"})
        data[f"{name}_bounds"] = ((name, "bound"), values[:, None] + [-size / 2, size / 2])
    data["crs"] = ((), np.int32(0), {"grid_mapping_name": "latitude_longitude", "earth_radius": RADIUS_KM * 1000})
    return xarray.Dataset(data, coordinates, {"Conventions": "CF-1.10", "source": "haulout: simulated animals"})


def densities(grid: Grid, use: np.ndarray) -> dict[str, Variable]:
    """Densities from time by (month and then state, cell)."""
    density = use / (grid.cell_area.ravel() * use[12:].sum(dtype=float)).astype("f4")
    return {
        "density": ((), density[12:].sum(axis=0), "share of time at sea per km2", "km-2"),
        "density_by_state": (("state",), density[12:], "the part of density spent in each state", "km-2"),
        "density_by_month": (("month",), density[:12], "the part of density spent in each month", "km-2"),
    }


def enclosing_share(density: np.ndarray, area: np.ndarray) -> np.ndarray:
    """For each cell, the share of time in denser cells. The 95% area is where this is under 0.95."""
    flat, used = np.ones(density.size), np.flatnonzero(density)
    order = used[np.argsort(-density.ravel()[used], kind="stable")]
    time = density.ravel()[order] * area.ravel()[order]
    flat[order] = (np.cumsum(time) - time) / (time.sum() or 1)
    return flat.reshape(density.shape)


def utilisation_areas(maps: "xarray.Dataset", forage: str | None) -> Any:
    """A GeoDataFrame of the smallest areas that hold 50% and 95% of all time, and of foraging time."""
    import geopandas
    import shapely
    from rasterio import Affine, features

    from haulout.landscapes.vectors.polygons import repeated

    (west, east), (south, north) = maps["lon_bounds"].to_numpy()[0], maps["lat_bounds"].to_numpy()[0]
    layers = {"all": maps["density"]} | ({forage: maps["density_by_state"].sel(state=forage)} if forage else {})
    rows, area = [], maps["cell_area"].to_numpy()
    for name, density in layers.items():
        enclosing = enclosing_share(density.to_numpy(), area)
        for share in AREA_SHARES if density.any() else ():
            inside = enclosing < share
            pieces = features.shapes(
                inside.view(np.uint8), inside, transform=Affine(east - west, 0, west, 0, north - south, south)
            )
            shape = shapely.MultiPolygon([shapely.geometry.shape(piece) for piece, _ in pieces])
            # Extra vertices keep the edges true when a GIS reprojects them.
            rows.append((name, share, area[inside].sum(), repeated(shape, -180, 180).segmentize(2 * (east - west))))
    return geopandas.GeoDataFrame(rows, columns=["state", "share", "area_km2", "geometry"], crs=4326)
