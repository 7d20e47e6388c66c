"""The classic indices of intensive search, to set beside the partial sum. Each is high where search is intensive."""

import math

import numpy as np
import pandas as pd

from haulout.support.compiling import compiled

FARTHEST_FIXES = 1000  # How far along the track a passage is followed, each way.


def moving_average(speed: np.ndarray, window: int) -> np.ndarray:
    """How far the mean speed in a window of steps lies below that of the whole track."""
    return speed.mean() - _smoothed(speed, window)


def passage_time(points: np.ndarray, day: np.ndarray, radius_km: float, absence_days: float = 0) -> np.ndarray:
    """The log of the time spent crossing a circle round each step's midpoint (Fauchald and Tveraa 2003).

    With `absence_days`, returns to the circle within that time count too (Barraquand and Benhamou 2008).
    """
    out = np.empty(len(day) - 1)
    _time_within(points, day, radius_km, absence_days, out)
    return np.log(out + 1e-9)


def passage_radius(tracks: list[tuple[np.ndarray, np.ndarray]], step_km: float) -> float:
    """The radius at which log first-passage time varies most, which is the scale of intensive search."""
    radii = step_km * 2 ** np.arange(0, 4.1, 0.5)
    return float(max(radii, key=lambda r: sum(passage_time(p[:5000], day[:5000], r).var() for p, day in tracks[:50])))


def fractal_dimension(points: np.ndarray, window: int) -> np.ndarray:
    """The fractal dimension in a sliding window (Tremblay et al. 2007), from rulers of one step and of four."""
    index = np.arange(len(points) - 1)
    before, after = np.maximum(index - 2, 0), np.minimum(index + 2, len(index))
    short = _smoothed(np.linalg.norm(np.diff(points, axis=0), axis=1), window)
    long = _smoothed(np.linalg.norm(points[after] - points[before], axis=1) * 4 / (after - before), window)
    return np.log(4) / np.log(np.clip(long / (short + 1e-12), 2, 4))


def two_groups(index: np.ndarray) -> np.ndarray:
    """Which values lie above the cut that best parts them in two (Otsu's)."""
    ordered = np.sort(index)
    below = np.arange(1, len(index))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(index) - below))
    return index > ordered[between.argmax()]


def _smoothed(values: np.ndarray, window: int) -> np.ndarray:
    return pd.Series(values).rolling(window, center=True, min_periods=1).mean().to_numpy()


@compiled
def _time_within(points: np.ndarray, day: np.ndarray, radius: float, absence: float, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = 0.0
        for way in (1, -1):
            j = i + (way > 0)
            distance, when, outside = 0.0, (day[i] + day[i + 1]) / 2, 0.0
            while 0 <= j < len(day) and abs(j - i) <= FARTHEST_FIXES and outside <= absence:
                squared = 0.0
                for axis in range(3):
                    squared += (points[j, axis] - (points[i, axis] + points[i + 1, axis]) / 2) ** 2
                near, far = min(distance, math.sqrt(squared)), max(distance, math.sqrt(squared))
                inside = 1.0 if far <= radius else 0.0 if near >= radius else (radius - near) / (far - near)
                span = abs(day[j] - when)
                out[i] += inside * span
                outside = 0.0 if squared <= radius**2 else outside + (1 - inside) * span
                distance, when, j = math.sqrt(squared), day[j], j + way
