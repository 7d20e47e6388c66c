"""When, and on what bearing, simulated seals leave."""

import datetime
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, field_validator
from scipy import special

from haulout.errors import HauloutError, unknown
from haulout.inference.model.fitted import Model
from haulout.simulator.engine.draws import uniform
from haulout.support.settings import Settings
from haulout.support.times import YEAR_DAYS, days_since_1970

TRIP, DATE, BEARING, STATE, ASHORE, OWN_TRIP, REACH = range(2**40, 2**40 + 7)  # counters, far from those of any step


class Departures(Settings):
    """Changes to the fitted trips' departures.

    Attributes
    ----------
    year
        The year of the season's first departure. By default, that of the season with most fitted trips.
    date, bearing
        One date, or one bearing in degrees, for every seal.
    shift_days
        Days to add to every departure.
    mix
        The population's shares by a per-animal covariate, such as ``{"sex": {"female": 0.7, "male": 0.3}}``.
    repeat, until
        Whether seals go out again after time ashore, and the last day on which they do.
    """

    year: int | None = Field(default=None, ge=1900, le=2200)
    date: datetime.datetime | None = None
    bearing: float | None = None
    shift_days: float = Field(default=0, ge=-366, le=366)
    mix: dict[str, dict[str, NonNegativeFloat]] = {}
    repeat: bool | None = None
    until: datetime.datetime | None = None

    @field_validator("date", "until", mode="before")
    @classmethod
    def _year_first(cls, time: Any) -> Any:
        if time is not None and not re.match(r"\d{4}-\d\d-\d\d", str(time)):
            raise HauloutError(f"Write the date '{time}' year first, like 2015-02-20.")
        return time

    @field_validator("date", "until")
    @classmethod
    def _utc(cls, time: datetime.datetime | None) -> datetime.datetime | None:
        if time and not 1900 <= time.year <= 2200:
            raise HauloutError("Write a date between 1900 and 2200, like 2015-02-20.")
        return time.astimezone(datetime.UTC).replace(tzinfo=None) if time and time.tzinfo else time


def one_season(model: Model, year: int | None = None) -> tuple[np.ndarray, int]:
    """The fitted trips' start days (from 1970), moved by whole years onto one season, and that season's year."""
    starts = [trip.start for trip in model.trips]
    days = days_since_1970(starts)
    seasons = np.floor((days - model.site.season_start) / YEAR_DAYS).astype(int)
    earliest = np.where([trip.departed for trip in model.trips], model.site.day_of_season(days), np.inf).argmin()
    labels = seasons + starts[earliest].year - seasons[earliest]
    year = year or int(np.bincount(labels).argmax())
    moved = [
        pd.Timestamp(start) + pd.DateOffset(years=int(year - label))
        for start, label in zip(starts, labels, strict=True)
    ]
    return days_since_1970(moved), year


