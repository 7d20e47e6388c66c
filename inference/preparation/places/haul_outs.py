"""Haul-outs: rests ashore away from an animal's colonies. One ends a trip, and the next trip begins there.

The trips between leaving a colony and coming back to one make a *journey*.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from haulout.inference.preparation.screening.outliers import NEST_KM, Positions
from haulout.landscapes.coastline import near_shore
from haulout.landscapes.sphere import RADIUS_KM, LonLat, distance_km, unit_vectors
from haulout.support.compiling import compiled
from haulout.support.times import days_since_1970

# A seal can forage at one spot of the sea bed for hours, so a still tag alone does not show a haul-out.
LEAST_DAYS = 2 / 24  # at one spot,
SHORE_KM = 1  # if it is this near a shore, since the coastline lacks many rocks and sandbanks,
SURE_DAYS = 12 / 24  # or anywhere.
FEWEST_FIXES = 3
STILL_KM = 0.15  # An animal ashore, and its precise fixes, wander this far.
LONGEST_SILENCE_DAYS = 0.5  # A longer one could hide a trip.
HAUL_OUT = "haul-out "  # and a number make the name of one


class Rest(NamedTuple):
    """An animal's time at a haul-out, in days since 1970."""

    animal: str
    position: LonLat
    start: float
    end: float


def find_rests(fixes: pd.DataFrame, at_sea: np.ndarray, radius_km: float) -> list[Rest]:
    """Among the fixes that are beyond the radius of any colony. Rough fixes cannot show a rest."""
    everything = Positions.of(fixes)
    is_precise = everything.slack_km <= NEST_KM
    positions = everything[is_precise]
    lasts = np.empty(len(positions.day), int)
    points = unit_vectors(positions.lon, positions.lat) * RADIUS_KM
    _last_at_each_spot(positions.animal, positions.day, points, lasts)
    days = positions.day[lasts] - positions.day
    firsts = np.flatnonzero(
        at_sea[is_precise] & (days >= LEAST_DAYS) & (lasts - np.arange(len(lasts)) >= FEWEST_FIXES - 1)
    )
    firsts = firsts[(days[firsts] >= SURE_DAYS) | near_shore(positions.lon[firsts], positions.lat[firsts], SHORE_KM)]
    animals = fixes["animal_id"].unique()[positions.animal[firsts]]
    spots = zip(positions.lon[firsts].tolist(), positions.lat[firsts].tolist(), strict=True)
    rests = list(map(Rest, animals, spots, positions.day[firsts], positions.day[lasts[firsts]]))
    return list(_joined(rests, fixes, radius_km))


def during(rests: list[Rest], fixes: pd.DataFrame) -> pd.Series:
    """Which fixes lie within a rest."""
    inside = np.zeros(len(fixes), bool)
    if rests:
        day = days_since_1970(fixes["time"])
        rows = fixes.groupby("animal_id", sort=False).indices
        for rest in rests:
            own = rows.get(rest.animal, [])
            inside[own] |= (rest.start <= day[own]) & (day[own] <= rest.end)
    return pd.Series(inside, fixes.index)


def name_haul_outs(rests: list[Rest], radius_km: float) -> tuple[list[str], dict[str, LonLat]]:
    """The name of each rest's haul-out, and where those lie. Rests within the radius of an earlier one share its."""
    places: dict[str, LonLat] = {}
    names = []
    for rest in rests:
        known = (name for name, position in places.items() if distance_km(*position, *rest.position) <= radius_km)
        names.append(next(known, f"{HAUL_OUT}{len(places) + 1}"))
        places.setdefault(names[-1], rest.position)
    return names, places


