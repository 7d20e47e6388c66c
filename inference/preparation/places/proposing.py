"""Proposing colonies from the tracks. Tags are put on at a colony, so records begin there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from haulout.inference.preparation.places.visits import count_stays
from haulout.inference.preparation.rules import FEWEST_POSITIONS, NEAR_SHARE, TRIP_RADII, TripRules
from haulout.inference.preparation.screening.outliers import Positions
from haulout.inference.reading.values.cells import labels
from haulout.landscapes.coastline import near_shore
from haulout.landscapes.colonies import UNNAMED, Colony, default_names
from haulout.landscapes.sphere import LonLat, distance_km

FEWEST_STARTS = 20  # With few animals, each gives several early fixes, so that one bad fix cannot place the colony.
MOST_STARTS = 2000  # Every pair of them is compared.
PROPOSAL_DECIMALS = 4  # of a degree, which is about 10 m
NAMING_COLUMNS = ("colony", "colony_name", "site")  # in any letter case


def central_start(fixes: pd.DataFrame) -> LonLat:
    """The most central of the places where records begin."""
    starts_per_animal = max(1, FEWEST_STARTS // fixes["animal_id"].nunique())
    starts = fixes.groupby("animal_id", sort=False).head(starts_per_animal).head(MOST_STARTS)
    lon = starts["lon"].to_numpy()
    lat = starts["lat"].to_numpy()
    central = distance_km(lon[:, None], lat[:, None], lon, lat).sum(axis=1).argmin()
    return round(float(lon[central]), PROPOSAL_DECIMALS), round(float(lat[central]), PROPOSAL_DECIMALS)


def propose_colonies(fixes: pd.DataFrame) -> dict[Colony, pd.DataFrame]:
    """Each colony, with the fixes of the animals that began there.

    The first is where most records begin. Another such place is a colony if most of its animals live there.
    """
    animals = fixes["animal_id"].unique()
    if len(animals) > MOST_STARTS:
        return propose_colonies(fixes[fixes["animal_id"].isin(animals[::2])])
    records = _Records.of(fixes)
    first, *others = records.by_start()
    found = [first]
    for group in others:
        if np.mean([records.lives_at_start(animal, found, len(group)) for animal in group]) > 0.5:
            found.append(group)
    if len(found) == 1:
        return {Colony.at(UNNAMED, central_start(fixes)): fixes}
    own_fixes = [fixes[np.isin(records.positions.animal, group)] for group in sorted(found, key=min)]
    # Its animals were gathered by their first fixes, so none of those is a bad one.
    positions = [central_start(own.drop_duplicates("animal_id")) for own in own_fixes]
    return dict(zip(map(Colony.at, _names(own_fixes), positions), own_fixes, strict=True))


@dataclass(frozen=True)
class _Records:
    """The animals' fixes, with rules at the scale of their movements from where each began."""

    positions: Positions
    rows: list[slice]
    rules: TripRules

    @classmethod
    def of(cls, fixes: pd.DataFrame) -> "_Records":
        positions = Positions.of(fixes)
        rows = positions.rows_by_animal()
        from_start_km = np.concatenate([positions[own].km_from(0) for own in rows])
        return cls(positions, rows, TripRules.from_data(fixes, from_start_km, None))

    def by_start(self) -> list[np.ndarray]:
        """The animals in groups that began at one place, the largest first. Each starts with its most central."""
        starts = self._starts
        apart_km = distance_km(starts.lon[:, None], starts.lat[:, None], starts.lon, starts.lat)
        left = np.arange(len(self.rows))
        groups = []
        while len(left):
            km = apart_km[np.ix_(left, left)]
            together = km <= TRIP_RADII * self.rules.radius_km
            central = np.lexsort(((km * together).sum(axis=1), -together.sum(axis=1)))[0]
            groups.append(left[np.argsort(km[central], kind="stable")[: together[central].sum()]])
            left = np.setdiff1d(left, groups[-1])
        return groups

    def lives_at_start(self, animal: int, colonies: list[np.ndarray], companions: int) -> bool:
        """Whether an animal belongs where it began, as so many did, and not to the colonies that are found so far."""
        own = self.positions[self.rows[animal]]
        radius_km = self.rules.radius_km
        known = self._starts[np.array([animals[0] for animals in colonies])]
        colony_km = distance_km(known.lon[:, None], known.lat[:, None], own.lon, own.lat).min(axis=0)
        start_km = own.km_from(0)
        stays = count_stays(start_km, radius_km)
        if own[colony_km <= radius_km].rest():  # It may have begun on a bench, and gone back to it.
            return stays > max(count_stays(colony_km, radius_km), 2)
        if np.count_nonzero(start_km > TRIP_RADII * radius_km) < FEWEST_POSITIONS:
            return False
        if companions > 1 and colony_km.min() > self.rules.usual_km:
            return True
        # One trip from a beach that is near, on the scale of the trips, still counts as from the colony.
        is_far = colony_km[0] > NEAR_SHARE * max(start_km.max(), self.rules.usual_km)
        if not (stays > 2 or (stays == 2 and (is_far or companions > 2))):
            return False
        # Tracks that their owner has trimmed can begin and end at one place at sea.
        return own[start_km <= radius_km].rest() or bool(self._starts_at_shore[animal])

    @cached_property
    def _starts(self) -> Positions:
        return self.positions[np.array([own.start for own in self.rows])]

    @cached_property
    def _starts_at_shore(self) -> np.ndarray:
        return near_shore(self._starts.lon, self._starts.lat, self.rules.radius_km)


def _names(own_fixes: list[pd.DataFrame]) -> list[str]:
    """From a column of the file, if that gives each colony a name of its own."""
    for column in own_fixes[0]:
        if str(column).lower() in NAMING_COLUMNS:
            values = [labels(own[column]).dropna().unique() for own in own_fixes]
            names = [own[0] for own in values if len(own) == 1]
            if len(set(names)) == len(own_fixes):
                return names
    return default_names(len(own_fixes))
