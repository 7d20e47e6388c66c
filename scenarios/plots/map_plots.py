"""Maps of tracks and of simulated populations."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, ticker
from matplotlib.axes import Axes

from haulout.errors import HauloutError, unknown
from haulout.inference.classifiers.classifying import Classified
from haulout.inference.fitting.fit import Fit
from haulout.inference.preparation.preparing import Prepared
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.land import gridded_land
from haulout.landscapes.ocean.surface import LAND
from haulout.landscapes.sphere import distance_km, lon_lat, unit_vectors
from haulout.scenarios.plots.atlas import Land, View, base_map, resampled
from haulout.scenarios.plots.canvas import Into, legend, palette, panels
from haulout.scenarios.study.results import Answers
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.engine.simulator import World
from haulout.simulator.results.maps import enclosing_share
from haulout.simulator.results.simulation import Simulation

MOST_POINTS = 60_000
LABELS = {
    "density": "Share of time at sea per km²",
    "animals": "Animals per km²",
    "density_sd": "Standard deviation of the share of time per km²",
    "density_change": "Change in the share of time per km²",
    "core_chance": "Chance of lying in the 50% area",
    "increase_chance": "Chance of more use than in the baseline",
}


def utilisation(
    result: Simulation | Answers,
    variable: str = "density",
    *,
    scenario: str = BASELINE,
    month: int | None = None,
    state: str | None = None,
    into: Into = None,
) -> Axes:
    """Map a variable of a simulation or of a study's scenario, for all time or for one month or state."""
    maps, _, _ = sheet = _sheet(result, scenario)
    if month is not None and month not in range(1, 13):
        raise HauloutError(f"A month is a number from 1 to 12, not {month!r}.")
    if month and state:
        raise HauloutError("Maps are split by month or by state, not by both.")
    name = variable + ("_by_month" if month else "_by_state" if state else "")
    if name not in maps or variable not in LABELS:
        raise unknown("map", name, [name for name in maps if name.startswith(tuple(LABELS))])
    if state and state not in maps["state"]:
        raise unknown("state", state, maps["state"].to_numpy())
    values = maps[name].sel({"month": month} if month else {"state": state} if state else {})
    return draw_map(sheet, values, variable, view_of(maps), into)


Sheet = tuple[Any, list[World], Any]  # maps, the worlds that made them, and the zones to draw


def _sheet(result: Simulation | Answers, scenario: str) -> Sheet:
    if isinstance(result, Simulation):
        return result.utilisation, [result.outing.world], result.outing.world.zones
    return result.maps(scenario), list(result.plan.cases[scenario].worlds.values()), result.plan.zones


def view_of(*maps: Any) -> View:
    """The view that holds nearly all of each map."""
    rows, columns = np.nonzero(
        np.any([enclosing_share(own["density"].to_numpy(), own["cell_area"].to_numpy()) < 0.99 for own in maps], axis=0)
    )
    return View.around(maps[0]["lon"].to_numpy()[columns], maps[0]["lat"].to_numpy()[rows])


def draw_map(sheet: Sheet, values: Any, variable: str, view: View, into: Into, top: float | None = None) -> Axes:
    """`top` is the end of the colour scale, for maps that are to be compared."""
    (ax,), (_, worlds, zones) = panels(into, 1, height=6.7, left=0.1, bottom=0.65), sheet
    image = resampled(values, *view.pixels())
    top = top or scale_top(values)
    if variable.endswith("chance"):
        style = {"cmap": "Purples", "norm": colors.Normalize(0, 1)}
    elif variable.endswith("change"):
        style = {"cmap": "PuOr_r", "norm": colors.Normalize(-top, top)}
    else:
        style = {"cmap": "YlGnBu", "norm": colors.LogNorm(top / 300, top)}
    shown = ax.imshow(
        np.ma.masked_less_equal(image, top / 1000)
        if variable in ("density", "animals", "density_sd")
        else np.ma.masked_equal(image, 0),
        origin="lower",
        extent=view.extent,
        interpolation="nearest",
        zorder=1,
        **style,
    )
    ocean = worlds[0].ocean
    base_map(ax, view, (ocean.fine, ocean.surface & LAND), zones, [world.ocean.colony for world in worlds])
    bar = ax.figure.colorbar(shown, cax=ax.inset_axes((0.25, -0.04, 0.5, 0.02)), orientation="horizontal")
    bar.ax.xaxis.set(major_formatter=ticker.FormatStrFormatter("%.2g"), minor_locator=ticker.NullLocator())
    bar.ax.tick_params(labelsize=8)
    bar.set_label(LABELS[variable], size=8.5, labelpad=1)
    return ax


