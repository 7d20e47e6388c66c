"""Cutting records into foraging trips, and describing each trip."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.landscapes.sphere import course, distance_km, lon_lat, unit_vectors
from haulout.support.times import days_since_1970

RADIUS_SHARE = 0.03  # of the usual range
NEAR_SHARE = 0.15  # A trip starts or ends at the colony if it does so within this share of its own range.
SHORTEST_SHARE = 0.1  # of the length of a fairly brief trip
FEWEST_POSITIONS = 4


@dataclass(frozen=True)
class Rules:
    """Ashore is within `radius_km`. A trip goes twice as far, and lasts `shortest_days` or passes `far_km`."""

    radius_km: float
    shortest_days: float
    far_km: float
    usual_days: float
    usual_km: float

    @classmethod
    def from_data(
        cls, fixes: pd.DataFrame, colony: tuple[float, float], error_km: float, radius_km: float | None
    ) -> "Rules":
        """Rules at the scale of the trips, and no finer than the fixes or the colony's position allow."""
        km = distance_km(*colony, fixes["lon"], fixes["lat"])
        by_animal = km.groupby(fixes["animal_id"])
        usual_range = by_animal.quantile(0.98).median()
        if radius_km is None:
            offset = min(1.5 * by_animal.min().median(), NEAR_SHARE * usual_range)
            radius_km = float(f"{max(RADIUS_SHARE * usual_range, offset, 1.5 * error_km):.2g}")
        away = km > radius_km
        spell = (2 * pd.factorize(fixes["animal_id"])[0] + away).diff().ne(0).cumsum()
        spells = pd.Series(days_since_1970(fixes["time"]), fixes.index)[away].groupby(spell)
        real = km[away].groupby(spell).max() > 2 * radius_km
        if not real.any():
            return cls(radius_km, 0.0, 5 * radius_km, 0.0, usual_range)
        lengths = (spells.max() - spells.min())[real]
        # Weighting by fixes keeps a swarm of brief dips from setting the scale.
        brief, usual = np.quantile(lengths, [0.25, 0.5], weights=spells.size()[real], method="inverted_cdf")
        return cls(radius_km, SHORTEST_SHARE * float(brief), 5 * radius_km, float(usual), usual_range)


def split(tracks: pd.DataFrame, colony: tuple[float, float], rules: Rules, step: float, whole: bool) -> pd.DataFrame:
    """The rows that belong to trips, numbered within each animal. `whole` keeps a single excursion uncut."""
    km = distance_km(*colony, tracks["lon"].to_numpy(), tracks["lat"].to_numpy())
    moves = distance_km(tracks["lon"], tracks["lat"], tracks["lon"].shift(), tracks["lat"].shift())
    pace = float(np.fmax(moves[km > rules.radius_km].quantile(0.9), 1e-3))
    rows, names = [np.zeros(0, int)], []
    for animal, record in tracks.groupby("animal_id", sort=False).indices.items():
        spans = _excursions(km[record], rules, step, pace)
        if whole and len(spans) == 1:
            spans = [(0, len(record) - 1)]
        rows += [record[first : last + 1] for first, last in spans]
        names += [f"{animal}_{i + 1}" for i in range(len(spans))]
    trips = tracks.iloc[np.concatenate(rows)].reset_index(drop=True)
    return trips.assign(trip_id=pd.array(names, "string").repeat([len(trip) for trip in rows[1:]]))


