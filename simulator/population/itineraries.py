"""Giving each simulated trip its grounds: a tagged trip's, blurred, and chosen by habitat."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.candidates import Candidates
from haulout.inference.model.grounds.grounds import Grounds
from haulout.inference.model.grounds.habitat import strengths
from haulout.inference.model.grounds.itinerary import as_positions, durations_of, ranges_of
from haulout.inference.model.place import Surroundings
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import distance_km
from haulout.simulator.engine.arrays import HOMEWARD, LAST_KNOWN, LEG
from haulout.simulator.population.departures import Starts

CANDIDATES = 64_000  # in all, from which simulated trips are drawn
PERIOD_DAYS = 7  # Where layers change, trips that leave in one such period choose by the same reading of them.


class Plans(NamedTuple):
    """Some trips' LEG records, one trip after another.

    For each trip there is also its first row, the (lon, lat) at which it starts and, in radians, its bearing and that
    of its first ground.
    """

    legs: np.ndarray
    first_legs: np.ndarray
    origins: np.ndarray
    bearings: np.ndarray
    headings: np.ndarray


@dataclass(frozen=True, eq=False)
class Itineraries:
    """The candidates of one fit in one ocean. Refits to resampled animals share them.

    `turns` is a column with the angle in radians by which each trip is turned, before any blur.
    """

    model: Model
    candidates: Candidates
    turns: np.ndarray
    _mismatches: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model, grounds: Grounds, surroundings: Surroundings, bearing: float | None) -> "Itineraries":
        """If a `bearing` is given in degrees, every trip is turned to it."""
        draws = grounds.blur.draws(ranges_of(grounds.itineraries), CANDIDATES)
        turns = np.radians([[0 if bearing is None else bearing - trip.bearing] for trip in model.trips])
        if bearing is not None:
            draws.imag = turns
        candidates = Candidates(grounds.itineraries, draws, surroundings, grounds.longest_km, model.travel_km_per_day)
        return cls(model, candidates, turns)

    @cached_property
    def unblurred(self) -> "Itineraries":
        """With just one candidate for each trip: its own grounds."""
        return Itineraries(self.model, replace(self.candidates, draws=1j * self.turns), self.turns)

    def suit(self, grounds: Grounds) -> bool:
        """Whether another fit's grounds differ from these in nothing but the strengths of their likings."""
        return grounds.itineraries is self.candidates.itineraries

    def plan(self, grounds: Grounds, starts: Starts) -> Plans:
        """Choose each trip's blur, and lay out its legs at sea."""
        factors = self._choose(grounds, starts)
        tagged_legs, tagged_places, bounds = self._tagged
        counts = np.diff(bounds)[starts.tagged]
        firsts = np.cumsum(counts) - counts
        rows = np.arange(counts.sum()) + np.repeat(bounds[starts.tagged] - firsts, counts)
        places = tagged_places[rows] * factors.repeat(counts)
        legs = tagged_legs[rows]
        origins = self._landing_towards(places[firsts])
        self._lay_out(legs, places, firsts, origins)
        bearings = np.radians([trip.bearing for trip in self.model.trips])[starts.tagged] + np.angle(factors)
        return Plans(legs, firsts, origins, bearings, headings=np.angle(places[firsts]))

    def _lay_out(self, legs: np.ndarray, places: np.ndarray, firsts: np.ndarray, origins: np.ndarray) -> None:
        """Put the legs' grounds at sea, and add the time that it takes to go straight from each to the next."""
        ocean = self.candidates.surroundings.ocean
        lon, lat = ocean.at_sea(*as_positions(ocean.colony, places))
        homeward = np.flatnonzero(legs["ending"] == HOMEWARD)
        lon[homeward], lat[homeward] = self._landing_towards(places[homeward - 1]).T
        from_lon = np.roll(lon, 1)
        from_lat = np.roll(lat, 1)
        from_lon[firsts], from_lat[firsts] = origins.T
        legs["steps"] += distance_km(from_lon, from_lat, lon, lat) / legs["pace_km"]
        legs["x"], legs["y"] = ocean.grid.in_cells(lon, lat)

    def _landing_towards(self, places: np.ndarray) -> np.ndarray:
        """Rows of (lon, lat). Anywhere within the colony's radius is ashore, so a seal uses the near side."""
        return self._landings[np.rint(np.angle(places, deg=True)).astype(int) % 360]

    @cached_property
    def _landings(self) -> np.ndarray:
        return self.candidates.surroundings.ocean.landings(self.model.site.coast_reach_km)

    def _choose(self, grounds: Grounds, starts: Starts) -> np.ndarray:
        """The factor that blurs each trip."""
        is_dated = self.candidates.surroundings.changes_with_time(grounds.habitat)
        periods = (starts.days // PERIOD_DAYS).astype(int) * is_dated
        chosen = np.empty(len(periods), int)
        for period in np.unique(periods):
            leaving = periods == period
            running = np.cumsum(self._chances(grounds, period))  # Each tagged trip's candidates add 1.
            chosen[leaving] = np.searchsorted(running, starts.tagged[leaving] + starts.blur_draws[leaving])
        each = self.candidates.draws.shape[1]
        chosen = np.clip(chosen, starts.tagged * each, (starts.tagged + 1) * each - 1)  # against rounding in the sum
        return self.candidates.factors.ravel()[chosen]

    def _chances(self, grounds: Grounds, period: int) -> np.ndarray:
        """By (tagged trip, candidate), for trips that leave in a period."""
        if period not in self._mismatches:
            departures = np.full(len(grounds.itineraries), (period + 0.5) * PERIOD_DAYS)
            self._mismatches[period] = self.candidates.mismatches(grounds.habitat, departures)
        return self.candidates.chances(-self._mismatches[period] @ strengths(grounds.habitat) - self._log_lengthening)

    @cached_property
    def _log_lengthening(self) -> np.ndarray:
        """A stretched trip takes longer, so it is made rarer. The blur then holds for time at sea, as it was fitted."""
        legs, _, bounds = self._tagged
        stay_days = np.add.reduceat(legs["steps"], bounds[:-1]) * self.model.step
        staying = (stay_days / durations_of(self.candidates.itineraries))[:, None]
        return np.log(staying + (1 - staying) * np.abs(self.candidates.factors))

    @cached_property
    def _tagged(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tagged trips' legs, with no ground or time for travel yet; their places; and the bounds of each trip."""
        model = self.model
        trips = self.candidates.itineraries
        grounds = [ground for trip in trips for ground in trip.grounds]
        bounds = np.cumsum([0, *(len(trip.grounds) for trip in trips)])
        km = np.concatenate([np.abs(np.diff(trip.places)) for trip in trips])
        steps = np.array([ground.days for ground in grounds]) / model.step
        legs = np.zeros(len(grounds), LEG)
        legs["pace_km"] = np.maximum(km / steps, model.site.travel_step_km)
        legs["steps"] = np.concatenate([trip.stay_days(model.travel_km_per_day) for trip in trips]) / model.step
        legs["lingering"] = [ground.lingering for ground in grounds]
        legs["state"] = [model.states.index(ground.state) for ground in grounds]
        legs["ending"][bounds[1:] - 1] = [HOMEWARD if trip.returns else LAST_KNOWN for trip in trips]
        return legs, np.concatenate([trip.places[1:] for trip in trips]), bounds


def send_home(leg: np.void, ocean: Ocean, pace_km: float) -> None:
    """Make a leg the last of its trip, with no time to spare."""
    leg["x"], leg["y"] = ocean.grid.in_cells(*ocean.landings(radius_km=0)[0])
    leg["pace_km"] = pace_km
    leg["steps"] = 0
    leg["ending"] = HOMEWARD
