"""Tracks that `prepare` wrote. They carry their colonies and radius, so that reading them back changes nothing."""

import pandas as pd

from haulout.inference.reading import reasons
from haulout.inference.reading.columns import extra_columns
from haulout.inference.reading.values.cells import labels
from haulout.landscapes.colonies import Colony, default_names, positions_of
from haulout.landscapes.sphere import nearest_km, unit_vectors

TRACK_COLUMNS = ["animal_id", "trip_id", "time", "lon", "lat"]
RADIUS_COLUMN = "ashore_radius_km"
COLONY_COLUMNS = ["ashore_lon", "ashore_lat"]  # the centre of that radius: the colony of the row's trip
LANDING_COLUMNS = ["journey_id", "ends_at"]  # only if some trip ends elsewhere than at its colony


def to_store(tracks: pd.DataFrame, colonies: list[Colony], radius_km: float) -> pd.DataFrame:
    """Trips at a step, with the standard columns first, and with the radius and the name of each one's colony.

    The file's own `colony` column stays if there is only one colony, and is otherwise kept as `stated_colony`.
    """
    names = colony_names(tracks, colonies)
    if "colony" in tracks and len(colonies) > 1 and not labels(tracks["colony"]).equals(names):
        tracks = tracks.rename(columns={"colony": "stated_colony"})
    if "colony" not in tracks:
        tracks = tracks.assign(colony=names)
    tracks = tracks.assign(**{RADIUS_COLUMN: radius_km})
    last = [column for column in (*LANDING_COLUMNS, RADIUS_COLUMN, *COLONY_COLUMNS) if column in tracks]
    return tracks[[*TRACK_COLUMNS, *(column for column in tracks if column not in TRACK_COLUMNS + last), *last]]


def colony_names(rows: pd.DataFrame, colonies: list[Colony]) -> pd.Series:
    """For rows that have the position of their colony."""
    known = pd.MultiIndex.from_tuples([colony.position for colony in colonies])
    numbers = known.get_indexer(pd.MultiIndex.from_frame(rows[COLONY_COLUMNS]))
    return pd.Series(pd.array([colony.name for colony in colonies], "string").take(numbers), rows.index)


def is_stored(fixes: pd.DataFrame) -> bool:
    """Whether every selected row comes from such tracks."""
    if not {"trip_id", RADIUS_COLUMN} <= set(fixes):
        return False
    return bool(fixes.loc[_on_tracks(fixes), ["trip_id", RADIUS_COLUMN]].notna().all(axis=None))


def stored_colonies(fixes: pd.DataFrame) -> list[Colony]:
    """The colonies for which the tracks were prepared."""
    rows = fixes[_on_tracks(fixes)].reindex(columns=[*COLONY_COLUMNS, "colony"])
    rows = rows.dropna(subset=COLONY_COLUMNS).drop_duplicates()
    places = rows[COLONY_COLUMNS].drop_duplicates()
    names = labels(rows["colony"]).dropna()
    is_named = len(rows) == len(places) == names.nunique()
    named = zip(names if is_named else default_names(len(places)), places.to_numpy(float).tolist(), strict=True)
    return [Colony.at(name, position) for name, position in named]


def leave_out_other_colonies(fixes: pd.DataFrame, colonies: list[Colony]) -> None:
    """If some of the tracks were prepared for colonies that are given, those of any others do not belong."""
    rows = fixes.reindex(columns=COLONY_COLUMNS).dropna()
    if len(rows.drop_duplicates()) > 1:
        km = nearest_km(unit_vectors(*positions_of(colonies)), unit_vectors(*rows.to_numpy(float).T))
        is_other = pd.Series(km > stored_radius_km(fixes), rows.index)
        if not is_other.all():
            reasons.leave_out(fixes, is_other, reasons.OTHER_COLONY)
            fixes.loc[is_other.index[is_other], COLONY_COLUMNS] = float("nan")


def stored_radius_km(fixes: pd.DataFrame) -> float:
    return float(fixes.loc[_on_tracks(fixes), RADIUS_COLUMN].max())


def stored_tracks(fixes: pd.DataFrame) -> pd.DataFrame:
    """The rows as they stand, trip by trip, including those in gaps. They keep their index in `fixes`."""
    rows = fixes.loc[_on_tracks(fixes), TRACK_COLUMNS + extra_columns(fixes)]
    trip = rows.groupby(["animal_id", "trip_id"], sort=False).ngroup()
    with_positions = trip[trip.isin(trip[rows["lon"].notna()])]
    in_order = rows.loc[with_positions.sort_values(kind="stable").index]
    landings = {column: labels(in_order[column]) for column in LANDING_COLUMNS if column in in_order}
    return in_order.assign(time=in_order["time"].dt.as_unit("s"), **landings)


def _on_tracks(fixes: pd.DataFrame) -> pd.Series:
    return fixes["reason"].isin([reasons.USABLE, reasons.NO_POSITION])
