"""Base maps: a projection that suits the place, with land, a graticule, a scale and zones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.sphere import KM_PER_DEGREE, RADIUS_KM, course, destination, lon_lat, unit_vectors, wrap
from haulout.landscapes.vectors.zones import Zones

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Land = tuple[Grid, np.ndarray]
PIXELS = 760
SHAPE = 1.5  # width over height
LABELLED_ZONES = 30


@dataclass(frozen=True)
class View:
    """A window (west, east, south, north in km) on a Lambert equal-area projection about a centre."""

    lon: float
    lat: float
    extent: tuple[float, float, float, float] = (0, 0, 0, 0)

    @classmethod
    def around(cls, lon: np.ndarray, lat: np.ndarray, centre: tuple[float, float] | None = None) -> "View":
        """The view of some points. Wide ones at high latitudes get a polar projection."""
        known = np.isfinite(lon)
        lon, lat = np.asarray(lon)[known], np.asarray(lat)[known]
        if centre is None:
            centre = lon_lat(unit_vectors(lon, lat).mean(axis=0))
            if abs(centre[1]) > 55 and np.ptp(wrap(lon - centre[0])) > 60:
                centre = centre[0], np.copysign(90, centre[1])
        x, y = cls(*centre).project(lon, lat)
        half = 0.55 * max(np.ptp(x), SHAPE * np.ptp(y), 1)
        x, y = (x.min() + x.max()) / 2, (y.min() + y.max()) / 2
        return cls(float(centre[0]), float(centre[1]), (x - half, x + half, y - half / SHAPE, y + half / SHAPE))

    @property
    def crs(self) -> str:
        return f"+proj=laea +lon_0={self.lon} +lat_0={self.lat} +R={RADIUS_KM * 1000} +units=m"

    def project(self, lon: Any, lat: Any) -> tuple[np.ndarray, np.ndarray]:
        km, bearing = course(self.lon, self.lat, np.asarray(lon, float), np.asarray(lat, float))
        chord = 2 * RADIUS_KM * np.sin(km / RADIUS_KM / 2)
        return chord * np.sin(bearing), chord * np.cos(bearing)

    def pixels(self, width: int = PIXELS, height: int = int(PIXELS / SHAPE)) -> tuple[np.ndarray, np.ndarray]:
        """The longitude and latitude at each pixel's centre, from the bottom row up."""
        west, east, south, north = self.extent
        x, y = np.meshgrid(
            west + (np.arange(width) + 0.5) * (east - west) / width,
            south + (np.arange(height) + 0.5) * (north - south) / height,
        )
        km = 2 * RADIUS_KM * np.arcsin(np.minimum(np.hypot(x, y) / (2 * RADIUS_KM), 1))
        return destination(self.lon, self.lat, np.arctan2(x, y), km)

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (x > self.extent[0]) & (x < self.extent[1]) & (y > self.extent[2]) & (y < self.extent[3])


def grid_of(values: Any) -> Grid:
    """The grid of a map that haulout made."""
    lon, lat = values["lon"].to_numpy(), values["lat"].to_numpy()
    dlon, dlat = np.ptp(lon) / (len(lon) - 1), np.ptp(lat) / (len(lat) - 1)
    return Grid(lon[0] - dlon / 2, lat[0] - dlat / 2, dlon, dlat, len(lon), len(lat))


def resampled(values: Any, lon: np.ndarray, lat: np.ndarray, outside: float = 0) -> np.ndarray:
    return grid_of(values).look_up(values.to_numpy(), lon, lat, outside)


