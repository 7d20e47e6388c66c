"""Covariates of time: within the trip, the season, the year and the day."""

from haulout.inference.model.built_in import Covariate
from haulout.inference.model.pose import Environment, Pose
from haulout.support.compiling import inlined
from haulout.support.times import YEAR_DAYS


@inlined
def days_at_sea(pose: Pose, environment: Environment) -> float:
    return pose["days_at_sea"]


@inlined
def season_day(pose: Pose, environment: Environment) -> float:
    return pose["departure_day"] + pose["days_at_sea"]


@inlined
def departure_day(pose: Pose, environment: Environment) -> float:
    return pose["departure_day"]


@inlined
def yearly_cycles(pose: Pose, environment: Environment) -> float:
    return pose["time"] / YEAR_DAYS


@inlined
def daily_cycles(pose: Pose, environment: Environment) -> float:
    return pose["time"]


TERMS = [
    Covariate("days", "Days since departure", days_at_sea, grows_by="days"),
    Covariate("season_day", "Days since the season began", season_day),
    Covariate("departure_day", "Day of the season on which the trip began", departure_day),
    Covariate("day_of_year", "Day of the year", yearly_cycles, period=YEAR_DAYS),
    Covariate("hour", "Hour (UTC)", daily_cycles, period=24),
]
