"""Gross outliers: fixes that no plausible speed could reach. Speeds are in km a day."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from haulout.inference.preparation.filter.unrolling import error_axes
from haulout.landscapes.sphere import RADIUS_KM, distance_km, unit_vectors, wrap
from haulout.support.compiling import allocating
from haulout.support.times import days_since_1970

SLACK_ERRORS = 3  # A fix may be this many standard errors from the truth, so that much of a move is forgiven.
NEST_KM = 0.2  # An idle animal and its fixes wander this far, beyond that slack.
FEWEST_RESTING_FIXES = 3
MINUTES_IN_DAY = 1440
FAST_QUANTILE = 0.95  # of speeds: high enough to be travel, but below the outliers themselves
FEWEST_SPEEDS = 20  # With fewer at sea, that quantile could be an outlier's.
SPEED_MARGIN = 3  # The limit is this many times that speed, since it is meant to catch only gross errors.
SLOWEST_LIMIT = 15 * 24  # A resident animal's own speeds would rule out its rare journeys.
FLIGHT_SHARE = 0.002  # of all moves: less than any bird flies, and more than a tag spends in a car
FASTEST_FLIGHT = 150 * 24  # Anything faster is an aircraft.
NO_LIMIT = 1e12  # stands in for infinity, which would give NaN for two fixes at one time

LOOK_BACK = 100  # The longest run of outliers that a chain can pass over. It keeps the search linear in the fixes.
BREAK_COST = 50  # The fixes that must lie beyond an impossible jump for them to be believed.
JUMP_COST = 1e-3  # Far less than a fix is worth, so that it only decides between chains of equal length.


@dataclass(frozen=True)
class Positions:
    """Fixes as arrays, by animal and time. `slack_km` is how far each may be from the truth."""

    animal: np.ndarray
    day: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    slack_km: np.ndarray

    @classmethod
    def of(cls, fixes: pd.DataFrame) -> Self:
        return cls(
            animal=pd.factorize(fixes["animal_id"])[0],
            day=days_since_1970(fixes["time"]),
            lon=fixes["lon"].to_numpy(),
            lat=fixes["lat"].to_numpy(),
            slack_km=SLACK_ERRORS * np.maximum(*error_axes(fixes).T),
        )

    def __getitem__(self, rows: slice | np.ndarray) -> "Positions":
        return Positions(**{name: values[rows] for name, values in vars(self).items()})

    def rows_by_animal(self) -> list[slice]:
        starts = np.flatnonzero(np.diff(self.animal, prepend=-1))
        return [slice(start, stop) for start, stop in pairwise([*starts, len(self.animal)])]

    def run_starts(self, is_out: np.ndarray) -> np.ndarray:
        """Which fixes are an animal's first, or its first since it went out or came in."""
        return (np.diff(self.animal, prepend=-1) != 0) | np.diff(is_out, prepend=False)

    def km_from(self, row: int) -> np.ndarray:
        return distance_km(self.lon[row], self.lat[row], self.lon, self.lat)

    def rest(self) -> bool:
        """Whether these fixes of one animal are several, and most lie at one spot."""
        return len(self.day) >= FEWEST_RESTING_FIXES and self.away_from_nest().mean() < 0.5

    def away_from_nest(self) -> np.ndarray:
        """Which fixes lie away from their animal's median place. One that is mostly idle has its nest there."""
        away = np.empty(len(self.day), bool)
        for rows in self.rows_by_animal():
            own = self[rows]
            lon = own.lon[0] + np.median(wrap(own.lon - own.lon[0]))
            away[rows] = distance_km(lon, np.median(own.lat), own.lon, own.lat) > NEST_KM + own.slack_km
        return away


