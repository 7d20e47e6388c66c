"""Cutting records into foraging trips.

An *excursion* is any run of positions beyond the colony's radius. A *trip* is an excursion that passes the rules,
extended at each end to the colony itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.inference.preparation.rules import TripRules
from haulout.landscapes.sphere import distance_km
from haulout.support.times import days_since_1970

FEWEST_ROWS = 2  # On a coarse step, a trip of that many fixes may have only its two ends.

# Where a trip starts and ends.
TRAVEL_QUANTILE = 0.9  # of step lengths at sea: how far an animal goes in a step when it is travelling
LEAST_TRAVEL_STEP_KM = 1e-3  # It is divided by, and animals may hardly move.
GAP_TRIP_DIVISOR = 5  # A trip takes in a gap at its end if the trip is this many times as long...
GAP_JOURNEY_FACTOR = 1.5  # ...or if the journey left, with this allowance for a slow animal, would fill the gap.
APPROACH_SHARE = 0.25  # of a travelling step. An animal that closes on the colony more slowly has arrived.
CAME_IN_SHARE = 0.5  # of its farthest distance. Nearer than this, an animal has come most of the way in.
UNCUT_ROWS = 2  # A track that its owner has cut may begin or end with this many rows of dawdling.


def runs(marked: np.ndarray) -> np.ndarray:
    """The start and the stop of each unbroken run of marked rows."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def split(
    tracks: pd.DataFrame, fixes: pd.DataFrame, km: np.ndarray, rules: TripRules, step_days: float, as_given: bool
) -> pd.DataFrame:
    """The rows of regular tracks that belong to trips, with a `trip_id` that numbers them within each animal.

    `km` is each row's distance from its colony. If the tracks are the `fixes` as given, a lone trip has probably
    been cut by its owner, and keeps its ends.
    """
    step_km = distance_km(tracks["lon"], tracks["lat"], tracks["lon"].shift(), tracks["lat"].shift())
    travel_step_km = float(np.fmax(step_km[km > rules.radius_km].quantile(TRAVEL_QUANTILE), LEAST_TRAVEL_STEP_KM))
    finder = _TripFinder(rules, step_days, travel_step_km)
    day = days_since_1970(tracks["time"])
    fix_day = days_since_1970(fixes["time"])
    fix_rows = fixes.groupby("animal_id", sort=False).indices

    trip_rows = []
    trip_ids = []
    for animal, rows in tracks.groupby("animal_id", sort=False).indices.items():
        row_edges = np.append(day[rows] - step_days / 2, np.inf)
        spans = finder.spans(km[rows], fixes_before=np.searchsorted(fix_day[fix_rows[animal]], row_edges))
        if as_given and len(spans) == 1:
            spans = [finder.with_own_ends(*spans[0], step_km.to_numpy()[rows])]
        for number, (first, last) in enumerate(spans, start=1):
            trip_rows.append(rows[first : last + 1])
            trip_ids.append(f"{animal}_{number}")
    on_trips = tracks.iloc[np.concatenate(trip_rows) if trip_rows else []].reset_index(drop=True)
    return on_trips.assign(trip_id=pd.array(trip_ids, "string").repeat([len(rows) for rows in trip_rows]))


@dataclass(frozen=True)
class _TripFinder:
    """Finds the trips in `km`: one animal's distance from the colony at each step, which is NaN in gaps."""

    rules: TripRules
    step_days: float
    travel_step_km: float

    def spans(self, km: np.ndarray, fixes_before: np.ndarray) -> list[tuple[int, int]]:
        """The first and last rows of each trip. `fixes_before` counts the fixes before each row, and then all."""
        spans = []
        previous_last = 0
        for rows in self._excursions(km):
            steps = rows[-1] - rows[0]
            backwards = km[rows[0] :: -1]
            onwards = km[rows[-1] :]
            first = max(rows[0] - self._steps_to_colony(backwards, steps), previous_last)
            last = rows[-1] + self._steps_to_colony(onwards, steps)
            positions = int(np.isfinite(km[first : last + 1]).sum())
            if positions >= FEWEST_ROWS:
                positions = max(positions, fixes_before[rows[-1] + 1] - fixes_before[rows[0]])
            if self.rules.is_trip(km[rows], (last - first) * self.step_days, positions):
                spans.append((int(first), int(last)))
                previous_last = last
        return spans

    def with_own_ends(self, first: int, last: int, step_km: np.ndarray) -> tuple[int, int]:
        """A trip extended to each end of its record, unless the animal spent the time there ashore."""

        def is_under_way(steps: np.ndarray) -> bool:
            return len(steps) <= UNCUT_ROWS or float(np.median(steps)) > APPROACH_SHARE * self.travel_step_km

        if is_under_way(step_km[1 : first + 1]):
            first = 0
        if is_under_way(step_km[last + 1 :]):
            last = len(step_km) - 1
        return first, last

    def _excursions(self, km: np.ndarray) -> Iterator[np.ndarray]:
        """The rows with positions in each excursion. A visit to the colony ends one, whether seen or hidden."""
        seen = np.flatnonzero(np.isfinite(km))
        at_sea = km[seen] > self.rules.radius_km
        for leaves, returns in runs(at_sea):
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
