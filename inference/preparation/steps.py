"""Steps and turns. Row t owns the step from fix t to fix t + 1, its state, and the turn that begins it."""

import numpy as np
import pandas as pd

from haulout.landscapes.sphere import arrival_bearing, course, wrap_angle
from haulout.support.times import days_since_1970


def moves(tracks: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`step_km`, `turn` (radians, anticlockwise) and the `heading` held on arriving, within each run of `by`."""
    first = ~tracks.duplicated(by).to_numpy()
    lon, lat = tracks["lon"].to_numpy(), tracks["lat"].to_numpy()
    legs = lon, lat, np.where(np.roll(first, -1), np.nan, np.roll(lon, -1)), np.roll(lat, -1)
    km, bearing = course(*legs)
    heading = np.roll(np.where(km > 0, arrival_bearing(*legs), np.nan), 1)
    turn = np.where(km > 0, wrap_angle(heading - bearing), np.nan)
    return pd.DataFrame({"first": first, "step_km": km, "turn": turn, "heading": heading}, tracks.index)


def steps_of(tracks: pd.DataFrame, trips: pd.DataFrame, step_days: float) -> pd.DataFrame:
    """The rows that a model is fitted to, with each trip's facts repeated along it."""
    steps = moves(tracks, ["animal_id", "trip_id"])
    trip = trips.iloc[steps["first"].cumsum() - 1].set_axis(tracks.index)
    day = days_since_1970(tracks["time"])
    # A trip first seen far out has been away for at least the time that the journey takes.
    unseen = (trip["first_km"] / max(steps["step_km"].quantile(0.85), 1e-6) * step_days).mask(trip["departed"], 0)
    return steps.assign(
        animal_id=tracks["animal_id"],
        lon=tracks["lon"],
        lat=tracks["lat"],
        day=day,
        days=day - days_since_1970(trip["start"]) + unseen,
        bearing=np.radians(trip["bearing"]),
        reach_km=trip["reach_km"],
        departed=trip["departed"],
        returned=trip["returned"],
    )
