"""What counts as ashore, and what as a trip, at the scale of the animals' own movements."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from haulout.inference.preparation.screening.outliers import SLACK_ERRORS, Positions

# The radius within which an animal is ashore.
RANGE_QUANTILE = 0.98  # of an animal's distances from the colony: its range, less any stray fixes
RADIUS_SHARE = 0.03  # of the usual range, so that the radius suits birds and seals alike
RADIUS_MARGIN = 1.5  # The radius must comfortably take in the error of the fixes, and of the colony's position.
PASSING_SHARE = 0.1  # An animal with fewer fixes within the radius, for each at its own nest, only passes by.
FEWEST_NEST_FIXES = 10  # Fewer may be a bird that circles, or rough fixes of one that passes.
OUTLYING_MARGIN = 1.2  # It also takes in an outlying nest or beach, with a little to spare.
NEAR_SHARE = 0.15  # of a range. Within it a trip is at the colony, so a rough colony widens the radius no further.

# What counts as a trip.
TRIP_RADII = 2  # A trip goes this far, so that noise at the edge of the radius makes none.
FAR_RADII = 5  # One that goes this far counts however brief it is.
BRIEF_QUANTILE = 0.25  # of the lengths of excursions: a fairly brief trip
SHORTEST_SHARE = 0.1  # of that length. Anything shorter is a dip beside the colony.
FEWEST_POSITIONS = 4  # the fewest that give two turns


@dataclass(frozen=True)
class TripRules:
    """Ashore is within `radius_km`. A trip goes twice as far, and lasts `shortest_days` or passes `far_km`.

    `usual_days` and `usual_km` are the length and the range of a usual trip.
    """

    radius_km: float
    shortest_days: float
    far_km: float
    usual_days: float
    usual_km: float

    @classmethod
    def from_data(cls, fixes: pd.DataFrame, colony_km: np.ndarray, radius_km: float | None) -> Self:
        """Rules at the scale of the trips, and no finer than the fixes or the colonies' positions allow."""
        km = pd.Series(colony_km)
        positions = Positions.of(fixes)
        usual_km = _usual_range_km(km, positions)
        radius_km = radius_km or _choose_radius(km, positions, usual_km)
        brief_days, usual_days = _brief_and_usual_days(km, positions, radius_km)
        return cls(
            radius_km=radius_km,
            shortest_days=SHORTEST_SHARE * brief_days,
            far_km=FAR_RADII * radius_km,
            usual_days=usual_days,
            usual_km=usual_km,
        )

    def is_trip(self, km: np.ndarray, days: float, positions: int) -> bool:
        """Whether an excursion counts, given its distances from the colony while at sea."""
        farthest_km = km.max()
        leaves_colony = farthest_km > TRIP_RADII * self.radius_km
        substantial = days >= self.shortest_days or farthest_km > self.far_km
        return leaves_colony and substantial and positions >= FEWEST_POSITIONS


def radius_for_rough_fixes_km(positions: Positions) -> float:
    """The least radius that takes in the usual error of a fix."""
    return float(RADIUS_MARGIN * np.median(positions.slack_km) / SLACK_ERRORS)


def _usual_range_km(km: pd.Series, positions: Positions) -> float:
    """The median animal's range. Idle animals, and the time that any spends on its nest, do not count."""
    away = positions.away_from_nest()
    by_animal = km[away].groupby(positions.animal[away])
    ranges = by_animal.quantile(RANGE_QUANTILE)[by_animal.size() >= FEWEST_POSITIONS]
    return float(ranges.median() if len(ranges) else km.max())


def _choose_radius(km: pd.Series, positions: Positions, usual_km: float) -> float:
    """The radius within which an animal is ashore, to two figures."""
    radius_km = max(RADIUS_SHARE * usual_km, radius_for_rough_fixes_km(positions))
    ashore = positions[km.to_numpy() <= radius_km]
    if not any(ashore[rows].rest() for rows in ashore.rows_by_animal()):
        # No animal confirms the colony's position, so how near they come shows how rough it is.
        nearest_km = km.groupby(positions.animal).min().median()
        radius_km = max(radius_km, min(RADIUS_MARGIN * nearest_km, NEAR_SHARE * usual_km))
    while (wider_km := OUTLYING_MARGIN * _outlying_nest_km(km.to_numpy(), positions, radius_km)) > radius_km:
        radius_km = wider_km
    return float(f"{radius_km:.2g}")


def _outlying_nest_km(km: np.ndarray, positions: Positions, radius_km: float) -> float:
    """The farthest that any animal rests just outside a radius, which would join all its trips into one."""
    nests_km = [0.0]
    for rows in positions.rows_by_animal():
        near = km[rows] <= TRIP_RADII * radius_km
        passes_by = np.count_nonzero(km[rows] <= radius_km) < PASSING_SHARE * near.sum()
        if passes_by and near.sum() >= FEWEST_NEST_FIXES and positions[rows][near].rest():
            nests_km.append(float(np.median(km[rows][near])))
    return max(nests_km)


def _brief_and_usual_days(km: pd.Series, positions: Positions, radius_km: float) -> tuple[float, float]:
    """The lengths of a fairly brief trip and of a usual one, or zeros if no animal leaves the colony."""
    at_sea = km.to_numpy() > radius_km
    excursion = positions.run_starts(at_sea).cumsum()[at_sea]
    leaves_colony = km[at_sea].groupby(excursion).max() > TRIP_RADII * radius_km
    if not leaves_colony.any():
        return 0.0, 0.0
    days = pd.Series(positions.day[at_sea]).groupby(excursion)
    lengths = (days.max() - days.min())[leaves_colony]
    # Weighting by fixes keeps a swarm of brief dips from setting the scale.
    weights = days.size()[leaves_colony]
    brief, usual = np.quantile(lengths, [BRIEF_QUANTILE, 0.5], weights=weights, method="inverted_cdf")
    return float(brief), float(usual)
