"""The figures of a validation."""

import numpy as np
from matplotlib.axes import Axes

from haulout.errors import HauloutError
from haulout.options.declaring import known_keywords
from haulout.scenarios.plots.base_map import LINE_LAYER
from haulout.scenarios.plots.canvas import BLUE, RED, Into, draw_distribution, label, legend, panels, thinned, time_unit
from haulout.scenarios.plots.map_plots import MapSet, draw_map, scale_top, view_of
from haulout.scenarios.validation.colony_validation import ColonyValidation
from haulout.scenarios.validation.comparison import BEARING_EDGES
from haulout.scenarios.validation.validation import Maps, Validation

MOST_COLONIES = 6  # that are mapped
MOST_FIXES = 4000  # on each map


@known_keywords
def scores(validation: Validation, *, into: Into = None) -> Axes:
    """Each held-out animal's gain over the kernel or foraging-radius map, and the mean with two standard errors."""
    means = validation.scores[validation.scores["map"] != validation.rival]
    by_animal = validation.animals.pivot_table(index="animal_id", columns="map", values="score")
    (ax,) = panels(into, 1, left=1.6)
    for place, row in enumerate(means.to_dict("records")):
        gains = by_animal[row["map"]] - by_animal[validation.rival]
        ax.plot(gains, np.full(len(gains), 0.2 - place), "|", color="0.5")
        ax.errorbar(row["gain"], -place, xerr=2 * row["gain_se"], fmt="o", color=BLUE)
    ax.axvline(0, color="k", lw=0.8)
    ax.set_yticks(-np.arange(len(means)), means["map"], parse_math=False)
    label(ax, x=f"Mean log density, less the {validation.rival}'s (higher is better)")
    return ax


@known_keywords
def rival_maps(validation: Validation, *, into: Into = None) -> np.ndarray:
    """The model's map beside the adaptive kernel's, both from all the animals and on one colour scale.

    Where whole colonies were predicted, each has the model's map beside the foraging-radius map, under its fixes.
    """
    if isinstance(validation, ColonyValidation):
        return _colony_maps(validation, into)
    maps = _maps_of(validation)
    map_set = MapSet.of(maps.simulation)
    both = {f"The model '{maps.simulation.model.spec.name}'": map_set.maps, "The adaptive kernel": maps.adaptive}
    view = view_of(*both.values())
    axes = panels(into, 2, height=4.6, left=0.1, bottom=0.65)
    for ax, (title, dataset) in zip(axes, both.items(), strict=True):
        draw_map(map_set, dataset["density"], "density", view, scale_top(map_set.maps["density"]), into=ax)
        label(ax, title)
    return axes


@known_keywords
def trips(validation: Validation, *, into: Into = None) -> np.ndarray:
    """Observed beside simulated: the length and range of complete trips, and time by distance and by bearing."""
    per_day, unit = time_unit(_maps_of(validation).simulation.model)
    comparison = validation.comparison
    assert comparison is not None
    axes = panels(into, 4, columns=2, height=2.7)
    length_ax, range_ax, distance_ax, bearing_ax = axes
    for source, samples, colour in (
        ("observed", comparison.observed, "0.2"),
        ("simulated", comparison.simulated, BLUE),
    ):
        draw_distribution(length_ax, samples["duration_days"], colour, per_day)
        draw_distribution(range_ax, samples["range_km"], colour)
        draw_distribution(distance_ax, samples["distance_km"], colour, name=source)
        bearings, time = samples["bearing"]
        bearing_ax.hist(bearings, BEARING_EDGES, weights=100 * time / time.sum(), histtype="step", color=colour, lw=1.5)
    label(length_ax, "Length of complete trips", unit, "Share no longer")
    label(range_ax, "Range of complete trips", "km", "Share no farther")
    label(distance_ax, "Time by distance from the colony", "km", "Share no farther")
    label(bearing_ax, "Time by bearing from the colony", y="%")
    bearing_ax.set_xticks([0, 90, 180, 270, 360], ["N", "E", "S", "W", "N"])
    legend(distance_ax, "lower right")
    return axes


def _colony_maps(validation: ColonyValidation, into: Into) -> np.ndarray:
    shown = list(validation.by_colony.items())[:MOST_COLONIES]
    axes = panels(into, 2 * len(shown), columns=2, height=4.0, left=0.1, bottom=0.65)
    for pair, (name, maps) in zip(axes.reshape(-1, 2), shown, strict=True):
        map_set = MapSet.of(maps.simulation)
        view = view_of(map_set.maps)
        fixes = thinned(maps.fixes, MOST_FIXES)
        for ax, title, dataset in zip(pair, ("the model", "foraging radius"), (map_set.maps, maps.rival), strict=True):
            draw_map(map_set, dataset["density"], "density", view, scale_top(map_set.maps["density"]), into=ax)
            ax.plot(*view.project(fixes["lon"], fixes["lat"]), ".", ms=1, mew=0, color=RED, zorder=LINE_LAYER)
            label(ax, f"{name}: {title}")
    return axes


def _maps_of(validation: Validation) -> Maps:
    if validation.maps is None:
        raise HauloutError("This figure needs two or more animals of one colony that were left out in turn.")
    return validation.maps
