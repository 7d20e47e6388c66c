"""The tagged trips that a model keeps, for simulated animals to take after."""

import datetime

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat

from haulout.landscapes.colonies import UNNAMED
from haulout.support.settings import Settings


class Trip(Settings):
    """An observed trip. `departed` is False if it was first seen at sea; `traits` are its per-animal covariates."""

    animal: str
    colony: str = UNNAMED
    start: datetime.datetime
    departed: bool
    complete: bool
    bearing: float
    reach_km: PositiveFloat
    duration_days: NonNegativeFloat
    range_km: NonNegativeFloat
    ashore_days: NonNegativeFloat | None = None
    traits: dict[str, float | str] = {}


def animal_numbers(trips: list[Trip]) -> np.ndarray:
    """Each trip's animal, numbered in order of appearance."""
    return pd.factorize(np.array([trip.animal for trip in trips]))[0]


def kind_numbers(trips: list[Trip]) -> np.ndarray:
    """The same for the kinds of trip, each of which has one set of traits."""
    return pd.factorize(np.array([repr(trip.traits) for trip in trips]))[0]


def trip_weights(trips: list[Trip], animal_weights: list[int] | None) -> np.ndarray:
    """Each animal counts once, or as often as its weight says, and its trips share that."""
    animal = animal_numbers(trips)
    return (np.array(animal_weights or 1) / np.bincount(animal))[animal]


def equal_time_weights(trips: list[Trip], animal_weights: list[int] | None, days: np.ndarray) -> np.ndarray:
    """Weights under which each animal has an equal share of the time at sea, if the trips last these many `days`."""
    animal = animal_numbers(trips)
    mean_days = np.bincount(animal, days) / np.bincount(animal)
    return trip_weights(trips, animal_weights) * (mean_days.mean() / mean_days)[animal]