def speed_limit(positions: Positions) -> float:
    """A speed far above the animals' own at sea, or infinity if there are too few fixes to tell."""
    # Within a minute, even a flight is lost in the errors.
    positions = positions[np.diff(np.floor(positions.day * MINUTES_IN_DAY), prepend=np.nan) != 0]
    if len(positions.day) <= 3:
        return np.inf
    # An outlier makes a move look fast, but not the longer one from the fix before it to the fix after it.
    single = _speeds(positions, lag=1)
    speeds = np.minimum(single[1:-1], _speeds(positions, lag=3))
    if np.isnan(speeds).all():
        return np.inf
    at_sea = np.isfinite(speeds) & positions.away_from_nest()[1:-2]
    fast = np.quantile(speeds[at_sea if at_sea.sum() >= FEWEST_SPEEDS else np.isfinite(speeds)], FAST_QUANTILE)
    # Rough fixes could fake a flight, so only precise ones can show one.
    flight = _flight_speed(np.where(positions.slack_km[1:] <= NEST_KM, single, np.nan), speeds)
    return max(SPEED_MARGIN * float(fast), SPEED_MARGIN * flight, SLOWEST_LIMIT)


def _flight_speed(single: np.ndarray, speeds: np.ndarray) -> float:
    """A speed that is often kept up for three moves. A bird may fly only 1% of the time, and rest on the water."""
    sustained = np.minimum(speeds, np.minimum(single[:-2], single[2:]))
    sustained = np.sort(sustained[sustained < FASTEST_FLIGHT])
    often = max(FEWEST_SPEEDS, int(FLIGHT_SHARE * len(sustained)))
    return float(sustained[-often]) if len(sustained) > often else 0.0


def reachable(positions: Positions, limit: float) -> np.ndarray:
    """For each animal, the largest set of its fixes that it could have visited in turn within the speed limit."""
    limit = float(min(limit, NO_LIMIT))  # A whole number would be compiled for again.
    chains = []
    for rows in positions.rows_by_animal():
        points = unit_vectors(positions.lon[rows], positions.lat[rows]) * RADIUS_KM
        chains.append(_longest_chain(positions.day[rows], points, positions.slack_km[rows], limit))
    return np.concatenate(chains)


def _speeds(positions: Positions, lag: int) -> np.ndarray:
    """The least speed that takes an animal from each fix to the one `lag` rows on. NaN between animals."""
    start = slice(None, -lag)
    end = slice(lag, None)
    km = distance_km(positions.lon[start], positions.lat[start], positions.lon[end], positions.lat[end])
    km = km - positions.slack_km[start] - positions.slack_km[end]
    days = positions.day[end] - positions.day[start]
    is_move = (positions.animal[start] == positions.animal[end]) & (days > 0)
    return np.divide(km, days, out=np.full(len(km), np.nan), where=is_move)


@allocating
def _longest_chain(day: np.ndarray, points: np.ndarray, slack_km: np.ndarray, limit: float) -> np.ndarray:
    """Dynamic programming over chains of fixes, which score about 1 for each fix that they hold."""
    count = len(day)
    score = np.ones(count)  # of the best chain that ends at each fix
    previous = np.full(count, -1)  # the fix before it in that chain
    leader = np.zeros(count, np.int64)  # the fix with the best score so far
    for i in range(1, count):
        if score[leader[i - 1]] > BREAK_COST:
            score[i] = score[leader[i - 1]] + 1 - BREAK_COST
            previous[i] = leader[i - 1]
        for j in range(i - 1, max(i - LOOK_BACK, 0) - 1, -1):
            if score[leader[j]] + 1 <= score[i]:
                break  # No earlier fix can do better.
            squared_km = 0.0
            for axis in range(3):
                squared_km += (points[i, axis] - points[j, axis]) ** 2
            reach_km = limit * (day[i] - day[j]) + slack_km[i] + slack_km[j]
            gain = 1 - JUMP_COST * squared_km / (reach_km * reach_km)
            if squared_km <= reach_km * reach_km and score[j] + gain > score[i]:
                score[i] = score[j] + gain
                previous[i] = j
        leader[i] = i if score[i] > score[leader[i - 1]] else leader[i - 1]

    in_chain = np.zeros(count, np.bool_)
    i = leader[count - 1]
    while i >= 0:
        in_chain[i] = True
        i = previous[i]
    return in_chain
