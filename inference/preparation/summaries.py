"""What each trip, or other group of positions, amounts to."""

import numpy as np
import pandas as pd

from haulout.inference.preparation.rules import NEAR_SHARE, TRIP_RADII
from haulout.inference.preparation.stored import COLONY_COLUMNS, LANDING_COLUMNS, colony_names
from haulout.landscapes.colonies import Colony
from haulout.landscapes.sphere import course, distance_km, lon_lat, unit_vectors

TRIP_KEY = ["animal_id", "trip_id"]
REACH_QUANTILE = 0.75  # of a trip's distances from the colony: where it spends its time, rather than its farthest point
LEAST_REACH_KM = 1e-3  # Distances are measured in reaches, so none may be zero.


def describe(tracks: pd.DataFrame, colonies: list[Colony], radius_km: float) -> pd.DataFrame:
    """One row for each trip: its colony, times, range and bearing, whether it is whole, and days ashore after it."""
    by_trip = tracks.groupby(TRIP_KEY, sort=False)
    steady = by_trip[[column for column in (*COLONY_COLUMNS, *LANDING_COLUMNS) if column in tracks]].first()
    trips = _times_and_distances(tracks)
    trips.insert(0, "colony", colony_names(steady, colonies))
    trips["duration_days"] = (trips["end"] - trips["start"]) / pd.Timedelta(days=1)
    if "rested_days" in tracks:
        trips["duration_days"] -= by_trip["rested_days"].last()
    colony_lon, colony_lat = steady[COLONY_COLUMNS].to_numpy().T
    _, bearing = course(colony_lon, colony_lat, *mean_positions(tracks, TRIP_KEY))
    trips["bearing"] = np.degrees(bearing) % 360

    landings = steady.reindex(columns=LANDING_COLUMNS).astype("string")
    goes_on = landings["journey_id"].notna() & landings.reset_index().duplicated(["animal_id", "journey_id"]).to_numpy()
    near_km = nearness_km(trips["range_km"], radius_km)
    trips["departed"] = (trips["first_km"] <= near_km) | goes_on
    trips["returned"] = (trips["last_km"] <= near_km) | landings["ends_at"].notna()
    trips["complete"] = trips["departed"] & trips["returned"]
    trips["ends_at"] = landings["ends_at"].fillna(trips["colony"].where(trips["returned"]))
    trips = trips.reset_index()
    return trips.assign(ashore_days=_days_ashore_after(trips))


def nearness_km(range_km: pd.Series, radius_km: float) -> pd.Series:
    """Within this distance of a colony, a trip of that range has left it or come back to it."""
    return np.maximum(TRIP_RADII * radius_km, NEAR_SHARE * range_km)


def mean_positions(rows: pd.DataFrame, by: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The mean longitude and latitude of each group of rows, in the order in which the groups first appear.

    They are averaged as vectors, which is right across 180° and near the poles.
    """
    vectors = pd.DataFrame(unit_vectors(rows["lon"], rows["lat"]), rows.index)
    sums = vectors.groupby([rows[column] for column in by], sort=False).sum()
    return lon_lat(sums.to_numpy())


def _times_and_distances(tracks: pd.DataFrame) -> pd.DataFrame:
    colony_lon, colony_lat = tracks[COLONY_COLUMNS].to_numpy().T
    km = distance_km(colony_lon, colony_lat, tracks["lon"], tracks["lat"])
    by_trip = tracks.assign(km=km).groupby(TRIP_KEY, sort=False)
    trips = by_trip.agg(
        start=("time", "first"),
        end=("time", "last"),
        positions=("km", "count"),
        range_km=("km", "max"),
        first_km=("km", "first"),
        last_km=("km", "last"),
    )
    return trips.assign(reach_km=by_trip["km"].quantile(REACH_QUANTILE).clip(LEAST_REACH_KM))


def _days_ashore_after(trips: pd.DataFrame) -> pd.Series:
    """Known only where a trip was seen to return and the animal's next was seen to depart."""
    following = trips.groupby("animal_id", sort=False)[["start", "departed"]].shift(-1)
    days = (following["start"] - trips["end"]) / pd.Timedelta(days=1)
    return days.where(trips["returned"] & following["departed"].eq(True) & (days >= 0))
