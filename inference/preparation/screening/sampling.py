"""How often fixes were taken."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.support.times import DAY_SECONDS, days_since_1970

# An interval is on a step if it is within the smaller of these of a multiple of it.
STEP_TOLERANCE_SHARE = 0.02  # of the interval, so that frequent fixes are not all on the step by default
STEP_TOLERANCE_SECONDS = 61  # Times are often saved without their seconds.
OWN_STEP_SHARE = 0.99  # With more of their intervals on it, fixes have a step of their own despite a few strays.
SAME_STEP_SHARE = 1e-3  # Steps that differ by less than this differ only by rounding.
SILENCE_CAP_QUANTILE = 0.98  # Longer intervals weigh no more than this one, so that a few cannot set the silence.

# A burst counts as one fix. Fixes come in bursts if most intervals are brief, but hold little of the time.
BURST_SECONDS = 330
BURST_TIME_SHARE = 0.2
LONGEST_BURST_SECONDS = 900  # on average. Longer runs of frequent fixes are trips, with the time between them cut out.
FEWEST_PAUSES = 20

# A tag keeps to a schedule if enough of its intervals are like those on both sides.
SCHEDULE_TOLERANCE = 0.2  # of an interval: above a receiver's jitter, and below the effect of a missed fix
SCHEDULED_SHARE = 0.25  # Argos passes and surfacings are alike far less often.
SLOW_TIME_QUANTILE = 0.75  # If a tag changes its schedule, a slower one counts when it holds a quarter of the time.
SLOW_TAG_QUANTILE = 0.9  # One slow tag among dozens does not set the step for all.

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
    schedule_days
        By animal, the interval to which its tag was set, if it keeps to one.
    step_days
        The usual interval, to the second.
    share_on_step
        The share of intervals that are multiples of that step.
    all_on_step
        Whether every fix is on that step, ashore too, and no tag was set to a longer one.
    """

    interval_days: float
    silence_days: float
    schedule_days: pd.Series
    step_days: float
    share_on_step: float
    all_on_step: bool

    @classmethod
    def of(cls, fixes: pd.DataFrame, at_sea: np.ndarray | None = None) -> Self:
        """From the fixes, by animal and time. Only those at sea count, if they are known."""
        every_interval = _intervals(fixes)
        if every_interval.empty:
            raise HauloutError(f"{fixes['file'].iloc[0]}: no track has fixes at two different times.")
        by_row = _without_bursts(fixes, every_interval)
        if at_sea is not None and at_sea[by_row.index].any():
            by_row = by_row[at_sea[by_row.index]]
        intervals = by_row.to_numpy()

        median = float(np.quantile(intervals, 0.5, method="lower"))
        weights = np.minimum(intervals, np.quantile(intervals, SILENCE_CAP_QUANTILE))
        tolerance = min(STEP_TOLERANCE_SHARE * median, STEP_TOLERANCE_SECONDS / DAY_SECONDS) + 1e-9
        usual = intervals[np.abs(intervals - median) <= tolerance]
        step = max(round(usual.mean() * DAY_SECONDS), 1) / DAY_SECONDS
        schedules = _schedules(intervals, fixes["animal_id"].iloc[by_row.index])
        return cls(
            interval_days=median,
            silence_days=_time_quantile(intervals, 0.5, weights),
            schedule_days=schedules,
            step_days=step,
            share_on_step=float(_on_step(intervals, step, tolerance).mean()),
            all_on_step=bool(_on_step(every_interval, step, tolerance).all()) and not _slower(schedules.max(), step),
        )

    @property
    def slow_schedule_days(self) -> float:
        """The interval of the slower tags, or 0 if none keeps to a schedule."""
        if self.schedule_days.empty:
            return 0.0
        return float(np.quantile(self.schedule_days, SLOW_TAG_QUANTILE, method="higher"))

    @property
    def has_own_step(self) -> bool:
        return self.share_on_step > OWN_STEP_SHARE and not _slower(self.slow_schedule_days, self.step_days)

    def is_at(self, step_days: float) -> bool:
        """Whether the usual interval is this step, but for rounding."""
        return abs(self.step_days / step_days - 1) < SAME_STEP_SHARE

    def long_gap_days(self, step_days: float, animal: str) -> float:
        """The longest time without a fix across which an animal's track is still followed."""
        usual_days = max(self.interval_days, self.schedule_days.get(animal, 0))
        return max(GAP_STEPS * step_days, GAP_INTERVALS * usual_days)


def _intervals(fixes: pd.DataFrame) -> pd.Series:
    """The days since the last time of the same animal, and trip if the file has trips, by the position of the row."""
    same_track = np.diff(pd.factorize(fixes["animal_id"])[0]) == 0
    if "trip_id" in fixes:
        same_track &= np.diff(pd.factorize(fixes["trip_id"])[0]) == 0
    days = pd.Series(np.diff(days_since_1970(fixes["time"])), pd.RangeIndex(1, len(fixes)))
    return days[same_track & (days > 0)]


def _without_bursts(fixes: pd.DataFrame, intervals: pd.Series) -> pd.Series:
    """The intervals from the start of each burst to the start of the next, if there are bursts."""
    brief = intervals <= BURST_SECONDS / DAY_SECONDS
    pauses = (~brief).sum()
    most_days = min(BURST_TIME_SHARE * intervals.sum(), pauses * LONGEST_BURST_SECONDS / DAY_SECONDS)
    if not FEWEST_PAUSES <= pauses <= brief.sum() or intervals[brief].sum() > most_days:
        return intervals
    starts = np.delete(np.arange(len(fixes)), intervals.index[brief])
    between = _intervals(fixes.filter(["animal_id", "trip_id", "time"]).iloc[starts])
    return between.set_axis(starts[between.index])


def _schedules(intervals: np.ndarray, animals: pd.Series) -> pd.Series:
    alike = np.abs(np.diff(intervals)) <= SCHEDULE_TOLERANCE * intervals[1:]
    scheduled = np.append(False, alike) & np.append(alike, False)
    schedules = {}
    for animal, rows in animals.groupby(animals, sort=False).indices.items():
        if scheduled[rows].mean() >= SCHEDULED_SHARE:
            days = intervals[rows[scheduled[rows]]]
            schedules[animal] = _time_quantile(days, SLOW_TIME_QUANTILE, weights=days)
    return pd.Series(schedules, dtype=float)


def _slower(schedule_days: float, step_days: float) -> bool:
    return bool(schedule_days > (1 + SCHEDULE_TOLERANCE) * step_days)


def _time_quantile(intervals: np.ndarray, share: float, weights: np.ndarray) -> float:
    return float(np.quantile(intervals, share, weights=weights, method="inverted_cdf"))


def _on_step(intervals: np.ndarray, step: float, tolerance: float) -> np.ndarray:
    multiples = np.rint(intervals / step)
    return (multiples >= 1) & (np.abs(intervals - multiples * step) <= tolerance)
