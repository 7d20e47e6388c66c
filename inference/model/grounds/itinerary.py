"""The grounds that a trip visits, in order."""

from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from haulout.errors import HauloutError
from haulout.support.settings import Settings

TRAVEL_SHARE = 0.05  # Time spent travelling counts this much, so that a trip which never stops has a habitat too.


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
    detour
        Its distance from the colony by sea, less any brief detour in flight, divided by `km`.
    """

    km: NonNegativeFloat
    bearing: float
    days: PositiveFloat
    state: str
    lingering: float = Field(default=1, ge=1e-3, le=1e3)
    detour: float = Field(default=1, ge=1)


class Itinerary(Settings):
    """One trip's grounds. If the last is not home, the trip `lands` at another colony, or nothing more is known."""

    grounds: list[Ground] = Field(min_length=1)
    lands: bool = False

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
    def by_sea(self) -> np.ndarray:
        """The same at their distances by sea, and turned so that the farthest has an angle of 0."""
        places = self.places * [1, *(ground.detour for ground in self.grounds)]
        return places * np.exp(-1j * np.angle(places[np.abs(places).argmax()]))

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

    @property
    def sea_range_km(self) -> float:
        return max(ground.km * ground.detour for ground in self.grounds)

    def made_round(self, km_per_day: float, state: str) -> "Itinerary":
        """If it lands at another colony, with a last leg that comes straight home from there in some state."""
        if not self.lands:
            return self
        home = Ground(km=0, bearing=0, days=self.grounds[-1].km / km_per_day, state=state)
        return Itinerary(grounds=[*self.grounds, home])

    def stay_days(self, km_per_day: float) -> np.ndarray:
        """For each ground, the time that is left once the way there has been covered at this speed."""
        return np.maximum(np.diff(self.days) - np.abs(np.diff(self.places)) / km_per_day, 0)

    def days_at_grounds(self, km_per_day: float, count: int) -> np.ndarray:
        """So many days since departure, spread evenly over the time that is spent at grounds."""
        stays = self.stay_days(km_per_day) + TRAVEL_SHARE * np.diff(self.days)
        return np.interp(evenly(count), np.append(0, stays.cumsum() / stays.sum()), self.days)


def ranges_of(itineraries: list[Itinerary]) -> np.ndarray:
    return np.array([itinerary.range_km for itinerary in itineraries])


def durations_of(itineraries: list[Itinerary]) -> np.ndarray:
    return np.array([itinerary.duration_days for itinerary in itineraries])


def evenly(count: int) -> np.ndarray:
    """The middles of so many equal parts of 0 to 1."""
    return (np.arange(count) + 0.5) / count
