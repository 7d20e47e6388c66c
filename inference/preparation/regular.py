"""Fixes to tracks at a regular step, with long gaps left missing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, check_count
from haulout.inference.preparation.filtering import Walk, error_axes
from haulout.inference.preparation.outliers import reachable, speed_limit
from haulout.inference.reading.columns import extra_columns
from haulout.inference.reading.reasons import leave_out
from haulout.landscapes.sphere import distance_km
from haulout.support.times import days_since_1970, from_days, spell_duration

FEWEST_FIXES, LONGEST_SPIKE = 3, 3
FASTEST_LIMIT = 600 * 24  # km a day
ROUND_STEPS = (
    np.array([1 / 60, 1 / 12, 1 / 6, 0.5, 1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440]) / 1440
)
GAP_STEPS, GAP_INTERVALS = 3, 5  # A gap is long if it passes both this many steps and this many usual intervals.


@dataclass(frozen=True)
class Cleaned:
    """The usable fixes, and their timing in days."""

    fixes: pd.DataFrame
    regular: bool  # They are precise and all on the beat, so they need no filter.
    beat: float | None  # a step at which nearly all of them stand
    interval: float  # the median time between fixes
    silence: float  # Half of the recorded time lies in intervals longer than this.
    speed_limit: float

    def stands_at(self, step: float) -> bool:
        return self.regular and abs((self.beat or 0) / step - 1) < 1e-3

    def long_gap(self, step: float) -> float:
        return max(GAP_STEPS * step, GAP_INTERVALS * self.interval)


def clean(fixes: pd.DataFrame) -> Cleaned:
    """Leave out outliers, and animals with too few fixes, giving the reasons in `fixes`."""

    def usable() -> pd.DataFrame:
        counts = (fixes["reason"] == "").groupby(fixes["animal_id"]).transform("sum").fillna(0)
        leave_out(fixes, counts < FEWEST_FIXES, "animal has too few fixes")
        if not (fixes["reason"] == "").any():
            raise HauloutError(
                f"{fixes['file'].iloc[0]}: no animal has the {FEWEST_FIXES} usable fixes that a track needs."
            )
        return fixes[fixes["reason"] == ""]

    kept = usable()
    animal, day = pd.factorize(kept["animal_id"])[0], days_since_1970(kept["time"])
    lon, lat = kept["lon"].to_numpy(), kept["lat"].to_numpy()
    same_animal = np.diff(animal) == 0
    trip = pd.factorize(kept["trip_id"])[0] if "trip_id" in kept else animal
    gaps = np.diff(day)[same_animal & (np.diff(trip) == 0) & (np.diff(day) > 0)]
    if not len(gaps):
        raise HauloutError(f"{fixes['file'].iloc[0]}: no track has fixes at two different times.")
    interval = float(np.quantile(gaps, 0.5, method="lower"))
    beat, on_beat = _beat(gaps, interval)
    regular = on_beat == 1 and (kept["quality"] == "G").all()

    slack = 3 * error_axes(kept).max(axis=1)
    if (limit := speed_limit(animal, day, lon, lat, slack)) > FASTEST_LIMIT and np.isfinite(limit):
        raise HauloutError(
            f"{fixes['file'].iloc[0]}: many fixes imply speeds near {limit / 72:,.0f} km/h, as if several animals "
            "shared one name. Name the right column with --column animal=NAME, and check the dates."
        )
    limit *= 3 if regular else 1  # Somebody has cleaned these already, so only a wild, brief spike is a slip.
    records = np.split(np.arange(len(kept)), np.flatnonzero(~same_animal) + 1)
    wild = ~np.concatenate([reachable(day[r], lon[r], lat[r], slack[r], limit) for r in records])
    if regular:
        run = np.cumsum(~wild)
        wild &= np.bincount(run, wild)[run] <= LONGEST_SPIKE
        if (clash := kept.duplicated(["animal_id", "time"], keep=False)).any():
            sure = kept[["lon", "lat"]].mask(clash).groupby(animal)
            sides = sure.ffill().bfill(), sure.bfill().ffill()
            detour = sum(distance_km(lon, lat, *side.to_numpy().T) for side in sides)
            worse = kept.iloc[np.argsort(detour)].duplicated(["animal_id", "time"])
            leave_out(fixes, worse, "same time as a better fix")
            wild &= ~clash.to_numpy()
    leave_out(fixes, pd.Series(wild, kept.index), "too fast")
    silence = np.quantile(gaps, 0.5, weights=np.minimum(gaps, np.quantile(gaps, 0.98)), method="inverted_cdf")
    return Cleaned(usable(), bool(regular), beat if on_beat > 0.99 else None, interval, float(silence), limit)


def _beat(gaps: np.ndarray, interval: float) -> tuple[float, float]:
    """The usual gap, and the share of gaps that are multiples of it, allowing for times saved without seconds."""
    tolerance = min(0.02 * interval, 61 / 86400) + 1e-9
    step = max(round(gaps[np.abs(gaps - interval) <= tolerance].mean() * 86400), 1) / 86400
    multiples = np.rint(gaps / step)
    return step, float(np.mean((multiples >= 1) & (np.abs(gaps - multiples * step) <= tolerance)))


def choose_step(cleaned: Cleaned, trip_days: float) -> float:
    """The fixes' own step, or else a round one that holds about two of them.

    It is longer where a trip would pass 500 steps, or to span a tag's regular silences if trips keep 25 steps.
    """
    if cleaned.beat:
        return cleaned.beat
    wanted = max(2 * cleaned.interval, trip_days / 500, min(cleaned.silence / 2, trip_days / 25))
    return float(ROUND_STEPS[np.abs(np.log(ROUND_STEPS / wanted)).argmin()])


def regularise(cleaned: Cleaned, step: float) -> pd.DataFrame:
    """Tracks at a regular step. Fixes that already stand at it are kept as they are; others are filtered."""
    as_given = cleaned.stands_at(step)
    fixes = cleaned.fixes
    given_trips = as_given and "trip_id" in fixes and fixes["trip_id"].notna().all()
    records = fixes.groupby(["animal_id", "trip_id"] if given_trips else ["animal_id"], sort=False)
    spans = (records["time"].max() - records["time"].min()) / pd.Timedelta(days=1)
    if spans.max() < step:
        raise HauloutError(
            f"The step, {spell_duration(step)}, is longer than the longest track, {spell_duration(spans.max())}."
        )
    check_count("regular steps", (spans / step + 1).sum(), "Use a longer step.")
    carried = ["animal_id", *(["trip_id"] if given_trips else []), *extra_columns(fixes)]
    walk = None if as_given else Walk.fit(fixes)
    tracks = []
    for _, record in records:
        day = days_since_1970(record["time"])
        if walk is None:
            slot = np.append(0, np.cumsum(np.rint(np.diff(day) / step))).astype(int)
            track = record[["lon", "lat"]].set_axis(slot).reindex(range(slot[-1] + 1))
            days = np.interp(track.index, slot, day)
        else:
            days = day[0] + step * np.arange(int((day[-1] - day[0]) / step + 1e-6) + 1)
            track = walk.locate(record, days)
        before = np.maximum(np.searchsorted(day, days + 1e-7, "right") - 1, 0)
        if walk is not None:
            since, until = days - day[before], np.append(day[1:], day[-1])[before] - days
            long_gap = since + until > cleaned.long_gap(step)
            track.loc[long_gap & (np.minimum(since, until) > step / 2)] = np.nan
        tracks.append(track.assign(time=from_days(days), source=record.index[before]))
    track = pd.concat(tracks, ignore_index=True)
    inherited = fixes.loc[track.pop("source"), [c for c in carried if c not in track]].reset_index(drop=True)
    return pd.concat([track, inherited], axis=1)
