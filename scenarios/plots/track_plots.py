"""Figures of tracks: on a map, moving, and as distance from the colony."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from haulout.errors import HauloutError, check_names
from haulout.inference.classifiers.classifying import Classified
from haulout.inference.fitting.fit import Fit
from haulout.inference.preparation.preparing import Prepared
from haulout.inference.preparation.stored import COLONY_COLUMNS
from haulout.inference.reading.reasons import NOT_SELECTED, TOO_FAST
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.land import gridded_land
from haulout.landscapes.sphere import distance_km, lon_lat, unit_vectors
from haulout.options.declaring import known_keywords
from haulout.scenarios.output.view import View
from haulout.scenarios.plots.base_map import LINE_LAYER, Land, base_map
from haulout.scenarios.plots.canvas import BLUE, ORANGE, Into, date_axis, label, legend, palette, panels, thinned
from haulout.simulator.results.simulation import Simulation

MOST_POINTS = 60_000  # on a map,
MOST_PANEL_POINTS = 5000  # and in one animal's panel
MOST_ANIMALS = 120
MOST_FRAMES = 1000


@known_keywords
def tracks(result: Prepared | Fit | Classified | Simulation, *, into: Into = None) -> Axes:
    """Map tracks, coloured by state or mode where they have one."""
    table, land, colonies = _tracks_and_place(result)
    if table.empty:
        raise HauloutError("No tracks were kept. Simulate with tracks=100.")
    table = thinned(table, MOST_POINTS)
    ax = _map_panel(into)
    view = View.around(table["lon"], table["lat"])
    x, y = view.project(table["lon"], table["lat"])
    starts = np.flatnonzero(~table.duplicated([column for column in ("animal_id", "trip_id") if column in table]))
    colour = "0.75" if "state" in table else BLUE
    ax.plot(np.insert(x, starts, np.nan), np.insert(y, starts, np.nan), color=colour, lw=0.6, zorder=LINE_LAYER)
    if "state" in table:
        states = table["state"].astype("category")
        for state, colour in palette(states.cat.categories).items():
            in_state = states == state
            ax.plot(x[in_state], y[in_state], ".", ms=2.5, mew=0, color=colour, label=state, zorder=LINE_LAYER + 0.5)
    base_map(ax, view, land, colonies=colonies)
    legend(ax, marker_scale=4)
    return ax


def _map_panel(into: Into) -> Axes:
    return panels(into, 1, height=6.15, left=0.1, bottom=0.05)[0]


def _tracks_and_place(
    result: Prepared | Fit | Classified | Simulation,
) -> tuple[pd.DataFrame, Land, list[tuple[float, float]]]:
    """A result's tracks, the land round them, and any colony."""
    match result:
        case Fit():
            place = result.model.site
            colonies = [colony.position for colony in result.model.tagged]
            grid = place.grid() if len(colonies) == 1 else _grid_round(result.states)
            return result.states, Land(*place.gridded_land(grid)), colonies
        case Simulation():
            return result.tracks, Land.of(result.simulator.ocean), _colonies_of(result)
        case Prepared():
            return result.tracks, _land_round(result.tracks), [colony.position for colony in result.tagged]
    return result.modes.rename(columns={"mode": "state"}), _land_round(result.modes), []


def _colonies_of(simulation: Simulation) -> list[tuple[float, float]]:
    return [run.simulator.ocean.colony for run in simulation.runs]


def _land_round(table: pd.DataFrame) -> Land:
    return Land(*gridded_land("global", _grid_round(table)))


def _grid_round(table: pd.DataFrame) -> Grid:
    """The grid's place and size are rounded, so that similar tracks find it in the cache."""
    table = table.dropna(subset="lon")
    lon, lat = lon_lat(unit_vectors(table["lon"], table["lat"]).mean(axis=0))
    km = float(f"{2 * distance_km(lon, lat, table['lon'], table['lat']).max() + 1:.1g}")
    return Grid.around([(round(lon, 2), round(lat, 2))], km, km / 100)


