"""The grounds that a trip visits, in order."""

from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from haulout.errors import HauloutError
from haulout.landscapes.sphere import course, destination
from haulout.support.settings import Settings

LonLat = tuple[float, float]


class Ground(Settings):
    """A place that a trip makes for, and the leg of the trip that ends there.

    Attributes
    ----------
    km, bearing
        From the colony, with the bearing in degrees. A last ground at 0 km is home.
    days
        From leaving the ground before, or the colony, to moving on from this one.
    state
        The state in which the leg begins.
    lingering
        On this leg the odds of starting to forage are multiplied by this, and those of stopping are divided by it.
    """

    km: NonNegativeFloat
    bearing: float
    days: PositiveFloat
    state: str
    lingering: float = Field(default=1, ge=1e-3, le=1e3)


class Itinerary(Settings):
    """One trip's grounds. If the last is not home, nothing is known of what such an animal does next."""

    grounds: list[Ground] = Field(min_length=1)

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if not self.range_km:
            raise HauloutError("a trip has no ground but home")
        return self

    @property
    def returns(self) -> bool:
        return self.grounds[-1].km == 0

    @property
    def places(self) -> np.ndarray:
        """The colony, and then each ground."""
        km, bearing = np.array([(0, 0), *((ground.km, ground.bearing) for ground in self.grounds)]).T
        return km * np.exp(1j * np.radians(bearing))

    @property
    def days(self) -> np.ndarray:
        """The days since departure at each of `places`."""
        return np.cumsum([0, *(ground.days for ground in self.grounds)])

    @property
    def duration_days(self) -> float:
        return sum(ground.days for ground in self.grounds)

    @property
    def range_km(self) -> float:
        return max(ground.km for ground in self.grounds)

    def stay_days(self, km_per_day: float) -> np.ndarray:
        """For each ground, the time that is left once the way there has been covered at this speed."""
        return np.maximum(np.diff(self.days) - np.abs(np.diff(self.places)) / km_per_day, 0)


def as_places(colony: LonLat, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    km, bearing = course(*colony, lon, lat)
    return km * np.exp(1j * bearing)


def as_positions(colony: LonLat, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes and latitudes."""
    return destination(*colony, np.angle(places), np.abs(places))


def ranges_of(itineraries: list[Itinerary]) -> np.ndarray:
    return np.array([itinerary.range_km for itinerary in itineraries])


def durations_of(itineraries: list[Itinerary]) -> np.ndarray:
    return np.array([itinerary.duration_days for itinerary in itineraries])


def evenly(count: int) -> np.ndarray:
    """The middles of so many equal parts of 0 to 1."""
    return (np.arange(count) + 0.5) / count
