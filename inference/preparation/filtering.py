"""Noisy, irregular fixes to positions with standard errors at any times.

Each track is unrolled onto a plane, one great-circle leg at a time, so that no map projection distorts it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.inference.preparation import kalman
from haulout.landscapes.sphere import arrival_bearing, course, destination, wrap_angle
from haulout.support.times import days_since_1970

# Starting scales of error in km, east-west then north-south. All but GPS are then estimated from the data.
CLASS_ERRORS = {
    "G": (0.03, 0.03),
    "3": (0.3, 0.2),
    "2": (0.5, 0.35),
    "1": (1.0, 0.7),
    "0": (3.0, 2.0),
    "A": (2.0, 1.5),
    "B": (5.0, 3.5),
}
TAIL_DEGREES = 3.0  # of freedom, in the t distribution of Argos errors
PRIOR_FIXES = 10  # How many fixes' worth of weight the starting scales carry.
FITTING_FIXES, FITTING_BLOCK = 20_000, 500
ROUNDS = 8


def error_axes(fixes: pd.DataFrame) -> np.ndarray:
    """Each fix's stated standard error along its major and minor axes, in km."""
    table = np.array(list(CLASS_ERRORS.values()))
    by_class = table[pd.Categorical(fixes["quality"], list(CLASS_ERRORS)).codes]
    ellipse = np.hypot(fixes[["semi_major", "semi_minor"]].to_numpy() / np.sqrt(2), 0.1)  # Argos gives √2 sigma.
    return np.where(np.isnan(ellipse), by_class, ellipse)


