"""Figures of several colonies: whose animals are where."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from haulout.errors import HauloutError
from haulout.options.declaring import known_keywords
from haulout.scenarios.output.view import resampled
from haulout.scenarios.plots.base_map import LABEL_LAYER, SHADING_LAYER
from haulout.scenarios.plots.canvas import BLUE, ORANGE, Into, label, legend, panels
from haulout.scenarios.plots.map_plots import VIEWED_SHARE, MapSet, view_of
from haulout.scenarios.plots.zone_plots import LONGEST_LABEL, MOST_ZONES
from haulout.scenarios.study.results.apportioning import ALL_YEAR
from haulout.scenarios.study.results.study_results import StudyResults
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.results.maps import enclosing_share

MOST_COLONIES = 10  # in one zone's panel
MOST_LABELLED = 25
PALETTE = np.array(colormaps["tab10"](range(10)))  # Colonies take these in turn, so that neighbours differ.


@known_keywords
def apportioning(results: StudyResults, *, scenario: str = BASELINE, into: Into = None) -> np.ndarray:
    """Each colony's share of the animals in the leading zones, with its interval, beside the usual rule."""
    table = results.apportioning
    if table.empty:
        raise HauloutError("Apportioning needs zones and several colonies.")
    table = table[(table["scenario"] == scenario) & (table["month"] == ALL_YEAR)]
    ranking = results.ranking_of(scenario)
    leading = ranking["zone"][ranking["estimate"] > 0].head(MOST_ZONES)
    shown = min(table["colony"].nunique(), MOST_COLONIES)
    axes = panels(into, len(leading), columns=2, height=1.3 + 0.22 * shown, left=1.2)
    for ax, zone in zip(axes, leading, strict=True):
        rows = table[table["zone"] == zone]
        rows = rows.loc[rows[["estimate", "usual_rule"]].max(axis=1).nlargest(shown).index]
        y = -np.arange(len(rows))
        for kind, colour, own in (
            ("tagged", BLUE, rows["tagged_animals"] > 0),
            ("untagged", ORANGE, rows["tagged_animals"] == 0),
        ):
            if own.any():
                ax.hlines(y[own], 100 * rows["low"][own], 100 * rows["high"][own], color=colour, lw=2.5, alpha=0.45)
                ax.plot(100 * rows["estimate"][own], y[own], "o", color=colour, label=kind)
        ax.plot(100 * rows["usual_rule"], y, "|", ms=10, color="k", label="usual rule")
        ax.set_yticks(y, [name[: LONGEST_LABEL // 2] for name in rows["colony"]], parse_math=False)
        ax.set(xlim=(0, None), ylim=(0.4 - len(rows), 0.6))
        label(ax, zone[:LONGEST_LABEL], x="% of the animals there")
    if len(axes):
        axes[0].get_gridspec().update(wspace=0.4)
        legend(axes[0], "lower right")
    return axes


@known_keywords
def dominance(results: StudyResults, *, scenario: str = BASELINE, into: Into = None) -> Axes:
    """Map the colony with the most animals in each place. The colour is paler where its share is smaller."""
    map_set = MapSet.of(results, scenario)
    maps = map_set.maps
    if "dominant_colony" not in maps:
        raise HauloutError("This map needs several colonies.")
    view = view_of(maps)
    pixels = view.pixels()
    is_used = enclosing_share(maps["density"].to_numpy(), maps["cell_area"].to_numpy()) < VIEWED_SHARE
    numbers = resampled(maps["dominant_colony"] * is_used, *pixels).astype(int)
    listed = {name: place for place, name in enumerate(results.plan.scenarios[scenario].simulators)}
    colours = PALETTE[[listed.get(name, 0) % len(PALETTE) for name in maps["colony"].to_numpy()]]
    image = colours[numbers - 1]
    image[..., 3] = resampled(maps["dominant_share"], *pixels) * (numbers > 0)

    (ax,) = panels(into, 1, height=6.15, left=0.1, bottom=0.05)
    ax.imshow(image, origin="lower", extent=view.extent, interpolation="nearest", zorder=SHADING_LAYER)
    map_set.draw_base(ax, view)
    for simulator in map_set.simulators if len(listed) <= MOST_LABELLED else []:
        place = np.ravel(view.project(*simulator.colony.position)).tolist()
        name = simulator.colony.name[:LONGEST_LABEL]
        ax.annotate(name, place, (7, 4), textcoords="offset points", size=7.5, zorder=LABEL_LAYER, parse_math=False)
    return ax
