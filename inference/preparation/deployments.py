"""The fixes that do not show a live animal of this colony, though nothing is wrong with their positions.

A tag also reports from the bench before release, from the workshop after recovery, and from wherever it fell off.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from haulout.inference.preparation.colony import FAR_REMOTENESS, LonLat
from haulout.inference.preparation.rules import FEWEST_POSITIONS, NEAR_SHARE, PASSING_SHARE, TRIP_RADII, TripRules
from haulout.inference.preparation.screening.outliers import Positions
from haulout.inference.reading import reasons
from haulout.landscapes.sphere import RADIUS_KM, distance_km, unit_vectors

# A tag lies still while its fixes stay within their errors of one spot.
SPOT_KM = 0.1  # beyond those errors. An animal that rests on the water drifts further within an hour or two.
SPOT_FIXES = 9  # The spot is the most central of this many fixes at the end of the record.
STRAY_COST = 4  # One fix in five may lie elsewhere, as poor ones do.
FEWEST_STILL_FIXES = 3
SCATTER_SHARE = 0.02  # of the distance from the colony. Fixes that scatter more must stay still for the longest time.
STILL_DAYS_PER_KM = 1.5  # of the fixes' slack. With rough fixes, a foraging animal can seem still for days.
STILL_DAYS = (0.25, 7)  # the least and the most that this can ask for
REMOTE_RANGES = 3  # An animal that never comes within this many usual ranges of the colony does not belong to it.
DETOUR_FACTOR = 1.2  # A tag that is carried to the colony goes hardly further from it than where it started.


@dataclass(frozen=True)
class _Record:
    """One animal's fixes, forwards or backwards in time, with their distances from the colony."""

    positions: Positions
    km: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> "_Record":
        return _Record(self.positions[rows], self.km[rows])


def off_deployment(fixes: pd.DataFrame, colony: LonLat, rules: TripRules) -> pd.Series:
    """For each fix, the reason why it is no part of a deployment at this colony, or `USABLE`."""
    positions = Positions.of(fixes)
    everyone = _Record(positions, distance_km(*colony, positions.lon, positions.lat))
    found = np.full(len(fixes), reasons.USABLE, object)
    for rows in positions.rows_by_animal():
        record = everyone[rows]
        own = found[rows]
        if _lives_elsewhere(record, rules):
            own[:] = reasons.OTHER_COLONY
            continue
        for spell in _spells_between_deployments(record, rules.radius_km):
            own[spell] = reasons.AFTER_RECOVERY
        released = _fixes_before_release(record, rules.radius_km)
        own[:released] = reasons.BEFORE_RELEASE
        end, reason = _end_of_deployment(record[released:], rules.radius_km)
        own[released + end :] = reason
    return pd.Series(found, fixes.index)


def _lives_elsewhere(record: _Record, rules: TripRules) -> bool:
    """Whether an animal starts away from the colony, and either keeps away or has another home."""
    near_km = TRIP_RADII * rules.radius_km
    if record.km[0] <= near_km:
        return False
    positions = record.positions
    start = _spot(positions)
    from_start_km = positions.km_from(start)
    if record.km.min() > max(near_km, FAR_REMOTENESS * from_start_km.max()):
        # It is never seen near the colony, but its tag may just have started late.
        ends_at_start = from_start_km[-1] <= rules.radius_km
        if ends_at_start or record.km.min() > REMOTE_RANGES * rules.usual_km or _still_fixes(record, rules.radius_km):
            return True
    return any(_is_home(record, spot, rules) for spot in (start, _busiest_spot(positions, rules.radius_km)))


def _is_home(record: _Record, spot: int, rules: TripRules) -> bool:
    """Whether an animal comes back to rest at the place of one of its fixes, rather than at the colony."""
    positions = record.positions
    from_spot_km = positions.km_from(spot)
    at_spot = from_spot_km <= np.maximum(rules.radius_km, positions.slack_km)
    away = from_spot_km > TRIP_RADII * rules.radius_km + positions.slack_km
    has_left = np.maximum.accumulate(away & np.maximum.accumulate(at_spot))
    back = has_left & at_spot
    if record.km[spot] <= TRIP_RADII * rules.radius_km or not positions[back].rest():
        return False

    at_colony = record.km <= rules.radius_km
    rests_at_colony = positions[at_colony].rest()
    if away[back.argmax() :].any():  # It leaves again, as a tag that has gone back to its bench would not.
        return not rests_at_colony or at_colony.sum() < PASSING_SHARE * at_spot.sum()
    # One trip from a beach that is near, on the scale of the trips, still counts as from the colony.
    return not rests_at_colony and record.km[spot] > NEAR_SHARE * max(from_spot_km.max(), rules.usual_km)


