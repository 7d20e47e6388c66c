"""All that a model knows of where trips go."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from haulout.errors import HauloutError
from haulout.inference.model.grounds.blur import Blur
from haulout.inference.model.grounds.habitat import POINTS, Liking
from haulout.inference.model.grounds.itinerary import Itinerary, ranges_of
from haulout.inference.model.grounds.transfer import Transfer
from haulout.support.settings import Settings


class Grounds(Settings):
    """The tagged trips' itineraries, and how simulated trips vary them.

    Attributes
    ----------
    itineraries
        One for each of the model's trips.
    longest_km
        The longest range among the trips that were fitted, which bounds the stretch.
    landing_km
        Trips leave and return by the shore within this distance of the colony.
    habitat
        By layer, of those that vary along the trips.
    date_spread_days
        The most by which a departure differs from that of the tagged trip.
    transfer
        What carries over to colonies that have no tags.
    """

    itineraries: list[Itinerary] = Field(repr=False)
    blur: Blur
    longest_km: PositiveFloat
    landing_km: NonNegativeFloat = 0
    habitat: dict[str, Liking] = {}
    date_spread_days: NonNegativeFloat = 0
    transfer: Transfer = Transfer()

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for layer, liking in self.habitat.items():
            if [len(values) for values in liking.met] != [POINTS] * len(self.itineraries):
                raise HauloutError(f"the values of {layer} do not match the trips")
        return self

    def of_trips(self, numbers: list[int]) -> "Grounds":
        """Those of one colony's trips."""
        itineraries = [self.itineraries[number] for number in numbers]
        return self.changed(
            itineraries=itineraries,
            longest_km=min(self.longest_km, ranges_of(itineraries).max()),
            habitat={
                layer: liking.changed(met=[liking.met[number] for number in numbers])
                for layer, liking in self.habitat.items()
            },
        )
