"""Giving each simulated trip its grounds: a tagged trip's, blurred, and chosen by habitat."""

import operator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.candidates import Candidates
from haulout.inference.model.grounds.grounds import Grounds
from haulout.inference.model.grounds.habitat import strengths
from haulout.inference.model.grounds.itinerary import ranges_of
from haulout.inference.model.place import Surroundings
from haulout.landscapes import rough
from haulout.landscapes.sphere import whole_degrees
from haulout.simulator.engine.arrays import HOMEWARD
from haulout.simulator.population.grounds.legs import Plans, TaggedLegs
from haulout.simulator.population.season.departures import Departures, Starts

CANDIDATES = 32_000  # in all, from which simulated trips are drawn
PERIOD_DAYS = 7  # Where layers change, trips that leave in one such period choose by the same reading of them.


@dataclass(frozen=True, eq=False)
class Itineraries:
    """The candidates of one fit in one ocean. Refits to resampled animals share them.

    Attributes
    ----------
    landings
        For each whole degree of bearing, the (lon, lat) by which a trip leaves or returns.
    season
        The first and last day of departure, outside which the layers may not be loaded.
    """

    model: Model
    candidates: Candidates
    landings: np.ndarray
    season: tuple[float, float]
    _mismatches: dict[int, np.ndarray] = field(default_factory=dict, init=False)
    _last_running: dict[tuple[float, ...], np.ndarray] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, grounds: Grounds, departures: Departures, surroundings: Surroundings) -> "Itineraries":
        """If the departures state a bearing, every trip is turned to it."""
        model = departures.model
        bearing = departures.options.bearing
        draws = grounds.blur.draws(ranges_of(grounds.itineraries), CANDIDATES)
        turns = np.radians([[0 if bearing is None else bearing - trip.bearing] for trip in model.trips])
        if bearing is not None:
            draws.imag = 0
        speed = model.travel_km_per_day
        candidates = Candidates(grounds.itineraries, draws, surroundings, grounds.longest_km, speed, turns)
        return cls(model, candidates, surroundings.ocean.landings(grounds.landing_km), departures.season)

    def unsmoothed(self, grounds: Grounds, rng: np.random.Generator | None) -> "Itineraries":
        """With just one candidate for each trip: one that is drawn with `rng`, or else the trip's own grounds."""
        trips = np.arange(len(self.model.trips))
        draws = np.zeros(len(trips))
        if rng:
            chosen = self._choose(grounds, trips, np.full(len(trips), self.season[0]), rng.random(len(trips)))
            draws = self.candidates.draws[trips, chosen]
        return replace(self, candidates=replace(self.candidates, draws=draws[:, None]))

    def suit(self, grounds: Grounds) -> bool:
        """Whether another fit's grounds differ from these in nothing but the strengths of their likings."""
        return all(map(operator.is_, grounds.itineraries, self.candidates.itineraries))

    def plan(self, grounds: Grounds, starts: Starts) -> Plans:
        """Choose each trip's candidate, and copy out its legs."""
        trips = starts.tagged
        chosen = self._choose(grounds, trips, starts.days, starts.blur_draws)
        rows, firsts, counts = self._tagged.rows(trips)
        factors = self.candidates.factors[trips, chosen]
        first_places = self._places[rows[firsts]] * factors
        return Plans(
            legs=self._legs.take(chosen.repeat(counts) * len(self._places) + rows),
            first_legs=firsts,
            origins=self._landing_towards(first_places).T,
            reaches_km=np.array([trip.reach_km for trip in self.model.trips])[trips] * np.abs(factors),
            bearings=np.radians([trip.bearing for trip in self.model.trips])[trips] + np.angle(factors),
            headings=np.angle(first_places),
        )

    def _choose(self, grounds: Grounds, trips: np.ndarray, days: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """The number of a candidate for each of some tagged `trips`, which leave on `days`."""
        is_dated = self.candidates.surroundings.changes_with_time(grounds.habitat)
        periods = (days // PERIOD_DAYS).astype(int) * is_dated
        chosen = np.empty(len(periods), int)
        for period in np.unique(periods):
            leaving = periods == period
            chosen[leaving] = np.searchsorted(
                self._running_chances(grounds, period), trips[leaving] + uniforms[leaving]
            )
        each = self.candidates.draws.shape[1]
        return np.clip(chosen - trips * each, 0, each - 1)  # The sum has rounding errors.

    def _running_chances(self, grounds: Grounds, period: int) -> np.ndarray:
        """Each tagged trip's candidates add 1. The last sum is kept, since a Mesa model asks again at every step."""
        key = period, *strengths(grounds.habitat)
        running = self._last_running.get(key)
        if running is None:
            running = np.cumsum(self._chances(grounds, period))
            self._last_running.clear()
            self._last_running[key] = running
        return running

    def _chances(self, grounds: Grounds, period: int) -> np.ndarray:
        """By (tagged trip, candidate), for trips that leave in a period."""
        if period not in self._mismatches:
            departures = np.full(len(grounds.itineraries), np.clip((period + 0.5) * PERIOD_DAYS, *self.season))
            self._mismatches[period] = self.candidates.mismatches(grounds.habitat, departures)
        return self.candidates.chances(-self._mismatches[period] @ strengths(grounds.habitat) - self._log_lengthening)

    @cached_property
    def _log_lengthening(self) -> np.ndarray:
        """A stretched trip takes longer, so it is made rarer. The blur then holds for time at sea, as it was fitted."""
        staying = self._tagged.staying[:, None]
        return np.log(staying + (1 - staying) * np.abs(self.candidates.factors))

    @cached_property
    def _tagged(self) -> TaggedLegs:
        return TaggedLegs.of(self.model, self.candidates.itineraries)

    @cached_property
    def _places(self) -> np.ndarray:
        """By tagged leg."""
        return np.concatenate([trip.places[1:] for trip in self.candidates.itineraries])

    @cached_property
    def _legs(self) -> np.ndarray:
        """By (candidate, tagged leg), with its ground at sea, and with the time that it takes to go straight there."""
        tagged, bounds = self._tagged.legs, self._tagged.bounds
        ocean = self.candidates.surroundings.ocean
        places = self._places * self.candidates.factors.T.repeat(np.diff(bounds), axis=1)
        landings = bounds[1:][[trip.lands for trip in self.candidates.itineraries]] - 1
        places[:, landings] = self._places[landings]  # Another colony stays where it is, whatever the blur.
        lon, lat = ocean.at_sea(*rough.as_positions(ocean.colony, places))
        homeward = np.flatnonzero(tagged["ending"] == HOMEWARD)
        lon[:, homeward], lat[:, homeward] = self._landing_towards(places[:, homeward - 1])
        from_lon = np.roll(lon, 1, axis=1)
        from_lat = np.roll(lat, 1, axis=1)
        from_lon[:, bounds[:-1]], from_lat[:, bounds[:-1]] = self._landing_towards(places[:, bounds[:-1]])

        legs = np.tile(tagged, (len(places), 1))
        legs["steps"] += rough.distance_km(from_lon, from_lat, lon, lat) / legs["pace_km"]
        legs["x"], legs["y"] = ocean.grid.in_cells(lon, lat)
        return legs

    def _landing_towards(self, places: np.ndarray) -> np.ndarray:
        """Longitudes, and latitudes. A seal uses the side of the colony that faces its ground."""
        return self.landings.T[:, whole_degrees(np.angle(places))]
