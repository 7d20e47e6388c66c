"""Giving each trip its colony, and naming any other colony at which it ends."""

import numpy as np
import pandas as pd

from haulout.inference.preparation.homes import Homes
from haulout.inference.preparation.stored import COLONY_COLUMNS
from haulout.inference.preparation.summaries import nearness_km
from haulout.landscapes.colonies import positions_of


def with_colonies(tracks: pd.DataFrame, homes: Homes, radius_km: float) -> pd.DataFrame:
    """Trips with the position of the colony that their journey left, and with any other at which that `ends_at`."""
    key = ["animal_id", "journey_id" if "journey_id" in tracks else "trip_id"]
    journey = tracks.groupby(key, sort=False).ngroup().to_numpy()
    by_journey = tracks[["animal_id", "lon", "lat"]].assign(km=homes.km(tracks)).groupby(journey)
    lasts = by_journey.last()
    left = homes.numbers(by_journey.first())
    reached = homes.numbers(lasts)
    positions = [values[left[journey]] for values in positions_of(homes.colonies)]
    tracks = tracks.assign(**dict(zip(COLONY_COLUMNS, positions, strict=True)))

    moved = (reached != left) & (lasts["km"] <= nearness_km(by_journey["km"].max(), radius_km)).to_numpy()
    if not moved.any():
        return tracks
    names = np.array([colony.name for colony in homes.colonies])
    elsewhere = pd.Series(names[reached[journey]], tracks.index, "string").where(moved[journey])
    return tracks.assign(ends_at=tracks["ends_at"].fillna(elsewhere) if "ends_at" in tracks else elsewhere)
