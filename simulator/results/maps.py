"""Utilisation as CF datasets."""

from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import RADIUS_KM, wrap
from haulout.support.times import MONTHS

if TYPE_CHECKING:
    import xarray

DENSITY_NAME = "share of time at sea per km2"


class MapVariable(NamedTuple):
    """Values on a grid's cells, flat or not, after any leading dimensions."""

    values: np.ndarray
    long_name: str
    units: str
    leading: tuple[str, ...] = ()


def file_attributes(title: str) -> dict[str, str]:
    """What CF asks of a whole file. The history has no date, so that the same run gives the same bytes."""
    return {
        "Conventions": "CF-1.10",
        "title": title,
        "source": "haulout: simulated animals",
        "history": f"Made by haulout {version('haulout')}",
    }


def map_attributes(long_name: str, units: str) -> dict[str, str]:
    return {"long_name": long_name, "units": units, "cell_measures": "area: cell_area", "grid_mapping": "crs"}


def utilisation_variables(ocean: Ocean, by_month: np.ndarray, by_state: np.ndarray) -> dict[str, MapVariable]:
    """Densities, from time by (cell, month) and by (cell, state)."""
    whole = (ocean.grid.cell_area.ravel() * by_state.sum(dtype=float)).astype("f4")
    state_density = by_state.T / whole
    return {
        "density": MapVariable(state_density.sum(axis=0), DENSITY_NAME, "km-2"),
        "density_by_state": MapVariable(state_density, "the part of density spent in each state", "km-2", ("state",)),
        "density_by_month": MapVariable(
            by_month.T / whole, "the part of density spent in each month", "km-2", ("month",)
        ),
        "sea_fraction": MapVariable(ocean.sea_fraction, "share of the cell that is sea", "1"),
    }


def untagged_variable(untagged: np.ndarray, everyone: np.ndarray) -> dict[str, MapVariable]:
    """From two times by cell."""
    shares = np.minimum(np.divide(untagged, everyone, out=np.zeros(len(everyone)), where=everyone > 0), 1)
    return {"untagged_share": MapVariable(shares, "share of the cell's use that is by untagged colonies", "1")}


def utilisation_dataset(grid: Grid, variables: dict[str, MapVariable], states: list[str]) -> "xarray.Dataset":
    coordinates: dict[str, object] = {
        "state": ("state", states, {"long_name": "behavioural state"}),
        "month": ("month", np.arange(1, MONTHS + 1, dtype="i4"), {"long_name": "month of the year", "units": "1"}),
    }
    return map_dataset(grid, variables, coordinates, "Where simulated animals spend their time at sea")


def column_order(grid: Grid) -> np.ndarray:
    """A grid's columns as a dataset holds them."""
    return np.argsort(_longitudes(grid))


def map_dataset(
    grid: Grid, variables: dict[str, MapVariable], coordinates: dict[str, object], title: str
) -> "xarray.Dataset":
    """Maps on a grid, with the coordinates of their leading dimensions."""
    import xarray

    order = column_order(grid)
    data: dict[str, object] = {
        "cell_area": (("lat", "lon"), grid.cell_area.copy(), {"standard_name": "cell_area", "units": "km2"})
    }
    for name, variable in variables.items():
        values = variable.values.reshape(*variable.values.shape[: len(variable.leading)], *grid.shape)
        attributes = map_attributes(variable.long_name, variable.units)
        data[name] = ((*variable.leading, "lat", "lon"), values.astype("f4")[..., order], attributes)
    axes = {}
    for name, centres, size, standard_name, units in (
        ("lat", grid.lat, grid.dlat, "latitude", "degrees_north"),
        ("lon", _longitudes(grid)[order], grid.dlon, "longitude", "degrees_east"),
    ):
        axes[name] = (name, centres, {"standard_name": standard_name, "units": units, "bounds": f"{name}_bounds"})
        data[f"{name}_bounds"] = ((name, "bound"), centres[:, None] + [-size / 2, size / 2])
    data["crs"] = ((), np.int32(0), {"grid_mapping_name": "latitude_longitude", "earth_radius": RADIUS_KM * 1000})
    return xarray.Dataset(data, coordinates | axes, file_attributes(title))


def _longitudes(grid: Grid) -> np.ndarray:
    """They run from -180 on a global grid; elsewhere they rise without a break."""
    if grid.wraps:
        return wrap(grid.lon)
    return grid.lon + 360 if grid.west < -180 else grid.lon


def enclosing_share(density: np.ndarray, area: np.ndarray) -> np.ndarray:
    """For each cell, the share of time in denser cells."""
    used = np.flatnonzero(density)
    order = used[np.argsort(-density.ravel()[used], kind="stable")]
    time = density.ravel()[order] * area.ravel()[order]
    shares = np.ones(density.size)
    shares[order] = (np.cumsum(time) - time) / (time.sum() or 1)
    return shares.reshape(density.shape)