def base_map(ax: "Axes", view: View, land: Land | None, zones: Zones = Zones(), colonies: Any = ()) -> None:  # noqa: B008
    lon, lat = view.pixels()
    if land is not None:
        ashore = land[0].look_up(land[1], lon, lat) > 0
        inland = (
            ashore & np.roll(ashore, 1, 0) & np.roll(ashore, -1, 0) & np.roll(ashore, 1, 1) & np.roll(ashore, -1, 1)
        )
        colours = np.array([[0, 0, 0, 0], [120, 116, 108, 255], [226, 222, 212, 255]], np.uint8)
        ax.imshow(
            colours[ashore.astype(int) + inland], origin="lower", extent=view.extent, interpolation="nearest", zorder=2
        )
    _graticule(ax, view, lon, lat)
    _zones(ax, view, zones, lon[::12, ::12].ravel(), lat[::12, ::12].ravel())
    for colony in colonies:
        ax.plot(*view.project(*colony), "*", ms=12, mfc="white", mec="black", zorder=6)
    west, east, south, north = view.extent
    km = _round((east - west) / 5)
    x, y = east - km - 0.03 * (east - west), south + 0.04 * (north - south)
    ax.plot([x, x + km], [y, y], "k", lw=2, solid_capstyle="butt", zorder=6)
    ax.annotate(f"{km:,g} km", (x + km / 2, y), (0, 3), textcoords="offset points", ha="center", size=8, zorder=6)
    ax.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[], aspect="equal")
    ax.spines[:].set(visible=True, color="0.6")


def _round(value: float, steps: tuple[float, ...] = (1, 2, 5)) -> float:
    """The largest round number that is no larger."""
    power = 10 ** np.floor(np.log10(value))
    return float(max(step * power for step in steps if step * power <= value * (1 + 1e-9)))


def _graticule(ax: "Axes", view: View, lon: np.ndarray, lat: np.ndarray) -> None:
    lon = view.lon + wrap(lon[::4, ::4] - view.lon)
    for meridians, values, across in ((True, lon, lat), (False, lat, lon)):
        step = _round(np.ptp(values) / 3, (1, 2, 3) if np.ptp(values) > 80 else (1, 2, 5))
        step, along = min(step, 30), np.linspace(across.min(), across.max(), 300)
        for value in np.arange(np.ceil(values.min() / step), values.max() / step) * step:
            x, y = view.project(*((value + 0 * along, along) if meridians else (along, value + 0 * along)))
            ax.plot(x, y, color="0.45", lw=0.4, alpha=0.6, zorder=3)
            if len(seen := np.flatnonzero(view.holds(x, y))) > 30:
                degrees = round(wrap(value), 6)
                side = "" if degrees in (0, -180) else ("EW" if meridians else "NS")[int(degrees < 0)]
                at = seen[(8 if view.lat > 0 else -9) if meridians else 6]
                ax.text(
                    x[at],
                    y[at],
                    f"{abs(degrees):g}°{side}",
                    size=7,
                    color="0.3",
                    ha="center" if meridians else "left",
                    va="center",
                    zorder=5,
                    clip_on=True,
                )


def _zones(ax: "Axes", view: View, zones: Zones, lon: np.ndarray, lat: np.ndarray) -> None:
    """Outline zones, and label each near the middle of its visible part."""
    if not len(zones):
        return
    import shapely
    from matplotlib.collections import LineCollection

    degrees, lines = (view.extent[1] - view.extent[0]) / PIXELS / KM_PER_DEGREE, []
    for name, shape, inside in zip(zones.names, zones.shapes, zones.contain(lon, lat), strict=True):
        for ring in shapely.get_rings(shapely.get_parts(shape)):
            points = shapely.get_coordinates(
                ring.simplify(degrees / 2, preserve_topology=False).segmentize(10 * degrees)
            )
            points[np.abs(points[:, 0]) == 180] = np.nan  # The cut at 180° is no border.
            lines.append(np.column_stack(view.project(*points.T)))
        x, y = view.project(
            *((lon[inside], lat[inside]) if inside.any() else shapely.get_coordinates(shape.representative_point()).T)
        )
        middle = np.hypot(x - x.mean(), y - y.mean()).argmin()
        if len(zones) <= LABELLED_ZONES and view.holds(x[middle], y[middle]):
            box = {"fc": "white", "ec": "none", "alpha": 0.75, "pad": 1}
            ax.text(
                x[middle],
                y[middle],
                name[:28],
                size=7.5,
                ha="center",
                va="center",
                zorder=5,
                clip_on=True,
                bbox=box,
                parse_math=False,
            )
    ax.add_collection(LineCollection(lines, colors="0.15", linewidths=0.7, zorder=4), autolim=False)
