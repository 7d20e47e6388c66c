"""The colony state, which joins one trip to the next: the stay ashore, and faithfulness to the last trip's grounds.

Tags show when an animal is ashore, so this state is not hidden, and is fitted apart from the others. A time of day is
a share of the day from local midnight.
"""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field, NonNegativeFloat

from haulout.inference.model.parts.trip_kernels import weights_of_others
from haulout.inference.model.trips import Trip, animal_numbers, trip_weights
from haulout.support.settings import Settings
from haulout.support.times import days_since_1970

COLONY_STATE = "colony"
RHYTHMS = np.array([0, 1, 2, 4, 8, 16, 32])  # concentrations of a von Mises on the time of day
CLEAR_RHYTHM = 4  # A weaker one is often chosen by chance. It does no harm, but is not worth reporting.
STAY_WIDTHS = np.array([0.1, 0.2, 0.4])  # of a normal on the square root of a stay, in standard deviations of those
STAY_FLOOR = 0.01  # Added to each density, so that one odd stay cannot set the rhythm.
LONGEST_RHYTHMIC_DAYS = 1  # Longer trips are stretched by so many hours that they keep no time of day.
FEWEST_PAIRS = 10  # of successive trips, for a rhythm or a fidelity
MOST_STAYS = 200  # Every pair is compared, so more are thinned.
MOST_PAIRS = 5000  # whose grounds are compared,
MOST_OTHERS = 100  # each with those of this many others


class Life(Settings):
    """What the tagged animals did between trips. Each part is None, or 0, if they do not show it.

    Attributes
    ----------
    stay_days
        The mean stay ashore. Simulated stays are drawn from the tagged ones, and last this long only if there are none.
    rhythm
        How closely a stay, and the trip after it, keep to the time of day of the tagged ones that they take after.
    fidelity
        How much nearer an animal's successive trips lie to each other than to other animals': 1 if they go to the same
        place, and 0 if they are no nearer.
    """

    stay_days: NonNegativeFloat | None = None
    rhythm: float = Field(default=0, ge=0, le=RHYTHMS[-1])
    fidelity: float | None = Field(default=None, le=1)

    def refitted(self, trips: list[Trip], counts: list[int] | None, lon: np.ndarray) -> "Life":
        """For trips from colonies at these longitudes. What they cannot show stays as it is."""
        stays = Stays.of(trips, counts, lon)
        fidelity = float(tagged_fidelity(trips, trip_weights(trips, counts)))
        is_rhythmic = np.median([trip.duration_days for trip in trips]) < LONGEST_RHYTHMIC_DAYS
        return Life(
            stay_days=stays.mean_days if len(stays.days) else self.stay_days,
            rhythm=stays.best_rhythm() if is_rhythmic else 0,
            fidelity=self.fidelity if math.isnan(fidelity) else round(fidelity, 4),
        )


def time_of_day(days: np.ndarray, lon: np.ndarray | float) -> np.ndarray:
    """For days counted from 1970, by the mean sun."""
    return (days + lon / 360) % 1


def closeness(times: np.ndarray, others: np.ndarray, rhythm: np.ndarray | float) -> np.ndarray:
    """By (time of day, other time), a weight that is 1 if they are the same."""
    return np.exp(rhythm * (np.cos(2 * np.pi * (times[:, None] - others)) - 1))


@dataclass(frozen=True, eq=False)
class Stays:
    """Stays ashore: their lengths, the times of day at which they began, their animals, and how often those count."""

    days: np.ndarray
    times: np.ndarray
    animals: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, trips: list[Trip], counts: list[int] | None, lon: np.ndarray) -> "Stays":
        """Those that were seen from beginning to end."""
        days = np.array([trip.ashore_days for trip in trips], float)
        ends = days_since_1970([trip.start for trip in trips]) + [trip.duration_days for trip in trips]
        animals = animal_numbers(trips)
        weights = np.array(counts)[animals] if counts else np.ones(len(trips))
        seen = np.isfinite(days) & (weights > 0)
        return cls(days[seen], time_of_day(ends, lon)[seen], animals[seen], weights[seen])

    @classmethod
    def lasting(cls, days: float) -> "Stays":
        return cls(np.array([days]), times=np.zeros(1), animals=np.zeros(1, int), weights=np.ones(1))

    @property
    def mean_days(self) -> float:
        return float(np.average(self.days, weights=self.weights))

    def best_rhythm(self) -> float:
        """That under which the other animals best predict each stay. A lone animal's stays predict each other."""
        if len(self.days) < FEWEST_PAIRS or not np.ptp(self.days):
            return 0
        rows = _thinned(np.arange(len(self.days)), MOST_STAYS)
        lending = closeness(self.times[rows], self.times[rows], RHYTHMS[:, None, None])
        lending *= weights_of_others(self.animals[rows], self.weights[rows])
        lending /= lending.sum(axis=2, keepdims=True)

        roots = np.sqrt(self.days[rows]) / np.sqrt(self.days).std()
        widths = STAY_WIDTHS[:, None, None]
        densities = np.exp(-((roots[:, None] - roots) ** 2) / (2 * widths**2)) / widths
        scores = np.log(np.einsum("rij,wij->rwi", lending, densities) + STAY_FLOOR) @ self.weights[rows]
        return float(RHYTHMS[scores.max(axis=1).argmax()])


def tagged_fidelity(trips: list[Trip], weights: np.ndarray) -> np.ndarray:
    """A trip's place is given by its bearing and its reach."""
    places = np.array([trip.reach_km * np.exp(1j * np.radians(trip.bearing)) for trip in trips])
    colonies = np.unique([trip.colony for trip in trips], return_inverse=True)[1]
    return fidelity_of(places, animal_numbers(trips), colonies, weights)


def fidelity_of(places: np.ndarray, animals: np.ndarray, colonies: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From trips in the order of animal and time. There is one for each row of `weights`, and NaN if pairs are few."""
    firsts = _thinned(np.flatnonzero((np.diff(animals) == 0) & (np.diff(colonies) == 0)), MOST_PAIRS)
    others = _thinned(firsts, MOST_OTHERS) + 1
    comparable = (animals[firsts, None] != animals[others]) & (colonies[firsts, None] == colonies[others])
    to_others = comparable * _separation(places[firsts, None], places[others])
    others_weights = weights[..., others] @ comparable.T
    pair_weights = weights[..., firsts] * (others_weights > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        usual = np.nansum(pair_weights * (weights[..., others] @ to_others.T) / others_weights, axis=-1)
        fidelity = 1 - pair_weights @ _separation(places[firsts], places[firsts + 1]) / usual
    return np.where((np.count_nonzero(pair_weights, axis=-1) >= FEWEST_PAIRS) & (usual > 0), fidelity, np.nan)


def _separation(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 0 at one place to 1 on opposite sides of the colony, so that long trips count no more than short ones."""
    return np.abs(places - others) / (np.abs(places) + np.abs(others))


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: len(rows) // most + 1]
