"""Laying several models on one season, so that chicks follow eggs whichever years they were tagged in."""

import math

import numpy as np
import pandas as pd

from haulout.inference.model.fitted import Model
from haulout.inference.model.place import season_start
from haulout.simulator.population.season.departures import one_season
from haulout.support.times import YEAR_DAYS, from_days

LEAP_DAYS = 2  # A date that is moved by whole years drifts by less than this against the mean year.


def common_start(models: list[Model]) -> float:
    """The earliest departure of the season that holds them all, in the first model's year. Days count from 1970."""
    departures = [one_season(model)[0] for model in models]
    gap = season_start(pd.Series(from_days(np.concatenate(departures))))
    into_season = [(days - gap) % YEAR_DAYS for days in departures]
    return float(departures[0][0] - into_season[0][0] + np.concatenate(into_season).min())


def year_in_season(model: Model, start: float, stated: int | None) -> int:
    """The year that puts a model's first departure in a season, which is moved to begin in any stated year."""
    days, year = one_season(model)
    moved = stated - from_days([start])[0].year if stated else 0
    return year + moved - math.floor((days.min() - start + LEAP_DAYS) / YEAR_DAYS)
