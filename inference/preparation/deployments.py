"""The fixes that do not show a live animal of this colony, though nothing is wrong with their positions.

A tag also reports from the bench before release, from the workshop after recovery, and from wherever it fell off.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.inference.preparation.colony import FAR_REMOTENESS, LonLat
from haulout.inference.preparation.rules import FEWEST_POSITIONS, NEAR_SHARE, TRIP_RADII, TripRules
from haulout.inference.preparation.screening.outliers import Positions
from haulout.inference.reading import reasons
from haulout.landscapes.sphere import distance_km

# A tag lies still while its fixes stay within their errors of one spot.
SPOT_KM = 0.1  # beyond those errors. An animal that rests on the water drifts further within an hour or two.
SPOT_FIXES = 9  # The spot is the most central of this many fixes at the end of the record.
STRAY_COST = 4  # One fix in five may lie elsewhere, as poor ones do.
FEWEST_STILL_FIXES = 3
SCATTER_SHARE = 0.02  # of the distance from the colony. Fixes that scatter more may hide a whole foraging ground.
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
        if _lives_elsewhere(record, rules.radius_km, rules.usual_km):
            own[:] = reasons.OTHER_COLONY
            continue
        released = _fixes_before_release(record, rules.radius_km)
        own[:released] = reasons.BEFORE_RELEASE
        end, reason = _end_of_deployment(record[released:], rules.radius_km)
        own[released + end :] = reason
    return pd.Series(found, fixes.index)


def _lives_elsewhere(record: _Record, radius_km: float, range_km: float) -> bool:
    """Whether an animal starts away from the colony, never rests there, and either keeps away or has another home."""
    positions = record.positions
    if record.km[0] <= TRIP_RADII * radius_km or _rests(positions[record.km <= radius_km]):
        return False
    from_start_km = positions.km_from(0)
    if record.km.min() > max(TRIP_RADII * radius_km, FAR_REMOTENESS * from_start_km.max()):
        # It is never seen near the colony, but its tag may just have started late.
        ends_at_start = from_start_km[-1] <= radius_km
        if ends_at_start or record.km.min() > REMOTE_RANGES * range_km or _still_fixes(record, radius_km):
            return True

    away = from_start_km > TRIP_RADII * radius_km
    back_at_start = np.maximum.accumulate(away) & (from_start_km <= radius_km)
    if not _rests(positions[back_at_start]):
        return False
    # One trip from a beach that is near, on the scale of the trips, still counts as from the colony.
    leaves_again = away[back_at_start.argmax() :].any()
    return bool(leaves_again or record.km[0] > NEAR_SHARE * max(from_start_km.max(), range_km))


def _rests(positions: Positions) -> bool:
    """Whether most of some fixes lie at one spot."""
    return len(positions.day) >= FEWEST_STILL_FIXES and positions.away_from_nest().mean() < 0.5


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
    if count < FEWEST_STILL_FIXES or np.median(from_spot_km[:count]) > SPOT_KM + SCATTER_SHARE * record.km[spot]:
        return 0

    days = np.ptp(positions.day[:count][at_spot[:count]])
    lasts = days >= np.clip(STILL_DAYS_PER_KM * np.median(positions.slack_km[:count]), *STILL_DAYS)
    # A brief spell counts too if no journey joins it to the rest of the record.
    stands_apart = count < len(record.km) and (
        record.km[count] <= radius_km or abs(positions.day[count] - positions.day[count - 1]) > STILL_DAYS[1]
    )
    return count if lasts or stands_apart else 0


def _spot(positions: Positions) -> int:
    """The first fix, if the next ones agree with it, or else the most central of the first few."""
    first = positions[:SPOT_FIXES]
    km = distance_km(first.lon[:, None], first.lat[:, None], first.lon, first.lat)
    agree = km[0] <= SPOT_KM + first.slack_km[0] + first.slack_km
    among = agree if agree[:FEWEST_STILL_FIXES].all() else np.ones(len(km), bool)
    return int(np.where(among, km[:, among].sum(axis=1), np.inf).argmin())
