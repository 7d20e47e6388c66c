"""Steps and turns. Row t owns the step from fix t to fix t + 1, its state, and the turn that begins it."""

import numpy as np
import pandas as pd

from haulout.landscapes.sphere import arrival_bearing, course, wrap_angle
from haulout.support.times import days_since_1970

JOURNEY_QUANTILE = 0.85  # of step lengths: a brisk step, since the least time for a journey is wanted
LEAST_JOURNEY_STEP_KM = 1e-6  # It is divided by, and animals may hardly move.


def moves(tracks: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`step_km`, `turn` (radians, anticlockwise) and the `heading` held on arriving, within each run of `by`.

    `first` marks the row that starts a run. A step of no length has no direction, so the turns at its ends are NaN.
    """
    first = ~tracks.duplicated(by).to_numpy()
    last = np.roll(first, -1)
    lon = tracks["lon"].to_numpy()
    lat = tracks["lat"].to_numpy()
    next_lon = np.where(last, np.nan, np.roll(lon, -1))
    next_lat = np.roll(lat, -1)

    step_km, bearing = course(lon, lat, next_lon, next_lat)
    next_heading = np.where(step_km > 0, arrival_bearing(lon, lat, next_lon, next_lat), np.nan)
    heading = np.roll(next_heading, 1)
    turn = np.where(step_km > 0, wrap_angle(heading - bearing), np.nan)
    return pd.DataFrame({"first": first, "step_km": step_km, "turn": turn, "heading": heading}, tracks.index)


def steps_of(tracks: pd.DataFrame, trips: pd.DataFrame, step_days: float) -> pd.DataFrame:
    """The rows that a model is fitted to, with each trip's facts repeated along it.

    `day` counts from 1970, and `days` is the time at sea since the trip's departure.
    """
    steps = moves(tracks, ["animal_id", "trip_id"])
    trip = trips.iloc[steps["first"].cumsum() - 1].set_axis(tracks.index)
    day = days_since_1970(tracks["time"])

    # A trip first seen far out has been away for at least the time that the journey takes.
    journey_step_km = max(steps["step_km"].quantile(JOURNEY_QUANTILE), LEAST_JOURNEY_STEP_KM)
    unseen_days = (trip["first_km"] / journey_step_km * step_days).mask(trip["departed"], 0)
    lands_elsewhere = (trip["ends_at"] != trip["colony"]).fillna(False).astype(bool)
    return steps.assign(
        animal_id=tracks["animal_id"],
        colony=trip["colony"],
        lon=tracks["lon"],
        lat=tracks["lat"],
        day=day,
        days=day - days_since_1970(trip["start"]) + unseen_days - tracks.get("rested_days", 0),
        bearing=np.radians(trip["bearing"]),
        reach_km=trip["reach_km"],
        departed=trip["departed"],
        returned=trip["returned"] & ~lands_elsewhere,
        lands_elsewhere=lands_elsewhere,
    )
