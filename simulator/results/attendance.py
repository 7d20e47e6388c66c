"""Attendance at the colony through a season of repeated trips, simulated and observed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from haulout.inference.model.fitted import Model
from haulout.simulator.engine.arrays import AT_SEA, REMOVED
from haulout.simulator.results.visits import ColonyRun, share_of
from haulout.support.times import YEAR_DATES, days_since_1970, from_days, year_dates

COLUMNS = ["colony", "date", "ashore_share", "observed_ashore_share", "observed_animal_days"]
LEAST_DAYS = 1e-6  # Less time than this on a date is only rounding.


class Cycles(NamedTuple):
    """Trips, each with the stay ashore that follows it: the days on which they leave, return and leave again."""

    departures: np.ndarray
    returns: np.ndarray
    ends: np.ndarray

    @classmethod
    def observed(cls, model: Model) -> "Cycles":
        """Only whole cycles count. A tag's record starts and ends with a trip, and would otherwise favour the sea."""
        trips = model.observed.dropna(subset="ashore_days")
        departures = days_since_1970(trips["start"])
        returns = departures + trips["duration_days"].to_numpy()
        return cls(departures, returns, returns + trips["ashore_days"].to_numpy(float))

    @classmethod
    def simulated(cls, run: ColonyRun) -> "Cycles":
        """A seal's last stay never ends, unless the seal was removed."""
        trips = run.records.trips
        returns = trips["departure"] + trips["steps"] * run.simulator.model.step
        has_next = np.append(np.diff(trips["seal"]) == 0, False)
        last_ends = np.where(np.isin(trips["outcome"], (AT_SEA, REMOVED)), returns, np.inf)
        return cls(trips["departure"], returns, np.where(has_next, np.roll(trips["departure"], -1), last_ends))

    @classmethod
    def pooled(cls, cycles: list["Cycles"]) -> "Cycles":
        return cls(*map(np.concatenate, zip(*cycles, strict=True)))

    def take(self, rows: np.ndarray) -> "Cycles":
        return Cycles(*(days[rows] for days in self))

    @property
    def trips_a_day(self) -> float:
        return float(1 / np.mean(self.ends - self.departures))

    @property
    def stay_days(self) -> float:
        return float(np.mean(self.ends - self.returns))

    def daily(self, first: float, last: float) -> tuple[np.ndarray, np.ndarray]:
        """Animal-days ashore and in all, between two times, on each of the dates that those span."""
        departures, returns, ends = (_time_after(days, first, last) for days in self)
        whole = departures - ends
        return np.maximum(returns - ends, 0), np.where(whole > LEAST_DAYS, whole, np.nan)


def whole_cycles(run: ColonyRun) -> Cycles:
    """The simulated cycles that were followed by another trip."""
    trips = run.records.trips
    return Cycles.simulated(run).take(np.flatnonzero((np.diff(trips["seal"]) == 0) & (trips["steps"][1:] > 0)))


def attendance_table(runs: list[ColonyRun]) -> pd.DataFrame:
    """By colony and date. It is empty unless trips repeat."""
    tables = [_attendance(run) for run in runs if run.simulator.departures.repeat]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _attendance(run: ColonyRun) -> pd.DataFrame:
    """From the season's first departure to its last."""
    first, last = run.simulator.departures.season
    last = min(last, run.stopped_on or last)
    joined = np.broadcast_to(run.joined_on, len(run.first_days))
    before_first_trips = Cycles(joined, joined, run.first_days)
    ashore, whole = Cycles.pooled([before_first_trips, Cycles.simulated(run)]).daily(first, last)
    dates = np.floor(first) + np.arange(len(whole))
    tagged_ashore, tagged_whole = _observed_by_year_date(run)[:, year_dates(dates.astype(int))]
    values = run.name, from_days(dates), share_of(ashore, whole), share_of(tagged_ashore, tagged_whole), tagged_whole
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True))).dropna(subset="ashore_share")


def _observed_by_year_date(run: ColonyRun) -> np.ndarray:
    """Animal-days ashore and in all, with the tagged years pooled. An untagged colony has none."""
    cycles = Cycles.observed(run.simulator.model) if not run.is_untagged else None
    if cycles is None or not len(cycles.ends):
        return np.zeros((2, YEAR_DATES))
    first = cycles.departures.min()
    days = np.nan_to_num(cycles.daily(first, cycles.ends.max()))
    dates = year_dates(int(np.floor(first)) + np.arange(days.shape[1]))
    return np.array([np.bincount(dates, part, YEAR_DATES) for part in days])


def _time_after(events: np.ndarray, first: float, last: float) -> np.ndarray:
    """On each date from one time to another: the time that follows some events, added up, and counted to midnight."""
    dates = int(np.floor(last) - np.floor(first)) + 1
    whole, part = np.divmod(np.clip(events, first, last) - np.floor(first), 1)
    date = whole.astype(int)
    return np.bincount(date, minlength=dates).cumsum() - np.bincount(date, part, dates)
