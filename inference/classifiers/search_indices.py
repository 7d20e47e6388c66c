"""The classic indices of intensive search, to set beside the partial sum. Each is high where search is intensive.

`points` are a path's positions in three dimensions, in km, and `day` is the time at each.
"""

import math

import numpy as np
import pandas as pd

from haulout.support.compiling import compiled

FARTHEST_FIXES = 1000  # A passage is followed this far each way, so that a resting animal cannot make it quadratic.
LEAST_PASSAGE_DAYS = 1e-9  # The logarithm needs a time above zero.

# The radius is chosen by trying each of these, on a sample that bounds the time that it takes.
RADII_IN_STEPS = 2 ** np.arange(0, 4.1, 0.5)  # 1 to 16 mean steps: a smaller circle would hold no track
SAMPLE_PATHS = 50
SAMPLE_FIXES = 5000  # of each path

RULER_STEPS = 4  # The long ruler is centred on a step, and has to fit inside a short window.
LEAST_STEP_KM = 1e-12  # It is divided by, and an animal may be still.


def moving_average(speed: np.ndarray, window: int) -> np.ndarray:
    """How far the mean speed in a window of steps lies below that of the whole track."""
    return speed.mean() - _window_mean(speed, window)


def passage_time(points: np.ndarray, day: np.ndarray, radius_km: float, absence_days: float = 0) -> np.ndarray:
    """The log of the time spent crossing a circle round each step's midpoint (Fauchald and Tveraa 2003).

    With `absence_days`, returns to the circle within that time count too (Barraquand and Benhamou 2008).
    """
    days_within = np.empty(len(day) - 1)
    _time_within(points, day, radius_km, absence_days, days_within)
    return np.log(days_within + LEAST_PASSAGE_DAYS)


def passage_radius(paths: list[tuple[np.ndarray, np.ndarray]], step_km: float) -> float:
    """The radius at which log first-passage time varies most, which is the scale of intensive search."""
    sample = [(points[:SAMPLE_FIXES], day[:SAMPLE_FIXES]) for points, day in paths[:SAMPLE_PATHS]]
    radii_km = step_km * RADII_IN_STEPS
    variances = [sum(passage_time(points, day, radius_km).var() for points, day in sample) for radius_km in radii_km]
    return float(radii_km[np.argmax(variances)])


def fractal_dimension(points: np.ndarray, window: int) -> np.ndarray:
    """The fractal dimension in a sliding window (Tremblay et al. 2007), from rulers of one step and of four."""
    steps = np.arange(len(points) - 1)
    ruler_start = np.maximum(steps - RULER_STEPS // 2, 0)
    ruler_end = np.minimum(steps + RULER_STEPS // 2, len(steps))
    step_km = np.linalg.norm(np.diff(points, axis=0), axis=1)
    # At the ends of the path the long ruler is cut short, so it is scaled back up.
    ruler_km = np.linalg.norm(points[ruler_end] - points[ruler_start], axis=1) * RULER_STEPS / (ruler_end - ruler_start)
    ratio = _window_mean(ruler_km, window) / (_window_mean(step_km, window) + LEAST_STEP_KM)
    # These limits keep the dimension between that of a plane and that of a line.
    return np.log(RULER_STEPS) / np.log(np.clip(ratio, math.sqrt(RULER_STEPS), RULER_STEPS))


def above_otsu_cut(index: np.ndarray) -> np.ndarray:
    """Which values lie above the cut that leaves the most variance between the two groups."""
    ordered = np.sort(index)
    count_below = np.arange(1, len(index))
    count_above = len(index) - count_below
    between_groups = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (count_below * count_above)
    return index > ordered[between_groups.argmax()]


def _window_mean(values: np.ndarray, window: int) -> np.ndarray:
    return pd.Series(values).rolling(window, center=True, min_periods=1).mean().to_numpy()


@compiled
def _time_within(
    points: np.ndarray, day: np.ndarray, radius_km: float, absence_days: float, days_within: np.ndarray
) -> None:
    """From each step's midpoint, follow the path each way until it has been outside the circle for too long."""
    for step in range(len(days_within)):
        days_within[step] = 0.0
        for direction in (1, -1):
            fix = step + 1 if direction > 0 else step
            previous_km = 0.0
            previous_day = (day[step] + day[step + 1]) / 2
            days_outside = 0.0
            while 0 <= fix < len(day) and abs(fix - step) <= FARTHEST_FIXES and days_outside <= absence_days:
                squared_km = 0.0
                for axis in range(3):
                    squared_km += (points[fix, axis] - (points[step, axis] + points[step + 1, axis]) / 2) ** 2
                km = math.sqrt(squared_km)

                # Distance from the centre is taken to change evenly along the leg to this fix.
                near_km = min(previous_km, km)
                far_km = max(previous_km, km)
                if far_km <= radius_km:
                    share_inside = 1.0
                elif near_km >= radius_km:
                    share_inside = 0.0
                else:
                    share_inside = (radius_km - near_km) / (far_km - near_km)

                leg_days = abs(day[fix] - previous_day)
                days_within[step] += share_inside * leg_days
                days_outside = 0.0 if squared_km <= radius_km**2 else days_outside + (1 - share_inside) * leg_days
                previous_km = km
                previous_day = day[fix]
                fix += direction
