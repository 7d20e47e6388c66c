"""Bouts: unbroken runs of steps in one mode."""

import pandas as pd

from haulout.inference.preparation.summaries import mean_positions
from haulout.landscapes.sphere import distance_km


def describe_bouts(modes: pd.DataFrame, steps: pd.DataFrame) -> pd.DataFrame:
    """One row for each bout: its times, path length, centre and radius. The two tables have the same rows."""
    after_break = steps["days"].shift().isna()  # No step crosses a long gap, or the end of a trip or an animal.
    starts_bout = after_break | modes["turning_point"].notna()
    rows = modes.assign(step_km=steps["step_km"], days=steps["days"], bout=starts_bout.cumsum())
    rows = rows[rows["mode"].notna() & rows["days"].notna()]
    rows = rows.assign(end=rows["time"] + pd.to_timedelta(rows["days"], unit="D").dt.round("s"))

    bouts = rows.groupby("bout").agg(
        animal_id=("animal_id", "first"),
        mode=("mode", "first"),
        start=("time", "first"),
        end=("end", "last"),
        steps=("step_km", "count"),
        path_km=("step_km", "sum"),
    )
    lon, lat = mean_positions(rows, ["bout"])
    own_bout = bouts.index.get_indexer(pd.Index(rows["bout"]))
    km_from_centre = distance_km(lon[own_bout], lat[own_bout], rows["lon"], rows["lat"])
    return bouts.assign(
        duration_days=(bouts["end"] - bouts["start"]) / pd.Timedelta(days=1),
        lon=lon,
        lat=lat,
        radius_km=km_from_centre.groupby(rows["bout"]).max(),
    ).reset_index(drop=True)
