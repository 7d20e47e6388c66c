"""The figure of a validation."""

import numpy as np
from matplotlib.axes import Axes

from haulout.options.declaring import known_keywords
from haulout.scenarios.plots.canvas import BLUE, Into, label, panels
from haulout.scenarios.validation.validation import KERNEL_MAP, Validation


@known_keywords
def scores(validation: Validation, *, into: Into = None) -> Axes:
    """Each held-out animal's gain over the kernel map, and the mean with two standard errors."""
    means = validation.scores[validation.scores["map"] != KERNEL_MAP]
    by_animal = validation.animals.pivot(index="animal_id", columns="map", values="score")
    (ax,) = panels(into, 1, left=1.3)
    for place, row in enumerate(means.to_dict("records")):
        gains = by_animal[row["map"]] - by_animal[KERNEL_MAP]
        ax.plot(gains, np.full(len(gains), 0.2 - place), "|", color="0.5")
        ax.errorbar(row["gain"], -place, xerr=2 * row["gain_se"], fmt="o", color=BLUE)
    ax.axvline(0, color="k", lw=0.8)
    ax.set_yticks(-np.arange(len(means)), means["map"], parse_math=False)
    label(ax, x="Mean log density, less the kernel map's (higher is better)")
    return ax
