"""The figures of the reports. Each takes a result, draws on `into` (a Figure or Axes) and returns its axes."""

from haulout.scenarios.plots.map_plots import animate, tracks, utilisation
from haulout.scenarios.plots.model_plots import (
    densities,
    likeness,
    partial_sums,
    records,
    residuals,
    sensitivity,
    switches,
)
from haulout.scenarios.plots.zone_plots import arrivals, occupancy, ranking, scores

__all__ = [
    "animate",
    "arrivals",
    "densities",
    "likeness",
    "occupancy",
    "partial_sums",
    "ranking",
    "records",
    "residuals",
    "scores",
    "sensitivity",
    "switches",
    "tracks",
    "utilisation",
]
