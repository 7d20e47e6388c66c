"""Blurred copies of the tagged trips, and the chance of each. Fitting and simulating share them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from haulout.inference.model.grounds.habitat import POINTS, Liking, mismatches
from haulout.inference.model.grounds.itinerary import Itinerary, ranges_of
from haulout.inference.model.place import Surroundings
from haulout.landscapes import rough

MOST_TURN_DEGREES = 60  # No trip is turned by more than this,
MOST_STRETCH = 4  # or stretched or shrunk by more than this,
FARTHEST_RANGES = 1.3  # or stretched past this many times the longest range. The blur's tails would cross the globe.
INLAND_SHARE = 0.15  # of its range. A trip whose grounds lie this far inland on average is e times as rare.


@dataclass(frozen=True, eq=False)
class Candidates:
    """Each itinerary under each of its `draws` of the blur, which are by (trip, candidate).

    `km_per_day` is a travelling speed, which tells the time at grounds from the time on the way. `turns` is any
    angle in radians by which the trips are turned before they are blurred, as a column.
    """

    itineraries: list[Itinerary]
    draws: np.ndarray
    surroundings: Surroundings
    longest_km: float
    km_per_day: float
    turns: np.ndarray | float = 0

    @cached_property
    def ranges_km(self) -> np.ndarray:
        """Before blurring."""
        return ranges_of(self.itineraries)

    @cached_property
    def allowed(self) -> np.ndarray:
        """By (trip, candidate), whether it is within bounds. A trip's least blurred one always is."""
        stretch = self.draws.real
        most = np.clip(FARTHEST_RANGES * self.longest_km / self.ranges_km, FARTHEST_RANGES, MOST_STRETCH)
        is_least = np.abs(self.draws) == np.abs(self.draws).min(axis=1, keepdims=True)
        turns_little = np.abs(self.draws.imag) <= math.radians(MOST_TURN_DEGREES)
        return is_least | turns_little & (stretch >= -math.log(MOST_STRETCH)) & (stretch <= np.log(most)[:, None])

    @cached_property
    def factors(self) -> np.ndarray:
        """By (trip, candidate), what multiplies its places. Those that are not allowed are left unblurred."""
        return np.exp(self.draws * self.allowed + 1j * self.turns)

    def positions(self, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Longitudes and latitudes by (trip, candidate, point), on days since departure that are by (trip, point)."""
        places = [np.interp(its, trip.days, trip.places) for trip, its in zip(self.itineraries, days, strict=True)]
        blurred = np.multiply(self.factors[..., None], np.array(places)[:, None], dtype=np.complex64)
        return rough.as_positions(self.surroundings.ocean.colony, blurred)

    def read(self, layer: str, departures: np.ndarray) -> np.ndarray:
        """A layer by (trip, candidate, point), for trips that leave on these days."""
        days = departures[:, None] + self._habitat_days
        return self.surroundings.sample(layer, *self._habitat_positions, days[:, None])

    def mismatches(self, habitat: dict[str, Liking], departures: np.ndarray) -> np.ndarray:
        """By (trip, candidate, strength), how far each layer lies below and above the values that the trip met."""
        by_layer = [mismatches(liking, self.read(layer, departures)) for layer, liking in habitat.items()]
        return np.dstack([np.zeros((*self.draws.shape, 0), "f4"), *by_layer])

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """Each trip's candidates share a chance of 1, in proportion to the exponentials of their scores."""
        scores = scores + self._log_feasibility
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def _log_feasibility(self) -> np.ndarray:
        """Grounds on land are moved to the shore, but a candidate is the rarer, the farther its grounds must move."""
        positions = self._habitat_positions
        moved_km = rough.distance_km(*positions, *self.surroundings.ocean.at_sea(*positions)).mean(axis=2)
        return np.where(self.allowed, -moved_km / (INLAND_SHARE * self.ranges_km[:, None]), -np.inf).astype("f4")

    @cached_property
    def _habitat_days(self) -> np.ndarray:
        """By (trip, point), days since departure that are spread evenly over the time spent at grounds."""
        return np.array([itinerary.days_at_grounds(self.km_per_day, POINTS) for itinerary in self.itineraries])

    @cached_property
    def _habitat_positions(self) -> tuple[np.ndarray, np.ndarray]:
        return self.positions(self._habitat_days)