@known_keywords
def animate(simulation: Simulation, path: str | Path, *, frames: int = 120) -> Path:
    """Save the kept tracks as an animated GIF, with each seal coloured by its state."""
    table = simulation.tracks
    path = Path(path)
    if table.empty or path.exists() or path.suffix.lower() != ".gif" or not 2 <= frames <= MOST_FRAMES:
        raise HauloutError(
            f"An animation needs kept tracks (simulate with tracks=200), a new .gif file, and 2 to {MOST_FRAMES:,} "
            "frames."
        )
    canvas = FigureCanvasAgg(Figure(dpi=80))
    ax = _map_panel(canvas.figure)
    view = View.around(table["lon"], table["lat"])
    ocean = simulation.simulator.ocean
    base_map(ax, view, Land.of(ocean), simulation.simulator.zones, _colonies_of(simulation))
    colours = palette(simulation.model.states)
    dots = {state: ax.plot([], [], "o", ms=4, color=colour, label=state)[0] for state, colour in colours.items()}
    legend(ax)
    canvas.draw()
    background = canvas.copy_from_bbox(canvas.figure.bbox)
    images = []
    for time in pd.date_range(table["time"].min(), table["time"].max(), frames):
        now = table[table["time"].between(time - pd.Timedelta(days=simulation.model.step), time, "right")]
        canvas.restore_region(background)
        for state, line in dots.items():
            in_state = now[now["state"] == state]
            line.set_data(*view.project(in_state["lon"], in_state["lat"]))
            ax.draw_artist(line)
        ax.draw_artist(ax.set_title(f"Simulated, {time:%d %B %H:%M}", size=10))
        images.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
    images[0].save(path, save_all=True, append_images=images[1:], duration=80, loop=0)
    return path


def selected_fixes(prepared: Prepared) -> pd.DataFrame:
    """The rows of the audit that can be drawn."""
    return prepared.audit[prepared.audit["reason"] != NOT_SELECTED].dropna()


@known_keywords
def records(prepared: Prepared, animals: list[str] | None = None, *, into: Into = None) -> np.ndarray:
    """Each animal's distance from its first colony: fixes in grey, outliers as crosses and trips in colour."""
    fixes = selected_fixes(prepared).groupby("animal_id")
    trips = prepared.tracks.groupby("animal_id")
    homes = {name: (lon, lat) for name, lon, lat in trips[COLONY_COLUMNS].first().itertuples()}
    names = animals or list(fixes.groups)[:MOST_ANIMALS]
    check_names("animal", names, fixes.groups)
    axes = panels(into, len(names), height=2.0)
    for ax, name in zip(axes, names, strict=True):
        colony = homes.get(name, prepared.colony)
        _draw_fixes(ax, thinned(fixes.get_group(name), MOST_PANEL_POINTS), colony)
        if name in trips.groups:
            _draw_trips(ax, thinned(trips.get_group(name), MOST_PANEL_POINTS), colony)
        label(ax, name, y="km")
        date_axis(ax, years=True)
    return axes


def _draw_fixes(ax: Axes, fixes: pd.DataFrame, colony: tuple[float, float]) -> None:
    km = distance_km(*colony, fixes["lon"], fixes["lat"])
    outlier = fixes["reason"] == TOO_FAST
    ax.plot(fixes["time"][~outlier], km[~outlier], ".", ms=2.5, mew=0, color="0.55")
    ceiling = 1.1 * km[~outlier].max()  # A far outlier would flatten the track.
    ax.plot(fixes["time"][outlier], km[outlier].clip(upper=ceiling), "x", ms=3, mew=0.5, color="k")


def _draw_trips(ax: Axes, track: pd.DataFrame, colony: tuple[float, float]) -> None:
    km = distance_km(*colony, track["lon"], track["lat"])
    trip = track["trip_id"].factorize()[0]
    for parity, colour in enumerate((BLUE, ORANGE)):
        ax.plot(track["time"], km.where(trip % 2 == parity), lw=1, color=colour)
