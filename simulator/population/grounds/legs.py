"""The tagged trips' legs, as the records that the engine reads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.itinerary import Itinerary, durations_of
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import whole_degrees
from haulout.simulator.engine.arrays import HOMEWARD, LAST_KNOWN, LEG


class Plans(NamedTuple):
    """Some trips' LEG records, one trip after another.

    For each trip there is also its first row, the (lon, lat) at which it starts, its reach and, in radians, its bearing
    and its first heading. Without grounds there are no legs.
    """

    legs: np.ndarray
    first_legs: np.ndarray
    origins: np.ndarray
    reaches_km: np.ndarray
    bearings: np.ndarray
    headings: np.ndarray

    @classmethod
    def without_grounds(cls, ocean: Ocean, reaches_km: np.ndarray, bearings: np.ndarray) -> "Plans":
        """Each trip starts where its bearing leaves the coast."""
        origins = ocean.starts[whole_degrees(bearings)]
        return cls(np.zeros(0, LEG), np.zeros(len(bearings), int), origins, reaches_km, bearings, bearings)

    @property
    def leg_counts(self) -> np.ndarray:
        return np.diff(self.first_legs, append=len(self.legs))

    def take(self, trips: np.ndarray) -> "Plans":
        rows, firsts = _runs(self.first_legs[trips], self.leg_counts[trips])
        return Plans(self.legs[rows], firsts, *(values[trips] for values in self[2:]))


@dataclass(frozen=True, eq=False)
class TaggedLegs:
    """`legs` have no ground or time for travel yet. `bounds` has the first of each trip, and then their number.

    `staying` is the share of each trip's time that is not travel.
    """

    legs: np.ndarray
    bounds: np.ndarray
    staying: np.ndarray

    @classmethod
    def of(cls, model: Model, trips: list[Itinerary]) -> "TaggedLegs":
        grounds = [ground for trip in trips for ground in trip.grounds]
        bounds = np.cumsum([0, *(len(trip.grounds) for trip in trips)])
        km = np.concatenate([np.abs(np.diff(trip.places)) for trip in trips])
        steps = np.array([ground.days for ground in grounds]) / model.step
        legs = np.zeros(len(grounds), LEG)
        legs["pace_km"] = np.maximum(km / steps, model.site.travel_step_km)
        legs["steps"] = np.concatenate([trip.stay_days(model.travel_km_per_day) for trip in trips]) / model.step
        legs["lingering"] = [ground.lingering for ground in grounds]
        legs["state"] = [model.states.index(ground.state) for ground in grounds]
        legs["ending"][bounds[1:] - 1] = [HOMEWARD if trip.returns else LAST_KNOWN for trip in trips]
        return cls(legs, bounds, np.add.reduceat(legs["steps"], bounds[:-1]) * model.step / durations_of(trips))

    def rows(self, trips: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The legs of some tagged trips in turn; and for each trip, its first among those, and their number."""
        counts = np.diff(self.bounds)[trips]
        return *_runs(self.bounds[trips], counts), counts


def _runs(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Runs of so many rows from each start, one after another, and where each run begins among them."""
    firsts = np.cumsum(counts) - counts
    return np.arange(counts.sum()) + np.repeat(starts - firsts, counts), firsts
