"""Environmental layers: where each comes from, what is derived from it, and loading them for sampling."""

import glob
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from haulout.errors import HauloutError, check_count
from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.fields import FIELD, Fields
from haulout.landscapes.rasters.opening import Raster, open_raster, project
from haulout.landscapes.sphere import KM_PER_DEGREE, nearest_km, unit_vectors
from haulout.support.settings import Settings, split_source

CONTOUR_NODES = 50_000


class Layer(Settings):
    """A raster and how to read it.

    Attributes
    ----------
    files
        NetCDF or GeoTIFF paths or patterns, which together make one series.
    data
        An xarray object, in place of files.
    variable, crs
        Needed only when the file leaves them open.
    time
        Whether the layer is static, dated or a climatology. "auto" goes by the file.
    missing
        The value of cells that have none, such as 0 for ice in open water.
    contour
        If set, the layer is the distance in km to this contour, negative where values are above it.
    smooth
        Whether to interpolate between cells. A pressure never is.
    scale, add, shift_north_km, shift_days
        Changes for scenarios. Values become `scale * value + add` before any contour is found.
    """

    files: list[str] = []
    data: Any = Field(default=None, exclude=True, repr=False)
    variable: str | None = None
    crs: str | None = None
    time: Literal["auto", "static", "dated", "climatology"] = "auto"
    missing: float | None = None
    contour: float | None = None
    smooth: bool = True
    scale: float = 1
    add: float = 0
    shift_north_km: float = 0
    shift_days: float = 0

    @field_validator("files", mode="before")
    @classmethod
    def _listed(cls, files: Any) -> Any:
        return [str(file) for file in (files if isinstance(files, list | tuple) else [files])]

    @classmethod
    def of(cls, source: Any, folder: Path = Path(), **defaults: Any) -> "Layer":
        """A layer from `FILE[:VARIABLE][,key=value...]`, a table of settings, a list of files or an xarray object."""
        if isinstance(source, Layer):
            return source
        if isinstance(source, str | Path):
            path, *options = re.split(r"(?:^|,)\s*(?=\w+=[^/\\]*(?:,|$))", str(source))
            path, variable = split_source(path)
            source = ({"files": path} if path else {}) | ({"variable": variable} if variable else {})
            source |= dict(option.split("=", 1) for option in options)
        elif not isinstance(source, dict):
            source = {"files" if isinstance(source, list | tuple) else "data": source}
        layer = cls.parse(defaults | source, "Layer")
        return layer.changed(files=[str((folder / Path(file).expanduser()).absolute()) for file in layer.files])

    def changed_by(self, change: "Layer") -> "Layer":
        """This layer under a change. Another source keeps the units and contour; other changes add to this one's."""
        stated = {key: getattr(change, key) for key in change.model_fields_set}
        if change.files or change.data is not None:
            return self.changed(**{"files": [], "data": None, "variable": None, "crs": None, "time": "auto"} | stated)
        added = {key: getattr(self, key) + getattr(change, key) for key in ("shift_north_km", "shift_days")}
        rescaled = {"scale": self.scale * change.scale, "add": self.add * change.scale + change.add}
        return self.changed(**stated | added | rescaled | {"files": self.files})

    @property
    def paths(self) -> list[str]:
        """The files, with patterns expanded."""
        return [path for file in self.files for path in sorted(glob.glob(file)) or [file]]  # noqa: PTH207


def load_fields(layers: list[Layer | Raster], grid: Grid, days: tuple[float, float] | None = None) -> Fields:
    """Read the part of each layer that covers a grid and a span of days (counted from 1970)."""
    opened = [(Layer(), layer) if isinstance(layer, Raster) else _opened(layer, grid, days) for layer in layers]
    fields = _pack(opened, grid)
    for layer, field, end in zip(layers, fields.table, [*fields.table["at"][1:], None], strict=False):
        if (
            isinstance(layer, Layer)
            and layer.contour is not None
            and not (abs(fields.values[field["at"] : end]) < 20_000).any()
        ):
            raise HauloutError(
                f"{(layer.files or ['The layer'])[0]} never crosses {layer.contour:g} here. Check its units and, if "
                "its empty cells mean 0, set missing=0."
            )
    return fields


def on_grid(grid: Grid, read: Any, **timing: Any) -> Raster:
    """A raster whose slices lie on the cells of a grid."""
    columns = np.arange(grid.nx + grid.wraps)
    return Raster(grid.lon[0] + columns * grid.dlon, grid.lat, lambda i: read(i)[:, columns % grid.nx], **timing)


def _opened(layer: Layer, grid: Grid, days: tuple[float, float] | None) -> tuple[Layer, Raster]:
    sources = layer.paths if layer.data is None else [layer.data]
    if not sources:
        raise HauloutError("A layer that was fitted from memory has no file. Give it again, under the same name.")
    _, south, _, north = np.clip(np.subtract(grid.bounds, layer.shift_north_km / KM_PER_DEGREE), -90, 90)
    window = replace(grid, south=south, dlat=(north - south) / grid.ny)
    span = None if days is None else (days[0] - layer.shift_days, days[1] - layer.shift_days)
    raster = open_raster(sources, layer.variable, layer.crs, layer.time, window, span)
    if layer.shift_days and np.isinf(raster.edges[0]):
        raise HauloutError(f"{(layer.files or ['The layer'])[0]} has no dates, so shift_days would change nothing.")
    return (layer, raster) if layer.contour is None else (Layer(), _contour_distance(layer, raster, grid))


