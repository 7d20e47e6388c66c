"""Figures as pictures inside the page."""

import base64
import calendar
import io
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from haulout.scenarios.output.view import View, grid_of
from haulout.scenarios.plots.map_plots import SHOWN_RANGE, MapSet, draw_map
from haulout.scenarios.reports.page import MonthlyMap, Picture
from haulout.support.times import MONTHS

if TYPE_CHECKING:
    import xarray

DPI = 110
SHADES = 63  # of a month's map, besides white. So few keep its picture small.
LEAST_MONTH_SHARE = 0.002  # of the time at sea. A month with less holds only stragglers.


def picture(plot: Callable[..., object], *arguments: object, caption: str, **options: object) -> Picture:
    """One of the plots, drawn from these arguments."""
    figure = Figure(dpi=DPI)
    plot(*arguments, into=figure, **options)
    return Picture(_address(_rendered(figure).convert("RGB")), caption)


def monthly_map(map_set: MapSet, variable: str, view: View, top: float, caption: str) -> MonthlyMap:
    """A map that steps through the months. The coasts and labels are drawn once, and lie over each month's colours."""
    maps = map_set.maps
    figure = Figure(dpi=DPI, facecolor="none")
    ax = draw_map(map_set, maps[variable], variable, view, top, into=figure)
    shading = ax.images[0]
    cells = grid_of(maps).cells(*view.pixels())[::-1]
    frames = {name: _frame(values, cells, shading, top) for name, values in _periods(maps, variable).items()}
    shading.set_visible(False)
    ax.set_facecolor("none")
    overlay = _address(_rendered(figure))
    box = ax.get_position()
    place = f"left:{box.x0:.3%};top:{1 - box.y1:.3%};width:{box.width:.3%};height:{box.height:.3%}"
    return MonthlyMap(overlay, caption, frames, place)


def _periods(maps: "xarray.Dataset", variable: str) -> dict[str, np.ndarray]:
    """The whole map, and then each month's, from the month after the quietest."""
    periods = {"all": maps[variable].to_numpy()}
    by_month = maps[f"{variable}_by_month"].to_numpy()
    shares = maps["density_by_month"].to_numpy().reshape(MONTHS, -1) @ maps["cell_area"].to_numpy().ravel().astype("f4")
    for month in np.roll(np.arange(MONTHS), -int(shares.argmin()) - 1).tolist():
        if shares[month] >= LEAST_MONTH_SHARE:
            name = f"{calendar.month_name[month + 1]} ({shares[month]:.0%} of time at sea)"
            # A month's share of time is scaled up to a whole, so that one colour scale serves.
            periods[name] = by_month[month] / shares[month] if variable == "density" else by_month[month]
    return periods


def _frame(values: np.ndarray, cells: np.ndarray, shading: AxesImage, top: float) -> str:
    """A map in the colours of `shading`. `cells` gives each pixel's cell, or -1 outside the grid."""
    least = top / SHOWN_RANGE
    along_scale = np.clip(np.asarray(shading.norm(np.maximum(values, least))), 0, 1)
    shades = np.where(values > least, 1 + (SHADES - 1) * along_scale, 0)
    image = Image.fromarray(np.append(shades, 0).astype(np.uint8)[cells])
    colours = shading.cmap(np.linspace(0, 1, SHADES), bytes=True)[:, :3]
    image.putpalette(np.vstack([[255, 255, 255], colours]).astype(np.uint8).tobytes())
    return _address(image)


def _rendered(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba()))


def _address(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
