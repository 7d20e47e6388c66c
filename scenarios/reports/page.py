"""The parts of a report, and the one self-contained page that holds them."""

import base64
import calendar
import io
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from haulout.scenarios.plots.atlas import View, grid_of
from haulout.scenarios.plots.map_plots import Sheet, draw_map

Block = dict[str, Any]
MOST_ROWS = 60
DPI = 110


def render(title: str, blocks: list[Block]) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    template = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("report.html")
    return template.render(title=title, blocks=blocks, version=version("haulout"))


def heading(words: str) -> Block:
    return {"kind": "heading", "text": words}


def text(lines: list[str], kind: str = "text") -> Block:
    return {"kind": kind, "lines": lines}


def table(rows: pd.DataFrame, caption: str) -> Block:
    def cell(value: Any) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, pd.Timestamp):
            return f"{value.day} {value:%b %Y}"
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    more = f" The first {MOST_ROWS} of {len(rows):,} rows." * (len(rows) > MOST_ROWS)
    cells = [[cell(value) for value in row] for row in rows.head(MOST_ROWS).itertuples(index=False)]
    return {
        "kind": "table",
        "columns": [str(name).replace("_", " ") for name in rows.columns],
        "rows": cells,
        "caption": caption + more,
    }


def figure(plot: Callable[..., Any], caption: str, *arguments: Any, **options: Any) -> Block:
    sheet = Figure(dpi=DPI)
    plot(*arguments, into=sheet, **options)
    return {"kind": "figure", "image": _encoded(_pixels(sheet)[..., :3]), "caption": caption}


def monthly_map(sheet: Sheet, variable: str, view: View, top: float, caption: str) -> Block:
    """A map that steps through the months. The coasts and labels are drawn once, and lie over each month's colours."""
    maps = sheet[0]
    ax = draw_map(sheet, maps[variable], variable, view, Figure(dpi=DPI, facecolor="none"), top)
    shading, cells = ax.images[0], grid_of(maps).cells(*view.pixels())[::-1]
    by_month, periods = maps[f"{variable}_by_month"].to_numpy(), {"all": maps[variable].to_numpy()}
    time = maps["density_by_month"].to_numpy().reshape(12, -1) @ maps["cell_area"].to_numpy().ravel().astype("f4")
    for month in np.roll(np.arange(12), -int(time.argmin()) - 1).tolist():
        if time[month] >= 0.002:  # A month's share of time is scaled up to a whole, so that one colour scale serves.
            periods[f"{calendar.month_name[month + 1]} ({time[month]:.0%} of time at sea)"] = by_month[month] / (
                time[month] if variable == "density" else 1
            )
    colours = np.vstack([[255, 255, 255], shading.cmap(np.linspace(0, 1, 63), bytes=True)[:, :3]]).astype(np.uint8)
    frames = {}
    for name, values in periods.items():
        levels = np.where(
            values > top / 1000, 1 + 62 * np.clip(np.asarray(shading.norm(np.maximum(values, top / 1000))), 0, 1), 0
        )
        image = Image.fromarray(np.append(levels, 0).astype(np.uint8)[cells])
        image.putpalette(colours.tobytes())
        frames[name] = _encoded(image)
    shading.set_visible(False)
    ax.set_facecolor("none")
    overlay, box = _encoded(_pixels(ax.figure)), ax.get_position()
    place = f"left:{box.x0:.3%};top:{1 - box.y1:.3%};width:{box.width:.3%};height:{box.height:.3%}"
    return {"kind": "months", "image": overlay, "frames": frames, "box": place, "caption": caption}


def _pixels(sheet: Any) -> np.ndarray:
    canvas = FigureCanvasAgg(sheet)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def _encoded(image: Any) -> str:
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(buffer, "png", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