@dataclass(frozen=True)
class Schedule:
    """The pool of observed trips from which departures are drawn. Days are counted from 1970."""

    days: np.ndarray
    dated: np.ndarray
    bearings: np.ndarray
    concentration: float
    reaches_km: np.ndarray
    reach_spread: float
    weights: np.ndarray
    animals: np.ndarray
    ashore: np.ndarray  # empty unless trips repeat
    cycle_days: float
    season: tuple[float, float]  # the first and last day on which a seal can leave
    season_zero: float

    @classmethod
    def of(cls, model: Model, options: Departures) -> "Schedule":
        trips, (days, _) = model.observed, one_season(model, options.year)
        dated, weights = trips["departed"].to_numpy(), _mixed(model, options.mix)
        if options.date and options.year not in (None, options.date.year):
            raise HauloutError("A departure date fixes the year, so give one or the other.")
        if options.date:
            days, dated = days_since_1970([options.date] * len(days)), np.ones(len(days), bool)
        if not dated.any():
            raise HauloutError("No fitted trip was seen to leave the colony, so give a departure date.")
        first, last = days[dated].min(), days[dated].max()
        zero = first - model.site.day_of_season(first)
        ashore = trips["ashore_days"].dropna().to_numpy(float) if options.repeat else np.zeros(0)
        if options.repeat and not len(ashore):
            raise HauloutError("Trips cannot repeat: no fitted animal was seen ashore between two trips.")
        cycle = float(trips["duration_days"].mean() + (ashore.mean() if len(ashore) else 0))
        unseen = np.diff(np.sort(days[dated])).max(initial=0)
        if options.repeat and ((options.date and not options.until) or unseen > max((last - first) / 3, 2 * cycle)):
            cause = (
                ""
                if options.date
                else (f"No tagged animal left during {unseen:.0f} days of the season that they span. ")
            )
            raise HauloutError(
                f"{cause}State the season of repeated trips with --departure and --until; in a study, with "
                "departures.date and departures.until."
            )
        if options.until and not options.repeat:
            raise HauloutError("`until` ends a season of repeated trips, so it needs repeat = true.")
        if options.until and not first <= (last := days_since_1970([options.until])[0]) <= first + 3660:
            raise HauloutError(
                f"`until` must fall within ten years after the first departure, {np.datetime64(int(first), 'D')}."
            )
        return cls(
            days + options.shift_days,
            dated,
            np.radians(trips["bearing"].to_numpy() if options.bearing is None else np.full(len(days), options.bearing)),
            model.bearing_concentration if options.bearing is None else np.inf,
            trips["reach_km"].to_numpy(),
            model.reach_spread,
            weights,
            pd.factorize(trips["animal"])[0],
            ashore,
            cycle,
            (first + options.shift_days, last + options.shift_days),
            zero,
        )

    def reweighted(self, refit: Model, options: Departures) -> "Schedule":
        """The schedule of a refit to resampled animals."""
        ashore = np.array([trip.ashore_days for trip in refit.trips], float)
        ashore = ashore.repeat(np.array(refit.counts)[self.animals] if refit.counts else 1)
        ashore = ashore[np.isfinite(ashore)]
        return replace(
            self,
            reach_spread=refit.reach_spread,
            weights=_mixed(refit, options.mix),
            ashore=ashore if options.repeat and len(ashore) else self.ashore,
            concentration=refit.bearing_concentration if options.bearing is None else np.inf,
        )

    def first_trips(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observed trip that each seal takes after, and the day it leaves."""
        source = choose(self.weights, uniform(keys, TRIP))
        if len(self.ashore):  # Spread over one cycle, so that the colony does not move in step.
            return source, self.season[0] + uniform(keys, DATE) * min(self.cycle_days, self.season[1] - self.season[0])
        lender = choose((self.weights + 1e-12) * self.dated, uniform(keys, DATE))
        return source, self.days[np.where(self.dated[source], source, lender)]

    def later_trips(self, keys: np.ndarray, source: np.ndarray, returned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Another trip of the same observed animal, after some time ashore."""
        counts = np.bincount(self.animals)[self.animals[source]]
        pick = np.searchsorted(self.animals, self.animals[source]) + (uniform(keys, OWN_TRIP) * counts).astype(int)
        return pick, returned + self.ashore[(uniform(keys, ASHORE) * len(self.ashore)).astype(int)]

    def bearing(self, keys: np.ndarray, source: np.ndarray) -> np.ndarray:
        """The observed trip's bearing, blurred by a von Mises kernel."""
        if np.isinf(self.concentration):
            return self.bearings[source]
        angle = np.linspace(-np.pi, np.pi, 3601)
        share = np.append(0, np.cumsum(np.exp(self.concentration * (np.cos(angle[1:] - np.pi / 3600) - 1))))
        return self.bearings[source] + np.interp(uniform(keys, BEARING), share / share[-1], angle)

    def reach_km(self, keys: np.ndarray, source: np.ndarray) -> np.ndarray:
        """The observed trip's reach, blurred by a log-normal kernel."""
        return self.reaches_km[source] * np.exp(self.reach_spread * special.ndtri(uniform(keys, REACH)))


def choose(weights: np.ndarray, chances: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.cumsum(weights), chances * weights.sum(), "right")


def _mixed(model: Model, mix: dict[str, dict[str, Any]]) -> np.ndarray:
    """Trip weights raked to the stated shares of each per-animal covariate."""
    weights = model.trip_weights
    for name, stated in list(mix.items()) * (20 if len(mix) > 1 else 1):
        if name not in model.trips[0].traits:
            raise unknown("per-animal covariate", name, model.trips[0].traits)
        levels = np.array([f"{v:g}" if isinstance(v := trip.traits[name], float) else v for trip in model.trips])
        shares = {level.casefold(): share for level, share in stated.items()}
        for level in shares:
            if level not in levels:
                raise unknown(f"value of {name}", level, np.unique(levels))
        if not sum(shares.values()):
            raise HauloutError(f"The shares of {name} add up to zero.")
        # A resample may hold no animal of some level. The fitted animals of that level then stand in.
        weights = weights + 1e-9 * model.changed(counts=None).trip_weights
        weights = weights * [shares.get(level, 0) / weights[levels == level].sum() for level in levels]
    return weights
