"""Leaving out the fixes that cannot be right, and measuring how often the rest were taken."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation.outliers import SPEED_MARGIN, Positions, reachable, speed_limit
from haulout.inference.reading import reasons
from haulout.inference.reading.quality import all_gps
from haulout.inference.reading.reasons import leave_out, usable
from haulout.landscapes.sphere import distance_km
from haulout.support.times import DAY_SECONDS

FEWEST_FIXES = 3  # the fewest that make a turn
FASTEST_LIMIT = 600 * 24  # km a day. It comes from speeds of 200 km/h, which no animal keeps up.

# Somebody has cleaned regular tracks already, so only a very fast and brief spike in them is taken for a slip.
REGULAR_LIMIT_FACTOR = 3
LONGEST_SPIKE = 3  # fixes

# An interval is on a step if it is within the smaller of these of a multiple of it.
STEP_TOLERANCE_SHARE = 0.02  # of the interval, so that frequent fixes are not all on the step by default
STEP_TOLERANCE_SECONDS = 61  # Times are often saved without their seconds.
OWN_STEP_SHARE = 0.99  # With more of their intervals on it, fixes have a step of their own despite a few strays.
SAME_STEP_SHARE = 1e-3  # Steps that differ by less than this differ only by rounding.
SILENCE_CAP_QUANTILE = 0.98  # Longer intervals weigh no more than this one, so that a few cannot set the silence.

# A gap is long if it passes both of these: it is out of scale with the step, and unusual for the tag.
GAP_STEPS = 3
GAP_INTERVALS = 5


@dataclass(frozen=True)
class Sampling:
    """How often fixes were taken.

    Attributes
    ----------
    interval_days
        The median time between fixes.
    silence_days
        Half of the recorded time lies in intervals longer than this.
    step_days
        The usual interval, to the second.
    share_on_step
        The share of intervals that are multiples of that step.
    """

    interval_days: float
    silence_days: float
    step_days: float
    share_on_step: float

    @classmethod
    def of(cls, intervals: np.ndarray) -> Self:
        """From the days between successive fixes."""
        median = float(np.quantile(intervals, 0.5, method="lower"))
        weights = np.minimum(intervals, np.quantile(intervals, SILENCE_CAP_QUANTILE))
        silence = float(np.quantile(intervals, 0.5, weights=weights, method="inverted_cdf"))

        tolerance = min(STEP_TOLERANCE_SHARE * median, STEP_TOLERANCE_SECONDS / DAY_SECONDS) + 1e-9
        usual = intervals[np.abs(intervals - median) <= tolerance]
        step = max(round(usual.mean() * DAY_SECONDS), 1) / DAY_SECONDS
        multiples = np.rint(intervals / step)
        on_step = (multiples >= 1) & (np.abs(intervals - multiples * step) <= tolerance)
        return cls(median, silence, step, float(np.mean(on_step)))

    @property
    def has_own_step(self) -> bool:
        return self.share_on_step > OWN_STEP_SHARE

    def long_gap_days(self, step_days: float) -> float:
        """The longest time without a fix across which a track is still followed."""
        return max(GAP_STEPS * step_days, GAP_INTERVALS * self.interval_days)


@dataclass(frozen=True)
class Cleaned:
    """The usable fixes. They are `regular` if they are precise and all on one step."""

    fixes: pd.DataFrame
    sampling: Sampling
    regular: bool
    speed_limit_km_per_day: float

    def needs_filter(self, step_days: float) -> bool:
        """Whether positions at this step must be estimated, rather than taken as they stand."""
        same_step = abs(self.sampling.step_days / step_days - 1) < SAME_STEP_SHARE
        return not (self.regular and same_step)


def clean(fixes: pd.DataFrame) -> Cleaned:
    """Leave out outliers, and animals with too few fixes, giving the reasons in `fixes`."""
    file = fixes["file"].iloc[0]
    kept = _keep_animals_with_enough_fixes(fixes, file)
    positions = Positions.of(kept)
    sampling = Sampling.of(_intervals(kept, positions, file))
    regular = sampling.share_on_step == 1 and all_gps(kept)

    limit = _plausible_speed_limit(positions, file)
    if regular:
        limit *= REGULAR_LIMIT_FACTOR
    too_fast = ~reachable(positions, limit)
    if regular:
        # The filter would weigh two fixes at one time, but these tracks skip it, so one has to be chosen.
        simultaneous = kept.duplicated(["animal_id", "time"], keep=False)
        if simultaneous.any():
            leave_out(fixes, _worse_of_simultaneous(kept, positions, simultaneous), reasons.SAME_TIME)
        too_fast = _only_spikes(too_fast) & ~simultaneous.to_numpy()
    leave_out(fixes, pd.Series(too_fast, kept.index), reasons.TOO_FAST)
    return Cleaned(_keep_animals_with_enough_fixes(fixes, file), sampling, regular, limit)


def _keep_animals_with_enough_fixes(fixes: pd.DataFrame, file: str) -> pd.DataFrame:
    """Leave out the other animals, and return the rows that are still usable."""
    counts = usable(fixes).groupby(fixes["animal_id"]).transform("sum").fillna(0)
    leave_out(fixes, counts < FEWEST_FIXES, reasons.TOO_FEW_FIXES)
    if not usable(fixes).any():
        raise HauloutError(f"{file}: no animal has the {FEWEST_FIXES} usable fixes that a track needs.")
    return fixes[usable(fixes)]


def _intervals(fixes: pd.DataFrame, positions: Positions, file: str) -> np.ndarray:
    """The days between successive times of one animal, and of one trip if the file has trips."""
    same_track = np.diff(positions.animal) == 0
    if "trip_id" in fixes:
        same_track &= np.diff(pd.factorize(fixes["trip_id"])[0]) == 0
    days = np.diff(positions.day)
    intervals = days[same_track & (days > 0)]
    if not len(intervals):
        raise HauloutError(f"{file}: no track has fixes at two different times.")
    return intervals


def _plausible_speed_limit(positions: Positions, file: str) -> float:
    limit = speed_limit(positions)
    if np.isfinite(limit) and limit > FASTEST_LIMIT:
        km_per_hour = limit / (SPEED_MARGIN * 24)
        raise HauloutError(
            f"{file}: many fixes imply speeds near {km_per_hour:,.0f} km/h, as if several animals "
            "shared one name. Name the right column with --column animal=NAME, and check the dates."
        )
    return limit


def _only_spikes(outlier: np.ndarray) -> np.ndarray:
    """Those outliers that come in short runs."""
    run = np.cumsum(~outlier)
    run_length = np.bincount(run, outlier)[run]
    return outlier & (run_length <= LONGEST_SPIKE)


def _worse_of_simultaneous(fixes: pd.DataFrame, positions: Positions, simultaneous: pd.Series) -> pd.Series:
    """Of each animal's fixes at one time, all but the one that lies best between the undisputed fixes either side."""
    undisputed = fixes[["lon", "lat"]].mask(simultaneous).groupby(positions.animal)
    before = undisputed.ffill().bfill()
    after = undisputed.bfill().ffill()
    km_before = distance_km(positions.lon, positions.lat, before["lon"].to_numpy(), before["lat"].to_numpy())
    km_after = distance_km(positions.lon, positions.lat, after["lon"].to_numpy(), after["lat"].to_numpy())
    best_first = fixes.iloc[np.argsort(km_before + km_after)]
    return best_first.duplicated(["animal_id", "time"])
