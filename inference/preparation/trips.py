"""Cutting records into foraging trips.

An *excursion* is any run of positions beyond the colony's radius. A *trip* is an excursion that passes the rules,
extended at each end to the colony itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from haulout.inference.preparation.colony import LonLat
from haulout.landscapes.sphere import distance_km
from haulout.support.times import days_since_1970

# The radius within which an animal is ashore.
RANGE_QUANTILE = 0.98  # of an animal's distances from the colony: its range, less any stray fixes
RADIUS_SHARE = 0.03  # of the usual range, so that the radius suits birds and seals alike
RADIUS_MARGIN = 1.5  # The radius must comfortably take in the error of the fixes, and of the colony's position.
NEAR_SHARE = 0.15  # of a range. Within it a trip is at the colony, so a rough colony widens the radius no further.

# What counts as a trip.
TRIP_RADII = 2  # A trip goes this far, so that noise at the edge of the radius makes none.
FAR_RADII = 5  # One that goes this far counts however brief it is.
BRIEF_QUANTILE = 0.25  # of the lengths of excursions: a fairly brief trip
SHORTEST_SHARE = 0.1  # of that length. Anything shorter is a dip beside the colony.
FEWEST_POSITIONS = 4  # the fewest that give two turns
STRAY_RANGES = 3  # Positions that never come within this many usual ranges may be a factory test...
STRAY_POSITIONS = 5 * FEWEST_POSITIONS  # ...unless there are at least this many.

# Where a trip starts and ends.
TRAVEL_QUANTILE = 0.9  # of step lengths at sea: how far an animal goes in a step when it is travelling
LEAST_TRAVEL_STEP_KM = 1e-3  # It is divided by, and animals may hardly move.
GAP_TRIP_DIVISOR = 5  # A trip takes in a gap at its end if the trip is this many times as long...
GAP_JOURNEY_FACTOR = 1.5  # ...or if the journey left, with this allowance for a slow animal, would fill the gap.
APPROACH_SHARE = 0.25  # of a travelling step. An animal that closes on the colony more slowly has arrived.
CAME_IN_SHARE = 0.5  # of its farthest distance. Nearer than this, an animal has come most of the way in.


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
    def from_data(cls, fixes: pd.DataFrame, colony: LonLat, error_km: float, radius_km: float | None) -> Self:
        """Rules at the scale of the trips, and no finer than the fixes or the colony's position allow."""
        km = distance_km(*colony, fixes["lon"], fixes["lat"])
        by_animal = km.groupby(fixes["animal_id"])
        usual_km = by_animal.quantile(RANGE_QUANTILE).median()
        if radius_km is None:
            radius_km = _choose_radius(usual_km, nearest_km=by_animal.min().median(), error_km=error_km)
        brief_days, usual_days = _brief_and_usual_days(fixes, km, radius_km)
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
        stray = km.min() > STRAY_RANGES * self.usual_km and positions < STRAY_POSITIONS
        return leaves_colony and substantial and positions >= FEWEST_POSITIONS and not stray


def _choose_radius(usual_km: float, nearest_km: float, error_km: float) -> float:
    """To two figures. How near the animals come, `nearest_km`, shows how rough the colony's position is."""
    for_range = RADIUS_SHARE * usual_km
    for_rough_colony = min(RADIUS_MARGIN * nearest_km, NEAR_SHARE * usual_km)
    for_rough_fixes = RADIUS_MARGIN * error_km
    return float(f"{max(for_range, for_rough_colony, for_rough_fixes):.2g}")


def _brief_and_usual_days(fixes: pd.DataFrame, km: pd.Series, radius_km: float) -> tuple[float, float]:
    """The lengths of a fairly brief trip and of a usual one, or zeros if no animal leaves the colony."""
    at_sea = km > radius_km
    new_animal = np.diff(pd.factorize(fixes["animal_id"])[0], prepend=-1) != 0
    excursion = (new_animal | (at_sea != at_sea.shift(fill_value=False))).cumsum()
    leaves_colony = km[at_sea].groupby(excursion).max() > TRIP_RADII * radius_km
    if not leaves_colony.any():
        return 0.0, 0.0
    days = pd.Series(days_since_1970(fixes["time"]), fixes.index)[at_sea].groupby(excursion)
    lengths = (days.max() - days.min())[leaves_colony]
    # Weighting by fixes keeps a swarm of brief dips from setting the scale.
    weights = days.size()[leaves_colony]
    brief, usual = np.quantile(lengths, [BRIEF_QUANTILE, 0.5], weights=weights, method="inverted_cdf")
    return float(brief), float(usual)