def _busiest_spot(positions: Positions, cell_km: float) -> int:
    """The most central fix in the cell that holds the most."""
    points = unit_vectors(positions.lon, positions.lat) * RADIUS_KM
    _, cell, counts = np.unique(np.floor(points / cell_km), axis=0, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(cell.ravel() == counts.argmax())
    return int(rows[np.abs(points[rows] - np.median(points[rows], axis=0)).sum(axis=1).argmin()])


def _spells_between_deployments(record: _Record, radius_km: float) -> Iterator[slice]:
    """The stretches, with a long silence on each side, in which a tag only lay still."""
    silences = np.flatnonzero(np.diff(record.positions.day) > STILL_DAYS[1]) + 1
    for start, stop in pairwise(silences):
        if _still_fixes(record[start:stop], radius_km) == stop - start:
            yield slice(start, stop)


def _fixes_before_release(record: _Record, radius_km: float) -> int:
    """How many fixes come from a tag that lay in one place or another, or was on its way to the colony."""
    released = 0
    while still := _still_fixes(record[released:], radius_km):
        released += still
    if not released:
        return 0
    journey_km = record.km[released:]
    ashore = np.flatnonzero(journey_km <= radius_km)
    if len(ashore) and journey_km[: ashore[0] + 1].max() <= DETOUR_FACTOR * record.km[released - 1] + radius_km:
        released += int(ashore[0])
    return released


def _end_of_deployment(record: _Record, radius_km: float) -> tuple[int, str]:
    """How many fixes belong to the deployment, and the reason for those that follow."""
    end = len(record.km)
    while still := _still_fixes(record[:end][::-1], radius_km):
        end -= still
    if (record.km[:end][-FEWEST_POSITIONS:] <= radius_km).any():
        return end, reasons.AFTER_RECOVERY
    # The first fix at the last spot is where the animal arrived, unless the tag was taken there unseen.
    arrived = 0 < end < len(record.km) and record.positions.day[end] - record.positions.day[end - 1] <= STILL_DAYS[0]
    return end + arrived, reasons.TAG_STOPPED


def _still_fixes(record: _Record, radius_km: float) -> int:
    """How many of a record's first fixes show a tag that lies still away from the colony. It is 0 if none do."""
    positions = record.positions
    if len(record.km) < FEWEST_STILL_FIXES or record.km[0] <= TRIP_RADII * radius_km:
        return 0
    spot = _spot(positions)
    from_spot_km = positions.km_from(spot)
    at_spot = from_spot_km <= SPOT_KM + positions.slack_km
    count = int(np.argmax(np.cumsum(np.append(0, np.where(at_spot, 1, -STRAY_COST)))))
    if count < FEWEST_STILL_FIXES or record.km[spot] <= TRIP_RADII * radius_km:
        return 0

    days = np.ptp(positions.day[:count][at_spot[:count]])
    if np.median(from_spot_km[:count]) > SPOT_KM + SCATTER_SHARE * record.km[spot]:
        return count if days >= STILL_DAYS[1] else 0
    needed_days = np.clip(STILL_DAYS_PER_KM * np.median(positions.slack_km[:count]), *STILL_DAYS)
    # A brief spell counts too if no journey joins it to the rest of the record.
    stands_apart = count < len(record.km) and (
        record.km[count] <= radius_km or abs(positions.day[count] - positions.day[count - 1]) > max(needed_days, 1)
    )
    return count if days >= needed_days or stands_apart else 0


def _spot(positions: Positions) -> int:
    """The first fix, if the next ones agree with it, or else the most central of the first few."""
    first = positions[:SPOT_FIXES]
    km = distance_km(first.lon[:, None], first.lat[:, None], first.lon, first.lat)
    agree = km[0] <= SPOT_KM + first.slack_km[0] + first.slack_km
    among = agree if agree[:FEWEST_STILL_FIXES].all() else np.ones(len(km), bool)
    return int(np.where(among, km[:, among].sum(axis=1), np.inf).argmin())
