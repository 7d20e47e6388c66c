"""Tracks that `prepare` wrote. They carry their colony and radius, so that reading them back changes nothing."""

import pandas as pd

from haulout.inference.preparation.colony import LonLat
from haulout.inference.reading import reasons
from haulout.inference.reading.columns import extra_columns

TRACK_COLUMNS = ["animal_id", "trip_id", "time", "lon", "lat"]
RADIUS_COLUMN = "ashore_radius_km"
COLONY_COLUMNS = ["ashore_lon", "ashore_lat"]  # the centre of that radius


def to_store(tracks: pd.DataFrame, colony: LonLat, radius_km: float) -> pd.DataFrame:
    """Trips at a step, with the standard columns first and the colony and radius among the rest."""
    tracks = tracks.assign(**{RADIUS_COLUMN: radius_km}, **dict(zip(COLONY_COLUMNS, colony, strict=True)))
    others = [column for column in tracks.columns if column not in TRACK_COLUMNS]
    return tracks[TRACK_COLUMNS + others]


def is_stored(fixes: pd.DataFrame) -> bool:
    """Whether every selected row comes from such tracks."""
    if not {"trip_id", RADIUS_COLUMN} <= set(fixes):
        return False
    return bool(fixes.loc[_on_tracks(fixes), ["trip_id", RADIUS_COLUMN]].notna().all(axis=None))


def stored_colony(fixes: pd.DataFrame) -> LonLat | None:
    """The colony for which the tracks were prepared, if they name just one."""
    colonies = fixes[_on_tracks(fixes)].reindex(columns=COLONY_COLUMNS).drop_duplicates().dropna()
    if len(colonies) != 1:
        return None
    lon, lat = colonies.iloc[0]
    return float(lon), float(lat)


def stored_radius_km(fixes: pd.DataFrame) -> float:
    return float(fixes.loc[_on_tracks(fixes), RADIUS_COLUMN].max())


def stored_tracks(fixes: pd.DataFrame) -> pd.DataFrame:
    """The rows as they stand, trip by trip, including those in gaps. They keep their index in `fixes`."""
    rows = fixes.loc[_on_tracks(fixes), TRACK_COLUMNS + extra_columns(fixes)]
    trip = rows.groupby(["animal_id", "trip_id"], sort=False).ngroup()
    with_positions = trip[trip.isin(trip[rows["lon"].notna()])]
    in_order = rows.loc[with_positions.sort_values(kind="stable").index]
    return in_order.assign(time=in_order["time"].dt.as_unit("s"))


def _on_tracks(fixes: pd.DataFrame) -> pd.Series:
    return fixes["reason"].isin([reasons.USABLE, reasons.NO_POSITION])