def split(
    tracks: pd.DataFrame, colony: LonLat, rules: TripRules, step_days: float, keep_lone_trip_whole: bool
) -> pd.DataFrame:
    """The rows of regular tracks that belong to trips, with a `trip_id` that numbers them within each animal.

    With `keep_lone_trip_whole`, an animal that makes just one trip keeps all its rows.
    """
    km = distance_km(*colony, tracks["lon"].to_numpy(), tracks["lat"].to_numpy())
    finder = _TripFinder(rules, step_days, _travel_step_km(tracks, at_sea=km > rules.radius_km))
    trip_rows = []
    trip_ids = []
    for animal, rows in tracks.groupby("animal_id", sort=False).indices.items():
        spans = finder.spans(km[rows])
        if keep_lone_trip_whole and len(spans) == 1:
            spans = [(0, len(rows) - 1)]
        for number, (first, last) in enumerate(spans, start=1):
            trip_rows.append(rows[first : last + 1])
            trip_ids.append(f"{animal}_{number}")
    on_trips = tracks.iloc[np.concatenate(trip_rows) if trip_rows else []].reset_index(drop=True)
    return on_trips.assign(trip_id=pd.array(trip_ids, "string").repeat([len(rows) for rows in trip_rows]))


def _travel_step_km(tracks: pd.DataFrame, at_sea: np.ndarray) -> float:
    step_km = distance_km(tracks["lon"], tracks["lat"], tracks["lon"].shift(), tracks["lat"].shift())
    return float(np.fmax(step_km[at_sea].quantile(TRAVEL_QUANTILE), LEAST_TRAVEL_STEP_KM))


@dataclass(frozen=True)
class _TripFinder:
    """Finds the trips in `km`: one animal's distance from the colony at each step, which is NaN in gaps."""

    rules: TripRules
    step_days: float
    travel_step_km: float

    def spans(self, km: np.ndarray) -> list[tuple[int, int]]:
        """The first and last rows of each trip."""
        spans = []
        previous_last = 0
        for rows in self._excursions(km):
            steps = rows[-1] - rows[0]
            backwards = km[rows[0] :: -1]
            onwards = km[rows[-1] :]
            first = max(rows[0] - self._steps_to_colony(backwards, steps), previous_last)
            last = rows[-1] + self._steps_to_colony(onwards, steps)
            positions = int(np.isfinite(km[first : last + 1]).sum())
            if self.rules.is_trip(km[rows], (last - first) * self.step_days, positions):
                spans.append((int(first), int(last)))
                previous_last = last
        return spans

    def _excursions(self, km: np.ndarray) -> Iterator[np.ndarray]:
        """The rows with positions in each excursion. A visit to the colony ends one, whether seen or hidden."""
        seen = np.flatnonzero(np.isfinite(km))
        at_sea = km[seen] > self.rules.radius_km
        crossings = np.flatnonzero(np.diff(at_sea, prepend=False, append=False))
        for leaves, returns in crossings.reshape(-1, 2):
            rows = seen[leaves:returns]
            yield from np.split(rows, self._hidden_visits(rows, km[rows]))

    def _hidden_visits(self, rows: np.ndarray, km: np.ndarray) -> np.ndarray:
        """Which of these positions at sea follow a gap that plainly hides a visit to the colony.

        There was time to get there and back, and either the animal had come most of the way in and then went out
        again, or the gap is longer than the usual trip.
        """
        gap_steps = np.diff(rows)
        km_before = km[:-1]
        km_after = km[1:]
        round_trip_km = km_before + km_after - 2 * self.rules.radius_km
        time_enough = (gap_steps > 1) & (gap_steps * self.travel_step_km >= round_trip_km)

        farthest_before = np.maximum.accumulate(km_before)
        farthest_after = np.maximum.accumulate(km_after[::-1])[::-1]
        came_in = (km_before < CAME_IN_SHARE * farthest_before) & (km_after < CAME_IN_SHARE * farthest_after)
        outlasts_trip = gap_steps * self.step_days > self.rules.usual_days
        return np.flatnonzero(time_enough & (came_in | outlasts_trip)) + 1

    def _steps_to_colony(self, km: np.ndarray, trip_steps: int) -> int:
        """How many rows past its last position at sea, `km[0]`, a trip runs on to reach the colony itself.

        It crosses a gap to a position ashore only if the gap is short beside the trip or beside the journey left.
        """
        longest_gap = int(max(trip_steps / GAP_TRIP_DIVISOR, GAP_JOURNEY_FACTOR * km[0] / self.travel_step_km))
        seen_ahead = np.flatnonzero(np.isfinite(km[1 : longest_gap + 2])) + 1
        if not len(seen_ahead) or km[seen_ahead[0]] > self.rules.radius_km:
            return 0
        row = int(seen_ahead[0])
        while row + 1 < len(km) and km[row + 1] < km[row] - APPROACH_SHARE * self.travel_step_km:
            row += 1
        return row
