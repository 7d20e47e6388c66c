"""The lengths and ranges of complete trips, observed and simulated, weighted so that like is compared with like."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from haulout.inference.model.fitted import Model
from haulout.inference.model.trips import trip_weights
from haulout.simulator.engine.arrays import ASHORE
from haulout.simulator.results.visits import ColonyRun


class Sample(NamedTuple):
    values: np.ndarray
    weights: np.ndarray

    @classmethod
    def pooled(cls, samples: Iterable["Sample"]) -> "Sample":
        return cls(*map(np.concatenate, zip(*samples, strict=True)))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """NaN if there are no values."""
        if not self.weights.any():
            return np.full(len(levels), np.nan)
        return np.quantile(self.values, levels, weights=self.weights, method="inverted_cdf")

    @property
    def median(self) -> float:
        return float(self.quantiles(np.array([0.5]))[0])

    def share_between(self, low: float, high: float) -> float:
        return float(np.average((low <= self.values) & (self.values < high), weights=self.weights))


def observed_trips(model: Model) -> dict[str, Sample]:
    """Each animal counts equally, and its trips share that."""
    trips = model.observed
    complete = trips["complete"].to_numpy()
    weights = trip_weights(model.trips, model.counts)[complete]
    return {name: Sample(trips[name].to_numpy()[complete], weights) for name in ("duration_days", "range_km")}


def pooled(samples: list[dict[str, Sample]]) -> dict[str, Sample]:
    """Those of several colonies together."""
    return {name: Sample.pooled(sample[name] for sample in samples) for name in samples[0]}


def simulated_trips(run: ColonyRun) -> dict[str, Sample]:
    """The trips that came ashore. Those that take after one tagged trip share its weight among the observed.

    Long trips are the likeliest to lose their tags. So, with grounds, those that finish such a trip are left out too.
    """
    model = run.simulator.model
    trips = run.records.trips
    kept = np.isin(trips["outcome"], ASHORE)
    if model.grounds:
        kept &= model.observed["complete"].to_numpy()[trips["tagged"]]
    tagged = trips["tagged"][kept]
    weights = trip_weights(model.trips, model.counts)[tagged] / np.bincount(tagged)[tagged]
    return {
        "duration_days": Sample(trips["steps"][kept] * model.step, weights),
        "range_km": Sample(trips["range_km"][kept], weights),
    }
