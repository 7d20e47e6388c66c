"""The trips of one tagged colony, in its surroundings."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from haulout.inference.fitting.grounds.cutting import DECIMALS, LEAST_KM
from haulout.inference.fitting.grounds.finishing import finish_trips
from haulout.inference.fitting.grounds.prediction import Prediction, proposed_draws
from haulout.inference.fitting.grounds.transferring import Alternatives
from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.candidates import Candidates
from haulout.inference.model.grounds.habitat import Liking
from haulout.inference.model.grounds.itinerary import Itinerary, ranges_of
from haulout.inference.model.grounds.transfer import Crowding, Waters
from haulout.inference.model.trips import animal_numbers
from haulout.landscapes.colonies import Colony
from haulout.landscapes.sphere import as_places, as_positions


@dataclass(frozen=True, eq=False)
class ColonyTrips:
    """Some of a model's trips: their `numbers` among its trips, their grounds, and the days on which they left."""

    numbers: np.ndarray
    itineraries: list[Itinerary]
    departures: np.ndarray
    waters: Waters
    model: Model

    def counted(self, weights: np.ndarray) -> "ColonyTrips":
        """Those that have any weight, which is given for all the model's trips."""
        kept = weights[self.numbers] > 0
        itineraries = list(compress(self.itineraries, kept))
        return replace(self, numbers=self.numbers[kept], itineraries=itineraries, departures=self.departures[kept])

    def finished(self, weights: np.ndarray) -> "ColonyTrips":
        """Finished by the counted trips that returned, and with each ground's distance by sea."""
        complete = [trip for trip in self.counted(weights).itineraries if trip.returns]
        return replace(self, itineraries=list(map(self._with_detours, finish_trips(self.itineraries, complete))))

    def read(self, layer: str) -> np.ndarray:
        """What they met of a layer, by (trip, point)."""
        return self._candidates(np.zeros((len(self.numbers), 1))).read(layer, self.departures)[:, 0]

    def prediction(self, steps: pd.DataFrame, layers: list[str]) -> tuple[Prediction, np.ndarray]:
        """How they predict each other, and the model's number for each of the prediction's animals.

        There must be two or more. The trips of a lone animal stand in for animals.
        """
        in_model = animal_numbers(self.model.trips)[self.numbers]
        animals, numbers = pd.factorize(in_model)
        if len(numbers) == 1:
            animals, numbers = np.arange(len(animals)), in_model

        trip = steps["first"].cumsum().to_numpy() - 1
        used = np.isin(trip, self.numbers) & steps["lon"].notna().to_numpy()
        places = as_places(self.waters.rings.ocean.colony, *steps[["lon", "lat"]].to_numpy()[used].T)
        fix_animals = animals[np.searchsorted(self.numbers, trip[used])]
        candidates = self._candidates(proposed_draws(ranges_of(self.itineraries)))
        mismatches = candidates.mismatches({layer: Liking.of(self.read(layer)) for layer in layers}, self.departures)
        return Prediction.of(
            candidates, mismatches, animals, places, fix_animals, self.waters.rings.gait.step_km
        ), numbers

    def alternatives(self, neighbours: list[Colony], usual_km: float) -> Alternatives:
        """The `neighbours` are all the colonies, this one included."""
        has_sizes = len(neighbours) > 1 and all(colony.size is not None for colony in neighbours)
        crowding = Crowding.of(self.waters.rings.ocean.grid, neighbours, usual_km) if has_sizes else None
        return Alternatives.of(self.itineraries, self.departures, self.waters, self.model.travel_km_per_day, crowding)

    def _candidates(self, draws: np.ndarray) -> Candidates:
        longest_km = ranges_of(self.itineraries).max()
        return Candidates(self.itineraries, draws, self.waters.surroundings, longest_km, self.model.travel_km_per_day)

    def _with_detours(self, trip: Itinerary) -> Itinerary:
        rings = self.waters.rings
        places = trip.places[1:]
        detours = rings.counted_km(*as_positions(rings.ocean.colony, places)) / np.maximum(np.abs(places), LEAST_KM)
        pairs = zip(trip.grounds, np.maximum(detours, 1).round(DECIMALS).tolist(), strict=True)
        return trip.changed(grounds=[ground.changed(detour=detour) for ground, detour in pairs])