def split_at_rests(
    tracks: pd.DataFrame, rests: list[Rest], names: list[str], radius_km: float, step_days: float
) -> pd.DataFrame:
    """Trips cut at the rests, without the rows ashore. Each has its `journey_id`, and any haul-out it `ends_at`."""
    day = days_since_1970(tracks["time"])
    lon, lat = tracks[["lon", "lat"]].to_numpy().T
    animal_rows = tracks.groupby("animal_id", sort=False).indices
    at_sea = np.ones(len(tracks), bool)
    is_away = np.isfinite(lon)
    ends_at = pd.Series(pd.NA, tracks.index, "string")
    for rest, name in zip(rests, names, strict=True):
        rows = np.asarray(animal_rows.get(rest.animal, []), int)
        is_away[rows] &= distance_km(*rest.position, lon[rows], lat[rows]) > radius_km
        ashore = rows[(rest.start - step_days / 2 < day[rows]) & (day[rows] <= rest.end + step_days / 2)]
        if len(ashore) > 1:  # The first row ends one trip, and the last begins the next.
            at_sea[ashore[1:-1]] = False
            ends_at.iloc[ashore[0]] = name
    if ends_at.isna().all():
        return tracks

    tracks = tracks.assign(journey_id=tracks["trip_id"], ends_at=ends_at, is_away=is_away)[at_sea]
    journey = tracks.groupby(["animal_id", "journey_id"], sort=False).ngroup()
    trip = ((journey.diff() != 0) | tracks["ends_at"].notna().shift(fill_value=False)).cumsum()
    tracks["ends_at"] = tracks["ends_at"].groupby(trip).transform("last")
    # What is left at either end of a journey may never leave the haul-out.
    is_trip = tracks.pop("is_away").groupby(trip).transform("any") & (trip.groupby(trip).transform("size") > 1)
    number = trip[is_trip].groupby(journey).rank(method="dense").astype(int)
    numbered = tracks["journey_id"] + "-" + number.astype("string")
    trips = tracks[is_trip].assign(
        trip_id=numbered.where(number.groupby(journey).transform("max") > 1, tracks["trip_id"])
    )
    return trips.reset_index(drop=True)


def as_journeys(tracks: pd.DataFrame) -> pd.DataFrame:
    """Tracks in which each journey is one trip. `rested_days` is the time that it has spent at haul-outs so far."""
    journey = tracks.groupby(["animal_id", "journey_id"], sort=False).ngroup()
    lands = (journey == journey.shift(-1)) & (tracks["trip_id"] != tracks["trip_id"].shift(-1)).fillna(False)
    rest_days = (tracks["time"].diff() / pd.Timedelta(days=1)).where(lands.shift(fill_value=False), 0)
    ends_at = tracks["ends_at"].groupby(journey).transform("last", skipna=False)
    joined = tracks.assign(
        trip_id=tracks["journey_id"],
        ends_at=ends_at.mask(ends_at.str.startswith(HAUL_OUT, na=False)),  # Its tag fell silent before it got home.
        rested_days=rest_days.groupby(journey).cumsum(),
    )
    return joined[~lands].drop(columns="journey_id").reset_index(drop=True)


def _joined(rests: list[Rest], fixes: pd.DataFrame, radius_km: float) -> Iterator[Rest]:
    """Rests are one if the animal stayed within the radius between them, as it would be ashore at a colony."""
    if not rests:
        return
    positions = Positions.of(fixes)
    rows = dict(zip(fixes["animal_id"].unique(), positions.rows_by_animal(), strict=True))
    current, *later = rests
    for rest in later:
        own = positions[rows[rest.animal]]
        between = own[(current.end <= own.day) & (own.day <= rest.start)]
        km = distance_km(*current.position, between.lon, between.lat)
        if rest.animal == current.animal and (km <= radius_km + between.slack_km).all():
            current = current._replace(end=rest.end)
        else:
            yield current
            current = rest
    yield current


@compiled
def _last_at_each_spot(animal: np.ndarray, day: np.ndarray, points: np.ndarray, lasts: np.ndarray) -> None:
    """For the first fix of each run that stays at one spot, its last. Every other fix is its own last."""
    first = 0
    for i in range(len(day)):
        lasts[i] = i
        squared_km = 0.0
        for axis in range(3):
            squared_km += (points[i, axis] - points[first, axis]) ** 2
        goes_on = animal[i] == animal[first] and day[i] - day[lasts[first]] <= LONGEST_SILENCE_DAYS
        if not (goes_on and squared_km <= STILL_KM**2):
            first = i
        lasts[first] = i