@dataclass(frozen=True)
class Unrolled:
    """Fixes in the plane. `twist` is the angle from the plane's y axis to north at each."""

    day: np.ndarray
    interval: np.ndarray
    xy: np.ndarray
    twist: np.ndarray
    axes: np.ndarray
    directions: np.ndarray  # (fix, major or minor, x or y)
    group: np.ndarray

    @classmethod
    def of(cls, fixes: pd.DataFrame, first: np.ndarray) -> "Unrolled":
        lon, lat, day = fixes["lon"].to_numpy(), fixes["lat"].to_numpy(), days_since_1970(fixes["time"])
        legs = lon[:-1], lat[:-1], lon[1:], lat[1:]
        km, bearing = course(*legs)
        km *= ~first[1:]
        twist = np.append(0, np.cumsum(wrap_angle(bearing - arrival_bearing(*legs)) * (km > 0)))
        moves = km[:, None] * np.column_stack([np.sin(bearing + twist[:-1]), np.cos(bearing + twist[:-1])])
        major = fixes["orientation"].fillna(np.pi / 2).to_numpy() + twist
        directions = np.array([[np.sin(major), np.cos(major)], [np.cos(major), -np.sin(major)]]).transpose(2, 0, 1)
        group = (
            pd.Categorical(fixes["quality"], list(CLASS_ERRORS)).codes
            + len(CLASS_ERRORS) * fixes["orientation"].notna()
        )
        xy = np.vstack([[0, 0], np.cumsum(moves, axis=0)])
        interval = np.where(first, np.nan, np.diff(day, prepend=0))
        return cls(day, interval, xy, twist, error_axes(fixes), directions, group.to_numpy())

    def noise(self, variances: np.ndarray) -> np.ndarray:
        """(var x, cov xy, var y) from variances along the major and minor axes."""
        x, y = self.directions[:, 0].T
        major, minor = variances.T
        return np.column_stack([major * x * x + minor * y * y, (major - minor) * x * y, major * y * y + minor * x * x])

    def misfit(self, smoothed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along each axis, the squared residual and the variance of the smoothed position."""
        x, y = self.directions[..., 0], self.directions[..., 1]
        residual = self.xy - smoothed[:, :2]
        spread = smoothed[:, 2:3] * x * x + 2 * smoothed[:, 3:4] * x * y + smoothed[:, 4:5] * y * y
        return (residual[:, :1] * x + residual[:, 1:] * y) ** 2, spread

    def weights(self, scaled_misfit: np.ndarray) -> np.ndarray:
        """The t distribution's weight for each Argos fix: the worse it fits, the less it counts."""
        return np.where(self.group == 0, 1, (TAIL_DEGREES + 2) / (TAIL_DEGREES + scaled_misfit.sum(axis=1)))[:, None]


@dataclass(frozen=True)
class Walk:
    """A correlated random walk and the error of each class of fix, shared by all animals."""

    memory_days: float
    speed_km_per_day: float
    error_scales: np.ndarray  # Factors on the stated variances, by class and axis.

    @classmethod
    def fit(cls, fixes: pd.DataFrame) -> "Walk":
        """Alternate between the walk's likelihood and the errors' weights and scales."""
        block = np.arange(len(fixes)) // FITTING_BLOCK
        sample = np.flatnonzero(block % -(-len(fixes) // FITTING_FIXES) == 0)
        fixes = fixes.iloc[sample]
        first = (np.diff(pd.factorize(fixes["animal_id"])[0], prepend=-1) != 0) | (np.diff(sample, prepend=-1) > 1)
        track = Unrolled.of(fixes, first)
        moving = track.interval > 0
        speeds = np.hypot(*np.diff(track.xy, axis=0, prepend=0)[moving].T) / track.interval[moving]
        usual = np.median(track.interval[moving])
        walk = np.log([3 * usual, np.quantile(speeds, 0.6) + 1e-3])
        limits = np.array([[np.log(usual / 100), -10], [np.log(usual * 1e4), 15]])
        scales, weights = np.ones((2 * len(CLASS_ERRORS), 2)), np.ones((len(fixes), 1))
        for _ in range(ROUNDS):
            variances = track.axes**2 * scales[track.group]
            noise = track.noise(variances / weights)
            walk = _improve(walk, limits, track, noise)
            squared, spread = track.misfit(kalman.smooth(track.interval, track.xy, noise, *np.exp(walk)))
            freedom = 1 - weights * spread / variances
            weights = track.weights((squared + spread) / variances)
            seen, free = np.zeros((2, *scales.shape))
            np.add.at(seen, track.group, weights * squared / track.axes**2)
            np.add.at(free, track.group, freedom)
            scales[1:] = ((seen + PRIOR_FIXES) / (free + PRIOR_FIXES))[1:]
        return cls(float(np.exp(walk[0])), float(np.exp(walk[1])), scales)

    def locate(self, fixes: pd.DataFrame, days: np.ndarray) -> pd.DataFrame:
        """One animal's positions on days (from 1970) within its record, with their error covariance in km."""
        track = Unrolled.of(fixes, np.arange(len(fixes)) == 0)
        walk = self.memory_days, self.speed_km_per_day
        variances = track.axes**2 * self.error_scales[track.group]
        noise = track.noise(variances)
        for _ in range(ROUNDS if track.group.any() else 0):
            misfit = sum(track.misfit(kalman.smooth(track.interval, track.xy, noise, *walk)))
            noise = track.noise(variances / track.weights(misfit / variances))

        slots = np.maximum(np.searchsorted(track.day, days, "right"), 1)
        interval = np.maximum(np.diff(np.insert(track.day, slots, days), prepend=np.nan), 0)
        xy, noise = (np.insert(values, slots, np.nan, axis=0) for values in (track.xy, noise))
        wanted = slots + np.arange(len(days))
        x, y, xx, both, yy = kalman.smooth(interval, xy, noise, *walk)[wanted].T
        if track.group.any():  # A t-distributed fix holds less information than its weight says.
            noise[np.isfinite(noise[:, 0])] *= np.where(track.group, (TAIL_DEGREES + 4) / (TAIL_DEGREES + 2), 1)[
                :, None
            ]
            xx, both, yy = kalman.smooth(interval, xy, noise, *walk)[wanted, 2:].T

        anchor = slots - 1
        dx, dy = x - track.xy[anchor, 0], y - track.xy[anchor, 1]
        start = fixes["lon"].to_numpy()[anchor], fixes["lat"].to_numpy()[anchor]
        km, direction = np.hypot(dx, dy), np.arctan2(dx, dy)
        lon, lat = destination(*start, direction - track.twist[anchor], km)
        twist = np.where(km > 1e-3, direction - arrival_bearing(*start, lon, lat), track.twist[anchor])
        sin, cos = np.sin(twist), np.cos(twist)
        east = np.sqrt(np.maximum(xx * cos**2 - 2 * both * sin * cos + yy * sin**2, 1e-12))
        north = np.sqrt(np.maximum(xx * sin**2 + 2 * both * sin * cos + yy * cos**2, 1e-12))
        correlation = ((xx - yy) * sin * cos + both * (cos**2 - sin**2)) / (east * north)
        return pd.DataFrame(
            {"lon": lon, "lat": lat, "se_east_km": east, "se_north_km": north, "se_correlation": correlation}
        )


def _improve(walk: np.ndarray, limits: np.ndarray, track: Unrolled, noise: np.ndarray) -> np.ndarray:
    """Two Newton steps on the logarithms of memory and speed, by finite differences."""

    def height(point: np.ndarray) -> float:
        return kalman.log_likelihood(track.interval, track.xy, noise, *np.exp(point))

    here = height(walk)
    for _ in range(2):
        h = 1e-2
        up, down = (np.array([height(walk + sign * h * axis) for axis in np.eye(2)]) for sign in (1, -1))
        bend = np.diag(2 * here - up - down) + (1 - np.eye(2)) * (up.sum() - here - height(walk + h))
        sizes, axes = np.linalg.eigh(bend / h**2)
        move = axes @ np.clip(axes.T @ (up - down) / (2 * h) / (np.abs(sizes) + 1e-6), -1.5, 1.5)
        for trial in (np.clip(walk + move * share, *limits) for share in (1, 0.3, 0.1)):
            if (reached := height(trial)) > here:
                walk, here = trial, reached
                break
    return walk
