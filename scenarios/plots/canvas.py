"""What all figures share: the colours of the states, and a sheet of panels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness.
NAMED_COLOURS = {"outbound": "#56B4E9", "search": "#009E73", "forage": "#D55E00", "inbound": "#CC79A7"}
NAMED_COLOURS |= {"intensive": NAMED_COLOURS["forage"], "extensive": "#0072B2", "transit": "#0072B2"}
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"]
WIDTH = 9.0  # inches

Into = Axes | Figure | None


def palette(states: Any) -> dict[str, str]:
    spare = iter([colour for colour in COLOURS if colour not in {NAMED_COLOURS.get(state) for state in states}] * 12)
    return {state: NAMED_COLOURS.get(state) or next(spare) for state in states}


def panels(
    into: Into, count: int, columns: int = 3, height: float = 2.9, left: float = 0.65, bottom: float = 0.52
) -> Any:
    """Axes to draw on: those given, or new ones on the given figure or on a new pyplot figure."""
    if isinstance(into, Axes):
        if count != 1:
            raise TypeError(f"This plot has {count} panels, so give it a Figure, not an Axes.")
        return np.array([into])
    if into is None:
        from matplotlib import pyplot

        into = pyplot.figure()
    columns = max(min(columns, count), 1)
    rows = max(-(-count // columns), 1)
    into.set_size_inches(WIDTH, rows * height)
    # Fixed margins, since a layout engine doubles the time to draw.
    spacing = {"left": left / WIDTH, "right": 0.985, "bottom": bottom / rows / height, "top": 1 - 0.28 / rows / height}
    grid = into.add_gridspec(rows, columns, wspace=0.085 * columns, hspace=0.85 / (height - 0.85), **spacing)
    axes = np.array([into.add_subplot(grid[i]) for i in range(count)])
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=8)
        ax.locator_params(nbins=5)
    return axes


def label(ax: Axes, title: str = "", x: str = "", y: str = "") -> None:
    """Label axes. Users' names are never read as mathematics."""
    ax.set_title(title, size=9.5, loc="left", parse_math=False, y=1)
    ax.set_xlabel(x, size=8.5, parse_math=False)
    ax.set_ylabel(y, size=8.5, parse_math=False)


def legend(ax: Axes, place: Any = "upper right", **options: Any) -> None:
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(fontsize=8, loc=place, framealpha=0.85, edgecolor="none", **options).get_texts():
            text.set_parse_math(False)


def date_axis(ax: Axes, years: bool = False) -> None:
    from matplotlib import dates

    locator = dates.AutoDateLocator(minticks=2, maxticks=6)
    formats = ["%Y" if years else "%b", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"]
    zeros = ["", "%Y" if years else "%b", "%d %b", "%d %b", "%H:%M", "%H:%M"]
    ax.xaxis.set(
        major_locator=locator,
        major_formatter=dates.ConciseDateFormatter(locator, formats=formats, zero_formats=zeros, show_offset=False),
    )