def scale_top(values: Any) -> float:
    sizes = np.abs(values.to_numpy())
    return float(np.quantile(sizes[sizes > 0], 0.998)) if sizes.any() else 1.0


def tracks(result: Prepared | Fit | Classified | Simulation, *, into: Into = None) -> Axes:
    """Map tracks, coloured by state or mode where they have one."""
    (ax,), colonies = panels(into, 1, height=6.15, left=0.1, bottom=0.05), []
    if isinstance(result, Fit):
        table, place = result.states, result.model.site
        land, colonies = gridded_land(place.land or place.land_data, place.grid()), [place.colony]
    elif isinstance(result, Simulation):
        table, ocean = result.tracks, result.outing.world.ocean
        land, colonies = (ocean.fine, ocean.surface & LAND), [ocean.colony]
    else:
        table = result.tracks if isinstance(result, Prepared) else result.modes.rename(columns={"mode": "state"})
        colonies = [result.colony] if isinstance(result, Prepared) else []
        land = _land_round(table.dropna(subset="lon"))
    table = table.iloc[:: len(table) // MOST_POINTS + 1]
    if table.empty:
        raise HauloutError("No tracks were kept. Simulate with tracks=100.")
    view = View.around(table["lon"].to_numpy(), table["lat"].to_numpy())
    x, y = view.project(table["lon"], table["lat"])
    breaks = np.flatnonzero(~table.duplicated([column for column in ("animal_id", "trip_id") if column in table]))
    states = table["state"].astype("category") if "state" in table else pd.Series([], dtype="category")
    ax.plot(
        np.insert(x, breaks, np.nan),
        np.insert(y, breaks, np.nan),
        color="0.75" if len(states) else "#0072B2",
        lw=0.6,
        zorder=3,
    )
    for state, colour in palette(list(states.cat.categories)).items():
        ax.plot(x[states == state], y[states == state], ".", ms=2.5, mew=0, color=colour, label=state, zorder=3.5)
    base_map(ax, view, land, colonies=colonies)
    legend(ax, markerscale=4)
    return ax


def _land_round(table: pd.DataFrame) -> Land:
    centre = lon_lat(unit_vectors(table["lon"], table["lat"]).mean(axis=0))
    km = float(f"{2 * distance_km(*centre, table['lon'], table['lat']).max() + 1:.1g}")
    return gridded_land("global", Grid.around([(round(centre[0], 2), round(centre[1], 2))], km, km / 100))


def animate(simulation: Simulation, path: str | Path, *, frames: int = 120) -> Path:
    """Save the kept tracks as an animated GIF, with each seal coloured by its state."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    table, ocean, path = simulation.tracks, simulation.outing.world.ocean, Path(path)
    if table.empty or path.exists() or path.suffix.lower() != ".gif" or not 2 <= frames <= 1000:
        raise HauloutError(
            "An animation needs kept tracks (simulate with tracks=200), a new .gif file, and 2 to 1,000 frames."
        )
    canvas = FigureCanvasAgg(Figure(dpi=80))
    (ax,), view = (
        panels(canvas.figure, 1, height=6.15, left=0.1, bottom=0.05),
        View.around(table["lon"].to_numpy(), table["lat"].to_numpy()),
    )
    base_map(ax, view, (ocean.fine, ocean.surface & LAND), simulation.outing.world.zones, [ocean.colony])
    dots = {
        state: ax.plot([], [], "o", ms=4, color=colour, label=state)[0]
        for state, colour in palette(simulation.model.states).items()
    }
    legend(ax)
    canvas.draw()
    background, images = canvas.copy_from_bbox(canvas.figure.bbox), []
    for time in pd.date_range(table["time"].min(), table["time"].max(), frames):
        now = table[table["time"].between(time - pd.Timedelta(days=simulation.model.step), time, "right")]
        canvas.restore_region(background)
        for state, line in dots.items():
            line.set_data(*view.project(*now.loc[now["state"] == state, ["lon", "lat"]].to_numpy().T))
            ax.draw_artist(line)
        ax.draw_artist(ax.set_title(f"Simulated, {time:%d %B %H:%M}", size=10))
        images.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
    images[0].save(path, save_all=True, append_images=images[1:], duration=80, loop=0)
    return path
