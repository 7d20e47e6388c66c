"""Gross outliers: fixes that no plausible speed could reach."""

import numpy as np

from haulout.landscapes.sphere import RADIUS_KM, distance_km, unit_vectors
from haulout.support.compiling import allocating

SLOWEST_LIMIT = 15 * 24  # km a day. A resident animal's own speeds would rule out its rare journeys.
LOOK_BACK = 100  # fixes
BREAK_COST = 50  # The fixes that must lie beyond an impossible jump for them to be believed.


def speed_limit(animal: np.ndarray, day: np.ndarray, lon: np.ndarray, lat: np.ndarray, slack_km: np.ndarray) -> float:
    """Three times the speed, in km a day, of the fast 5% of moves. Each is checked against a longer baseline."""

    def speeds(lag: int) -> np.ndarray:
        km = distance_km(lon[:-lag], lat[:-lag], lon[lag:], lat[lag:]) - slack_km[:-lag] - slack_km[lag:]
        days = day[lag:] - day[:-lag]
        return np.divide(km, days, out=np.full(len(km), np.nan), where=(animal[:-lag] == animal[lag:]) & (days > 0))

    steady = np.minimum(speeds(1)[1:-1], speeds(3)) if len(day) > 3 else np.zeros(0)
    steady = steady[np.isfinite(steady)]
    return max(3 * float(np.quantile(steady, 0.95)), SLOWEST_LIMIT) if len(steady) else np.inf


def reachable(day: np.ndarray, lon: np.ndarray, lat: np.ndarray, slack_km: np.ndarray, limit: float) -> np.ndarray:
    """The largest set of one animal's fixes that it could have visited in turn without passing the speed limit."""
    return _longest_chain(day, unit_vectors(lon, lat) * RADIUS_KM, slack_km, min(limit, 1e12))


@allocating
def _longest_chain(day: np.ndarray, points: np.ndarray, slack_km: np.ndarray, limit: float) -> np.ndarray:
    n = len(day)
    score, before, leader = np.ones(n), np.full(n, -1), np.zeros(n, np.int64)
    for i in range(1, n):
        if score[leader[i - 1]] > BREAK_COST:
            score[i], before[i] = score[leader[i - 1]] + 1 - BREAK_COST, leader[i - 1]
        for j in range(i - 1, max(i - LOOK_BACK, 0) - 1, -1):
            if score[leader[j]] + 1 <= score[i]:
                break
            squared = 0.0
            for axis in range(3):
                squared += (points[i, axis] - points[j, axis]) ** 2
            reach = limit * (day[i] - day[j]) + slack_km[i] + slack_km[j]
            gain = 1 - 1e-3 * squared / (reach * reach)  # Between equals, the smaller jump wins.
            if squared <= reach * reach and score[j] + gain > score[i]:
                score[i], before[i] = score[j] + gain, j
        leader[i] = i if score[i] > score[leader[i - 1]] else leader[i - 1]
    keep = np.zeros(n, np.bool_)
    i = leader[n - 1]
    while i >= 0:
        keep[i] = True
        i = before[i]
    return keep
