"""The figures of the reports. Each takes a result, draws on `into` (a Figure or Axes) and returns its axes."""

from haulout.scenarios.plots.classifier_plots import partial_sums, sensitivity
from haulout.scenarios.plots.colony_plots import apportioning, dominance
from haulout.scenarios.plots.fit_plots import densities, likeness, residuals, switches
from haulout.scenarios.plots.map_plots import utilisation
from haulout.scenarios.plots.track_plots import animate, records, tracks
from haulout.scenarios.plots.validation_plots import rival_maps, scores, trips
from haulout.scenarios.plots.zone_plots import arrivals, occupancy, ranking

__all__ = [
    "animate",
    "apportioning",
    "arrivals",
    "densities",
    "dominance",
    "likeness",
    "occupancy",
    "partial_sums",
    "ranking",
    "records",
    "residuals",
    "rival_maps",
    "scores",
    "sensitivity",
    "switches",
    "tracks",
    "trips",
    "utilisation",
]
