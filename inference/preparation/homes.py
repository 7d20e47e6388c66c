"""Which colonies each animal uses. One that it only passes does not end its trips."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from haulout.inference.preparation.rules import TRIP_RADII, TripRules
from haulout.inference.preparation.screening.outliers import Positions
from haulout.inference.preparation.trips import runs
from haulout.landscapes.colonies import Colony, positions_of
from haulout.landscapes.sphere import distance_km, nearest, unit_vectors

REST_DAYS = (2 / 24, 2)  # The shortest rest that shows a visit to a colony, with precise fixes and with the roughest.
REST_DAYS_PER_KM = 0.5  # of the fixes' slack. With rough fixes, an animal that swims past can seem to rest.


@dataclass(frozen=True)
class Homes:
    """`used` has the numbers of each animal's colonies. An animal that it lacks has the first."""

    colonies: list[Colony]
    used: dict[str, list[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, fixes: pd.DataFrame, colonies: list[Colony], radius_km: float | None) -> Self:
        """An animal uses the colony at which its record begins, and any at which it rests.

        One that is seen at none gets the nearest that others use. A late tag must not make a colony seem tagged.
        """
        if len(colonies) == 1:
            return cls(colonies)
        positions = Positions.of(fixes)
        km, closest = nearest(unit_vectors(*positions_of(colonies)), unit_vectors(positions.lon, positions.lat))
        animals = dict(zip(fixes["animal_id"].unique(), positions.rows_by_animal(), strict=True))
        at_starts = cls(colonies, {animal: [closest[rows.start]] for animal, rows in animals.items()})
        radius_km = TripRules.from_data(fixes, at_starts.km(fixes), radius_km).radius_km
        used = {
            animal: _apart(_colonies_used(positions[rows], closest[rows], km[rows], radius_km), colonies, radius_km)
            for animal, rows in animals.items()
        }
        known = np.unique([number for numbers in used.values() for number in numbers] or range(len(colonies)))
        lon, lat = positions_of(colonies)
        for animal, rows in animals.items():
            if not used[animal]:
                start_km = distance_km(positions.lon[rows.start], positions.lat[rows.start], lon[known], lat[known])
                used[animal] = [int(known[start_km.argmin()])]
        return cls(colonies, used)

    def numbers(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row with an animal and a position, the nearest of that animal's colonies."""
        numbers = np.zeros(len(rows), int)
        if self.used:
            lon, lat = positions_of(self.colonies)
            row_lon, row_lat = rows[["lon", "lat"]].to_numpy().T
            for animal, own in rows.groupby("animal_id", sort=False).indices.items():
                used = np.array(self.used.get(animal, [0]))
                km = distance_km(lon[used, None], lat[used, None], row_lon[own], row_lat[own])
                numbers[own] = used[km.argmin(axis=0)]
        return numbers

    def km(self, rows: pd.DataFrame) -> np.ndarray:
        """From that colony."""
        lon, lat = positions_of(self.colonies)
        numbers = self.numbers(rows) if self.used else 0
        return distance_km(lon[numbers], lat[numbers], rows["lon"].to_numpy(), rows["lat"].to_numpy())


def _colonies_used(own: Positions, closest: np.ndarray, km: np.ndarray, radius_km: float) -> list[int]:
    """One animal's colonies, from that at which it rests most. Each fix has its `closest` colony, so many km off."""
    rests = []
    for start, stop in runs(km <= radius_km):
        stay = own[start:stop]
        if np.ptp(stay.day) >= np.clip(REST_DAYS_PER_KM * np.median(stay.slack_km), *REST_DAYS) and stay.rest():
            rests += [np.bincount(closest[start:stop]).argmax()] * (stop - start)
    used = pd.Series(rests, dtype=int).value_counts().index.tolist()
    if km[0] <= TRIP_RADII * radius_km:
        return [*used, closest[0]]
    if not used and km[-1] <= TRIP_RADII * radius_km:
        return [closest[-1]]
    return used


def _apart(numbers: list[int], colonies: list[Colony], radius_km: float) -> list[int]:
    """Of colonies that are too near for a trip between them, only the first counts."""
    kept: list[int] = []
    for number in numbers:
        apart_km = [distance_km(*colonies[number].position, *colonies[other].position) for other in kept]
        if min(apart_km, default=np.inf) > TRIP_RADII * radius_km:
            kept.append(int(number))
    return kept
