"""Tables that are versions of one another, of which only one is wanted.

Raw fixes may lie beside a cleaned or an interpolated copy, or a download beside a later one.
"""

from itertools import permutations

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.landscapes.sphere import unit_vectors
from haulout.support.times import days_since_1970

Tables = dict[str, pd.DataFrame]  # of usable fixes, by the names that messages give them

MOST_REPEATED_SHARE = 0.5  # A table that repeats more of another's fixes, or of its time, is a second version of it.
SAME_DECIMALS = 5  # of a degree. A copy in another coordinate system agrees to this many.
PROBES = 21  # the fixes of a track, evenly spaced along it, at which other tracks are compared with it
SAME_PATH_SHARE = 0.1  # of a track's spread about its middle. Two animals do not keep this close for most of their way.


def refuse_versions(files: list[Tables]) -> None:
    """Files that name their animals are spared, since the user chose each, and fixes that they repeat are left out."""
    unnamed = [{name: fixes for name, fixes in tables.items() if "animal_id" not in fixes} for tables in files]
    if pair := _with_same_fixes({name: fixes for tables in unnamed for name, fixes in tables.items()}):
        raise HauloutError(
            f"{pair[0]} and {pair[1]} hold the same fixes. Give only one of them; a sheet, layer or zip member is "
            "given as FILE:NAME."
        )
    for tables, own_unnamed in zip(files, unnamed, strict=True):
        named = {name: fixes for name, fixes in tables.items() if name not in own_unnamed}
        if pair := _with_same_animals_and_days(named) or _with_same_path(tables if own_unnamed else {}):
            raise HauloutError(
                f"{pair[0]} and {pair[1]} follow the same animals over the same time, as raw and processed fixes do. "
                "Give the one to use as FILE:NAME, or each in that way if both are wanted."
            )


def _with_same_fixes(tables: Tables) -> list[str]:
    if len(tables) < 2:
        return []
    decimals = {"lon": SAME_DECIMALS, "lat": SAME_DECIMALS}
    keys = {name: fixes[["time", "lon", "lat"]].round(decimals).drop_duplicates() for name, fixes in tables.items()}
    shares = pd.concat(keys).duplicated(keep=False).groupby(level=0).mean()
    return list(shares.nlargest(2).index) if shares.max() > MOST_REPEATED_SHARE else []


def _with_same_animals_and_days(tables: Tables) -> list[str]:
    """Two tables, of which one has most of its fixes within the other's records of the same animals."""
    spans = {name: fixes.groupby("animal_id")["time"].agg(["min", "max"]) for name, fixes in tables.items()}
    animals = {name: set(span.index) for name, span in spans.items()}
    for name, other in permutations(tables, 2):
        if animals[name] & animals[other]:
            fixes = tables[name][["animal_id", "time"]].join(spans[other], on="animal_id")
            if fixes["time"].between(fixes["min"], fixes["max"]).mean() > MOST_REPEATED_SHARE:
                return [name, other]
    return []


def _with_same_path(tables: Tables) -> list[str]:
    """Two tables of one track each, of which one is mostly where the other is at the same time."""
    tracks = {
        name: _track(fixes)
        for name, fixes in tables.items()
        if len(fixes) >= PROBES and ("animal_id" not in fixes or fixes["animal_id"].nunique() == 1)
    }
    if len(tracks) < 2:
        return []
    names = list(tracks)
    probes = np.array([_probes(track) for track in tracks.values()])
    days, points = probes[..., 0], probes[..., 1:]
    spreads = np.median(np.linalg.norm(points - np.median(points, axis=1, keepdims=True), axis=-1), axis=1)
    for number, track in enumerate(tracks.values()):
        then = np.stack([np.interp(days, track[:, 0], axis, np.nan, np.nan) for axis in track[:, 1:].T], axis=-1)
        close = np.linalg.norm(then - points, axis=-1) < SAME_PATH_SHARE * spreads[:, None]
        for other in np.flatnonzero(close.mean(axis=1) > MOST_REPEATED_SHARE):
            if other != number:
                return [names[number], names[other]]
    return []


def _track(fixes: pd.DataFrame) -> np.ndarray:
    """A row for each fix, in order of time, with its day and its unit vector."""
    fixes = fixes.sort_values("time")
    return np.column_stack([days_since_1970(fixes["time"]), unit_vectors(fixes["lon"], fixes["lat"])])


def _probes(track: np.ndarray) -> np.ndarray:
    """They are spaced by the distance gained from the start or lost, so that time on the nest gets hardly any."""
    from_start = np.linalg.norm(track[:, 1:] - track[0, 1:], axis=1)
    way = np.abs(np.diff(from_start, prepend=0)).cumsum()
    return track[np.searchsorted(way, np.linspace(0, way[-1], PROBES))]