def _excursions(km: np.ndarray, rules: Rules, step: float, pace: float) -> list[tuple[int, int]]:
    """First and last rows of each trip in one animal's distances from the colony, which are NaN in gaps."""
    seen = np.flatnonzero(np.isfinite(km))
    d = km[seen]
    edges = np.flatnonzero(np.diff(d > rules.radius_km, prepend=False, append=False))
    spans: list[tuple[int, int]] = []
    for start, stop in edges.reshape(-1, 2):
        for piece in np.split(
            np.arange(start, stop), _hidden_visits(seen[start:stop], d[start:stop], rules, step, pace)
        ):
            first, last = seen[piece[0]], seen[piece[-1]]
            steps, floor = last - first, spans[-1][1] if spans else 0
            first = max(first - _approach(km[first::-1], rules, pace, steps), floor)
            last += _approach(km[last:], rules, pace, steps)
            positions, nearest, farthest = np.isfinite(km[first : last + 1]).sum(), d[piece].min(), d[piece].max()
            substantial = (last - first) * step >= rules.shortest_days or farthest > rules.far_km
            stray = nearest > 3 * rules.usual_km and positions < 5 * FEWEST_POSITIONS  # Such as a factory test.
            if farthest > 2 * rules.radius_km and substantial and positions >= FEWEST_POSITIONS and not stray:
                spans.append((int(first), int(last)))
    return spans


def _approach(km: np.ndarray, rules: Rules, pace: float, trip_steps: int) -> int:
    """How many rows past its last position at sea, `km[0]`, a trip runs on to reach the colony itself.

    It crosses a gap to a position ashore only if the gap is short beside the trip or beside the journey left.
    """
    ahead = np.flatnonzero(np.isfinite(km[1 : 2 + int(max(trip_steps / 5, 1.5 * km[0] / pace))]))
    if not len(ahead) or km[row := ahead[0] + 1] > rules.radius_km:
        return 0
    while row + 1 < len(km) and km[row + 1] < km[row] - pace / 4:
        row += 1
    return int(row)


def _hidden_visits(rows: np.ndarray, km: np.ndarray, rules: Rules, step: float, pace: float) -> np.ndarray:
    """Where a gap plainly hides a visit to the colony.

    There was time to get there and back, and either the animal had come most of the way in and then went out
    again, or the gap is longer than the usual trip.
    """
    gap = np.diff(rows)
    farthest_before, farthest_after = np.maximum.accumulate(km)[:-1], np.maximum.accumulate(km[::-1])[::-1][1:]
    time_enough = (gap > 1) & (gap * pace >= km[:-1] + km[1:] - 2 * rules.radius_km)
    came_in = (km[:-1] < farthest_before / 2) & (km[1:] < farthest_after / 2)
    return np.flatnonzero(time_enough & (came_in | (gap * step > rules.usual_days))) + 1


def describe(tracks: pd.DataFrame, colony: tuple[float, float], radius_km: float) -> pd.DataFrame:
    """One row for each trip: its times, range and bearing, whether it is whole, and the days ashore after it."""
    km = distance_km(*colony, tracks["lon"], tracks["lat"])
    trips = (
        tracks.assign(km=km)
        .groupby(["animal_id", "trip_id"], sort=False)
        .agg(
            start=("time", "first"),
            end=("time", "last"),
            positions=("km", "count"),
            range_km=("km", "max"),
            first_km=("km", "first"),
            last_km=("km", "last"),
        )
    )
    vectors = pd.DataFrame(unit_vectors(tracks["lon"], tracks["lat"]), tracks.index)
    centre = lon_lat(vectors.groupby([tracks["animal_id"], tracks["trip_id"]], sort=False).sum().to_numpy())
    near = np.maximum(2 * radius_km, NEAR_SHARE * trips["range_km"])
    trips = trips.assign(
        reach_km=km.groupby([tracks["animal_id"], tracks["trip_id"]], sort=False).quantile(0.75).clip(1e-3),
        duration_days=(trips["end"] - trips["start"]) / pd.Timedelta(days=1),
        bearing=np.degrees(course(*colony, *centre)[1]) % 360,
        departed=trips["first_km"] <= near,
        returned=trips["last_km"] <= near,
    ).reset_index()
    following = trips.groupby("animal_id", sort=False)[["start", "departed"]].shift(-1)
    ashore = (following["start"] - trips["end"]) / pd.Timedelta(days=1)
    return trips.assign(
        complete=trips["departed"] & trips["returned"],
        ashore_days=ashore.where(trips["returned"] & following["departed"].eq(True) & (ashore >= 0)),
    )
