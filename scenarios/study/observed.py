"""What the tagged animals themselves did in each zone."""

import numpy as np
import pandas as pd

from haulout.inference.model.fitted import Model
from haulout.inference.preparation.preparing import Prepared
from haulout.landscapes.vectors.zones import Zones
from haulout.simulator.engine.departures import one_season
from haulout.support.times import days_since_1970


def observed_visits(
    prepared: Prepared, model: Model, zones: Zones, year: int | None, foraging: np.ndarray | None = None
) -> pd.DataFrame:
    """For each trip and zone: steps inside it, and first and last days there, on the simulated season's dates."""
    tracks, trips = prepared.tracks, prepared.trips
    trip = tracks.groupby(["animal_id", "trip_id"], sort=False).ngroup().to_numpy()
    days = days_since_1970(tracks["time"]) - days_since_1970(trips["start"])[trip]
    days = np.where(trips["departed"].to_numpy()[trip], days, np.nan)
    foraging = np.zeros(len(tracks), bool) if foraging is None else foraging & tracks["lon"].notna().to_numpy()
    left, tables = one_season(model, year)[0], []
    for name, inside in zip(
        zones.names, zones.contain(tracks["lon"].to_numpy(), tracks["lat"].to_numpy()), strict=True
    ):
        there = pd.Series(np.where(inside, days, np.nan)).groupby(trip)
        columns = {"steps": inside, "forage_steps": inside & foraging, "all_forage_steps": foraging}
        table = pd.DataFrame({key: np.bincount(trip, values) for key, values in columns.items()})
        table = table.assign(
            zone=name,
            animal_id=trips["animal_id"],
            all_steps=trips["positions"],
            arrival_days=there.min(),
            departure_days=there.max(),
        )
        tables.append(
            table.assign(arrival_date=left + table["arrival_days"], departure_date=left + table["departure_days"])
        )
    return pd.concat(tables, ignore_index=True)


def observed_figures(visits: pd.DataFrame, step_days: float) -> pd.DataFrame:
    """The tracks' own figures by zone. Each animal counts equally in the shares."""
    counts = ["steps", "all_steps", "forage_steps", "all_forage_steps"]
    animals = visits.assign(visited=visits["steps"] > 0).groupby(["zone", "animal_id"], sort=False)
    totals = animals[counts].sum()
    shares = {
        "time_share": totals["steps"] / totals["all_steps"],
        "forage_share": totals["forage_steps"] / totals["all_forage_steps"],
        "visit_share": animals["visited"].mean(),
    }
    seen = visits[visits["steps"] > 0].assign(residence_days=visits["steps"] * step_days)
    timing = seen.groupby("zone")[
        ["arrival_days", "departure_days", "residence_days", "arrival_date", "departure_date"]
    ].median()
    return pd.DataFrame(shares).groupby("zone", sort=False).mean().join(timing.add_suffix("_median"))
