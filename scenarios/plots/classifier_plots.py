"""Figures that check a classification."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from haulout.errors import check_names
from haulout.inference.classifiers.classifying import Classified
from haulout.options.declaring import known_keywords
from haulout.scenarios.output.view import View
from haulout.scenarios.plots.canvas import BLUE, STATE_COLOURS, Into, date_axis, label, legend, panels, thinned

MOST_ANIMALS = 24
MOST_POINTS = 5000  # in one panel
TURNING_POINTS = {"intensive": "entering intensive", "extensive": "leaving intensive"}  # by the mode that they begin


@known_keywords
def partial_sums(classified: Classified, animals: list[str] | None = None, *, into: Into = None) -> np.ndarray:
    """For each animal, the sum (or another method's index) with its turning points, beside its track."""
    names = animals or list(classified.animals["animal_id"][:MOST_ANIMALS])
    check_names("animal", names, list(classified.animals["animal_id"]))
    index_name = "Partial sum" if len(classified.sensitivity) else "Index"
    axes = panels(into, 2 * len(names), columns=2, height=2.6).reshape(-1, 2)
    for (left, right), name in zip(axes, names, strict=True):
        rows = classified.modes[classified.modes["animal_id"] == name]
        _draw_index(left, rows)
        label(left, name if rows["turning_point"].notna().any() else f"{name}: no transitions found", y=index_name)
        _draw_track(right, thinned(rows, MOST_POINTS))
    legend(axes[0, 1], marker_scale=3)
    return axes


def _draw_index(ax: Axes, rows: pd.DataFrame) -> None:
    line = thinned(rows, MOST_POINTS)
    ax.plot(line["time"], line["index"], color="0.4", lw=0.8)
    for mode, turning_point in TURNING_POINTS.items():
        points = rows[rows["turning_point"] == turning_point]
        ax.plot(points["time"], points["index"], "o", ms=3.5, color=STATE_COLOURS[mode])
    date_axis(ax, years=True)


def _draw_track(ax: Axes, rows: pd.DataFrame) -> None:
    x, y = View(rows["lon"].iloc[0], rows["lat"].iloc[0]).project(rows["lon"], rows["lat"])
    ax.plot(x, y, color="0.75", lw=0.6)
    for mode in TURNING_POINTS:
        in_mode = rows["mode"] == mode
        ax.plot(x[in_mode], y[in_mode], ".", ms=3, mew=0, color=STATE_COLOURS[mode], label=mode)
    label(ax, x="km east of the first fix", y="km north")
    ax.set_aspect("equal", "datalim")


@known_keywords
def sensitivity(classified: Classified, *, into: Into = None) -> np.ndarray:
    """How the number of bouts and the share of intensive search depend on epsilon."""
    table = classified.sensitivity
    titles = {"bouts": "Bouts", "intensive_share": "Share of steps in intensive search"}
    axes = panels(into, len(titles))
    for ax, (column, title) in zip(axes, titles.items(), strict=True):
        ax.plot(np.log(table["epsilon"]), table[column], "o-", color=BLUE)
        ax.axvline(np.log(float(str(classified.settings["epsilon"]))), color="k", lw=0.8)
        ax.set_xticks(np.log(table["epsilon"]), table["epsilon"])
        label(ax, title, "Epsilon (steps); the line marks the one used")
    return axes