def _contour_distance(layer: Layer, raster: Raster, grid: Grid) -> Raster:
    """Signed distance to a contour, which is traced at the map's resolution."""
    skip = int(np.ceil(np.sqrt(grid.nx * grid.ny / CONTOUR_NODES)))
    nx, ny = -(-grid.nx // skip), -(-grid.ny // skip)
    coarse = replace(grid, nx=nx, ny=ny, dlon=grid.dlon * grid.nx / nx, dlat=grid.dlat * grid.ny / ny)
    points, nodes = (unit_vectors(g.lon[None, :], g.lat[:, None]) for g in (grid, coarse))

    def read(index: int) -> np.ndarray:
        still = replace(raster, read=lambda _: raster.read(index), edges=Raster.edges, repeats=False)
        fields = _pack([(layer, still)], grid)
        above, side = (fields.sample(0, g.lon[None, :], g.lat[:, None]) - layer.contour for g in (grid, coarse))
        crossings = []
        for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            cut = ((above[a] > 0) != (above[b] > 0)) & np.isfinite(above[a] + above[b])
            share = (above[a][cut] / (above[a][cut] - above[b][cut]))[:, None]
            crossings.append(points[a][cut] * (1 - share) + points[b][cut] * share)
        return np.where(side > 0, -1, 1) * nearest_km(np.concatenate(crossings), nodes) + 0 * side

    return on_grid(coarse, read, edges=np.add(raster.edges, layer.shift_days), repeats=raster.repeats)


def _pack(opened: list[tuple[Layer, Raster]], grid: Grid) -> Fields:
    """Lay rasters out in flat arrays, slice by slice, so that no second copy is ever held."""
    opened, warps = list(opened), {}
    for i, (layer, raster) in enumerate(opened[:]):
        if raster.crs is not None:
            west, south, east, north = grid.bounds
            south, north = np.clip(np.subtract([south, north], layer.shift_north_km / KM_PER_DEGREE), -90, 90)
            lon, lat = np.linspace(west, east, 2 * grid.nx + 1), np.linspace(south, north, 2 * grid.ny + 1)
            warps[i] = len(opened)
            opened.append((Layer(), Raster(lon, lat, project(raster.crs, lon, lat).__getitem__, np.arange(3.0))))
    sizes = [(len(r.edges) - 1) * len(r.y) * len(r.x) for _, r in opened]
    check_count("layer values", sum(sizes), "Use coarser layers or fewer dates.", least=0)
    table, values, axes = np.zeros(len(opened), FIELD), np.empty(sum(sizes), np.float32), [np.zeros(0)]

    def axis(nodes: np.ndarray, low: float, high: float) -> tuple[int, int, float, float, float]:
        axes.append(nodes)
        return sum(map(len, axes[:-1])), len(nodes), low, high, (len(nodes) - 1) / (np.ptp(nodes) or 1)

    for i, (layer, raster) in enumerate(opened):
        x, y, edges, at = raster.x, raster.y, raster.edges, sum(sizes[:i])
        fill = np.nan if layer.missing is None else layer.scale * layer.missing + layer.add
        for t, block in enumerate(values[at : at + sizes[i]].reshape(-1, len(y), len(x))):
            block[:] = raster.read(t) * layer.scale + layer.add
            block[np.isnan(block)] = fill
        pad_x = 0 if raster.crs is None and np.ptp(x) > 360 - 1e-6 else (x[1] - x[0]) / 2
        low_y, high_y = y[0] - (y[1] - y[0]) / 2, y[-1] + (y[-1] - y[-2]) / 2
        spacing = (high_y - low_y) / len(y)
        if raster.crs is None:  # A global raster reaches the poles, though its last row may stop short.
            low_y, high_y = -90 if low_y - spacing < -90 else low_y, 90 if high_y + spacing > 90 else high_y
        elif raster.crs.is_projected:
            spacing *= raster.crs.axis_info[0].unit_conversion_factor / 1000 / KM_PER_DEGREE
        table[i] = (
            at,
            axis(x, x[0] - pad_x, x[-1] + pad_x),
            axis(y, low_y, high_y),
            axis(np.where(np.isfinite(edges), edges, 0)[:-1], edges[0], edges[-1]),
            raster.repeats,
            layer.smooth,
            warps.get(i, -1),
            layer.shift_north_km / KM_PER_DEGREE,
            layer.shift_days,
            fill,
            spacing,
        )
    return Fields(table, np.concatenate(axes).astype(float), values)


def check_dates(fields: Fields, index: int, name: str, first: float, last: float, who: str) -> None:
    """Refuse days that a dated layer does not cover."""
    field = fields.table[index]
    low, high = field["time"]["low"] + field["shift_days"], field["time"]["high"] + field["shift_days"]
    if not field["repeats"] and (first < low or last > high):
        dates = [np.datetime64(int(day), "D") for day in (first, last, low, high)]
        raise HauloutError(
            f"{who} run from {dates[0]} to {dates[1]}, but the nearest part of layer '{name}' covers only {dates[2]} "
            f"to {dates[3]}. Add files for the other dates or, if it repeats every year, set time=climatology."
        )
