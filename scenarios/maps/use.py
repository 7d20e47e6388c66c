"""What all maps of the use of the sea share: their view, their base, and their 50% and 95% outlines."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import contourpy
import numpy as np

from haulout.landscapes.grid import Grid
from haulout.landscapes.vectors.zones import Zones
from haulout.scenarios.charts.colours import BLACK
from haulout.scenarios.charts.marks import Dash, Line, Mark
from haulout.scenarios.maps.base import BaseMap, colony_marks, outline
from haulout.scenarios.output.view import View
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.results.maps import enclosing_share

if TYPE_CHECKING:
    import geopandas

VIEWED_SHARE = 0.99  # of the time at sea. The last few seals would shrink the rest to a dot.
AREA_DASHES: dict[float, Dash] = {0.5: "solid", 0.95: "dashed"}
AREA_COLOUR = "#C2185B"  # It stands out from every colour of the scale, and from the zones.
AREA_WIDTH = 1.0
OUTLINE_BLUR = 1.5  # cells. Without it, an outline would ring every cell that chance left empty.
BLUR_REACH = 6  # cells
TIME_AT_SEA = "% of time at sea"


def view_of(grid: Grid, densities: Iterable[np.ndarray], share: float = VIEWED_SHARE) -> View:
    """The view that holds a share of each of some maps."""
    is_held = np.zeros(grid.shape, bool)
    for density in densities:
        is_held |= enclosing_share(np.abs(density).reshape(grid.shape), grid.cell_area) < share
    rows, columns = np.nonzero(is_held)
    return View.around(grid.lon[columns], grid.lat[rows])


def base_of(view: View, simulators: Sequence[Simulator], zones: Zones | None = None) -> BaseMap:
    colonies = {simulator.colony.name: simulator.colony.position for simulator in simulators}
    return BaseMap.of(view, colonies, simulators[0].model.site, zones)


def population_marks(view: View, simulators: Sequence[Simulator]) -> list[Mark]:
    """The colonies, and any areas that their animals avoid."""
    tagged = {one.colony.name: one.colony.position for one in simulators if not one.untagged}
    untagged = {one.colony.name: one.colony.position for one in simulators if one.untagged}
    avoided = [barrier.avoidance.shape for barrier in simulators[0].barriers]
    outlines = [outline(view, avoided, BLACK, "avoided area", width=2.2)] if avoided else []
    return [*outlines, *colony_marks(view, tagged, untagged)]


def sized_outlines(view: View, areas: "geopandas.GeoDataFrame") -> list[Line]:
    """The areas of all time at sea, as the files hold them."""
    areas = areas[areas["state"] == "all"]
    return [
        outline(view, shape, AREA_COLOUR, _area_name(share), AREA_WIDTH, AREA_DASHES[share])
        for share, shape in zip(areas["share"], areas["geometry"], strict=True)
    ]


def contour_outlines(view: View, grid: Grid, density: np.ndarray) -> list[Line]:
    """The contours of a lightly smoothed map that hold each share of its time."""
    from scipy import ndimage

    density = density.reshape(grid.shape)
    if not density.any():
        return []
    (used,) = ndimage.find_objects((density > 0).view(np.uint8))
    rows, columns = (slice(max(span.start - BLUR_REACH, 0), span.stop + BLUR_REACH) for span in used)
    smooth = ndimage.gaussian_filter(density[rows, columns], OUTLINE_BLUR)
    time = (density * grid.cell_area)[rows, columns]
    visited = time > 0
    outside = [1 - share for share in AREA_DASHES]
    levels = np.quantile(smooth[visited], outside, weights=time[visited], method="inverted_cdf")
    contours = contourpy.contour_generator(grid.lon[columns], grid.lat[rows], smooth, line_type="ChunkCombinedNan")
    lines = []
    for (share, dash), level in zip(AREA_DASHES.items(), levels, strict=True):
        points = contours.lines(level)[0][0]  # of the only chunk
        if points is not None:
            x, y = view.project(*np.transpose(points))
            lines.append(Line(x, y, dash, AREA_WIDTH, colour=AREA_COLOUR, name=_area_name(share)))
    return lines


def _area_name(share: float) -> str:
    return f"{share:.0%} area"
