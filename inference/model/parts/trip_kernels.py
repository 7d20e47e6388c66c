"""The kernels that blur the tagged trips' bearings and reaches, so that they stand for animals that were not tagged.

Each is as wide as best predicts one animal's trips from those of the others. The trips of a lone animal are predicted
from each other.
"""

import math

import numpy as np
from scipy import special

from haulout.inference.model.place import Place
from haulout.inference.model.trips import Trip, animal_numbers
from haulout.support.times import days_since_1970

CONCENTRATIONS = 2.0 ** np.arange(10)  # of a von Mises on the bearing
SPREADS = 0.05 * 2 ** np.arange(0, 4.5, 0.5)  # of a normal on the logarithm of the reach
DATE_SPREADS = np.array([1, 2, 3, 5, 7, 10, 14, 21, 28, 42])  # in days
LONE_CONCENTRATION = 8.0  # Nothing predicts a lone trip, so it gets about 20°
LONE_SPREAD = 0.2  # and about 20%.
BEARING_FLOOR = 0.01  # Added to each density, so that one odd trip cannot set the width.
REACH_FLOOR = 0.005
DATE_FLOOR = 1e-4
MOST_TRIPS = 300  # Every pair is compared, so more trips are thinned.
ANGLE_CELLS = 3600  # in the table from which bearings are drawn


def fit_bearing_concentration(trips: list[Trip], weights: np.ndarray) -> float:
    trips, weights = _thinned(trips, weights)
    if len(trips) == 1:
        return LONE_CONCENTRATION
    bearing = np.radians([trip.bearing for trip in trips])
    kappa = CONCENTRATIONS[:, None, None]
    densities = np.exp(kappa * (np.cos(bearing[:, None] - bearing) - 1)) / special.i0e(kappa)
    return float(CONCENTRATIONS[_best(densities, BEARING_FLOOR, trips, weights)])


def fit_reach_spread(trips: list[Trip], weights: np.ndarray) -> float:
    trips, weights = _thinned(trips, weights)
    if len(trips) == 1:
        return LONE_SPREAD
    log_reach = np.log([trip.reach_km for trip in trips])
    spread = SPREADS[:, None, None]
    densities = np.exp(-((log_reach[:, None] - log_reach) ** 2) / (2 * spread**2)) / spread
    return float(SPREADS[_best(densities, REACH_FLOOR, trips, weights)])


def fit_date_spread(trips: list[Trip], weights: np.ndarray, place: Place) -> float:
    """The half-width in days of a triangular kernel on the dates of departure."""
    weights = weights * [trip.departed for trip in trips]
    if np.count_nonzero(weights) < 2:
        return 0
    trips, weights = _thinned(trips, weights)
    days = place.day_of_season(days_since_1970([trip.start for trip in trips]))
    spread = DATE_SPREADS[:, None, None]
    densities = np.maximum(1 - np.abs(days[:, None] - days) / spread, 0) / spread
    return float(DATE_SPREADS[_best(densities, DATE_FLOOR, trips, weights)])


def draw_bearings(bearings: np.ndarray, concentration: float, uniforms: np.ndarray) -> np.ndarray:
    """Bearings in radians, blurred."""
    angle = np.linspace(-np.pi, np.pi, ANGLE_CELLS + 1)
    middle = angle[1:] - np.pi / ANGLE_CELLS
    below = np.append(0, np.cumsum(np.exp(concentration * (np.cos(middle) - 1))))
    return bearings + np.interp(uniforms, below / below[-1], angle)


def draw_reaches(reaches_km: np.ndarray, spread: float, uniforms: np.ndarray) -> np.ndarray:
    return reaches_km * np.exp(spread * special.ndtri(uniforms))


def weights_of_others(animals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By (trip predicted, trip predicted from), with none for an animal's own trips unless it is the only animal."""
    left_out = animals if np.ptp(animals) else np.arange(len(animals))
    return (left_out[:, None] != left_out) * weights


def _thinned(trips: list[Trip], weights: np.ndarray) -> tuple[list[Trip], np.ndarray]:
    rows = np.flatnonzero(weights)
    rows = rows[:: math.ceil(len(rows) / MOST_TRIPS)]
    return [trips[row] for row in rows], weights[rows]


def _best(densities: np.ndarray, floor: float, trips: list[Trip], weights: np.ndarray) -> int:
    """Which kernel predicts best, given densities by (kernel, trip predicted, trip predicted from)."""
    others = weights_of_others(animal_numbers(trips), weights)
    others /= others.sum(axis=1, keepdims=True)
    predicted = (densities * others).sum(axis=2)
    return int((np.log(predicted + floor) * weights).sum(axis=1).argmax())
