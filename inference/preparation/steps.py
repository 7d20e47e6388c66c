"""Steps and turns. Row t owns the step from fix t to fix t + 1, its state, and the turn that begins it."""

from typing import Any

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.reading.cells import labels, numbers, refuse, typed
from haulout.inference.reading.columns import match_columns, plain
from haulout.inference.reading.tables import read_table
from haulout.landscapes.sphere import KM_PER_DEGREE, arrival_bearing, course, wrap_angle
from haulout.support.times import days_since_1970

STEP_NAMES, TURN_NAMES = (
    ("stepkm", "steplengthkm", "step", "steplength"),
    ("turn", "angle", "turningangle", "turnrad", "turnradians"),
)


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


def read_steps(source: Any) -> tuple[pd.DataFrame, pd.DataFrame, set[str]]:
    """A table of steps computed elsewhere: its columns, its rows to fit, and the built-in terms that it supports."""
    name = "The table" if isinstance(source, pd.DataFrame) else str(source)
    table = read_table(source)

    def column(*spellings: str) -> pd.Series:
        given = next(
            (table[c] for s in spellings for c in table.columns if plain(c) == s), pd.Series(np.nan, table.index)
        )
        refuse(labels(given[numbers(given).isna()]).dropna(), name, f"in column {given.name} is not a number")
        return numbers(given)

    step, turn, to_colony = column(*STEP_NAMES), column(*TURN_NAMES), column("turntocolony")
    km, days = column("colonykm"), column("days")
    if step.isna().all() or turn.isna().all():
        raise HauloutError(f"{name}: a table of steps needs the columns step_km and turn.")
    if (step < 0).any() or np.isinf(step).any() or (turn.abs() > 2 * np.pi + 1e-6).any():
        raise HauloutError(f"{name}: steps must be 0 or more, and turns in radians.")
    found = match_columns(table, {}, name)
    animal = labels(found["animal"]).ffill() if "animal" in found else pd.Series("1", table.index)
    trip = labels(found["trip"]).ffill() if "trip" in found else animal
    order = np.argsort(pd.factorize(animal + "\n" + trip)[0], kind="stable")
    tracks = table.apply(typed).assign(animal_id=animal, trip_id=trip).iloc[order]
    # Stand each row due south of a colony at 0,0, so that the usual terms give back its distance and turn.
    rows = pd.DataFrame({"animal_id": animal, "step_km": step, "turn": turn.mask(step == 0), "days": days}).assign(
        lon=0.0,
        lat=-km.fillna(1).clip(1e-3) / KM_PER_DEGREE,
        heading=to_colony.fillna(0),
        day=0.0,
        bearing=0.0,
        reach_km=1.0,
    )
    if to_colony.notna().any():
        rows["turn"] = rows["turn"].mask(to_colony.isna())
    rows["lat"] = rows["lat"].mask(km.isna() & km.notna().any())
    rows = rows.iloc[order].assign(first=~tracks.duplicated(["animal_id", "trip_id"]), departed=True, returned=False)
    needs = {"away": to_colony, "home": to_colony, "distance": km, "days": days, "persistence": turn, "turn": turn}
    supported = {term for term, values in needs.items() if values.notna().any()}
    return tracks.reset_index(drop=True), rows.reset_index(drop=True), supported
