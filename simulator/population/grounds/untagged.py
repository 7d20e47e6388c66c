"""Giving the trips of an untagged colony their grounds: a tagged trip's distances by sea, laid along its own rings."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.transfer import Crowding, Transfer, Waters
from haulout.landscapes.sphere import LonLat, as_places, course, distance_km
from haulout.simulator.engine.arrays import HOMEWARD
from haulout.simulator.engine.draws import uniform
from haulout.simulator.population.grounds.borrowing import Borrowed
from haulout.simulator.population.grounds.legs import Plans
from haulout.simulator.population.season.departures import Draw, Starts

POSITIONS = 16  # along the rings, among which each trip chooses
TRIP_SPREAD = 0.1  # of the logarithm of a trip's stretch, which smooths the tagged trips' distances
MOST_STRETCH = 4  # or least, as its inverse
WAVES = 6
WAVE_RADIANS = 1.5  # in the usual range, so that rich waters are about that far across
USUAL_CONCENTRATION = 4.0  # A colony may keep this closely to one direction, whatever the tagged ones did.


class Habits(NamedTuple):
    """What is not known of an untagged colony, as one replicate has it.

    Attributes
    ----------
    deviation
        Of its range from the expected, in standard deviations.
    favourite, waves, phases
        Its trips gather round one position along its rings, and in rich waters that no layer shows. Those are a sum of
        waves across the sea, the same for every colony, so that neighbours' errors do not simply cancel.
    concentration
        How closely they gather.
    """

    deviation: float
    follows_habitat: bool
    favourite: float
    waves: np.ndarray
    phases: np.ndarray
    concentration: float

    @classmethod
    def drawn(cls, model: Model, colony: LonLat, own: np.random.Generator, shared: np.random.Generator) -> "Habits":
        """Every colony's `shared` generator gives the same numbers. One is the error in the tagged colonies' range."""
        transfer = _transfer(model)
        tagged = len(model.tagged)
        usual_km = model.grounds.blur.usual_km if model.grounds else model.site.range_km / 2
        waves = WAVE_RADIANS / usual_km * (shared.normal(size=WAVES) + 1j * shared.normal(size=WAVES))
        place = as_places(model.site.colony, *np.array(colony))
        return cls(
            deviation=(shared.normal() + np.sqrt(tagged) * own.normal()) / np.sqrt(1 + tagged),
            follows_habitat=own.random() < transfer.trust,
            favourite=own.random(),
            waves=waves,
            phases=shared.uniform(0, 2 * np.pi, WAVES) + (place * waves).real,
            concentration=own.choice([*transfer.concentrations, USUAL_CONCENTRATION]),
        )

    def scores(self, along: np.ndarray, places: np.ndarray) -> np.ndarray:
        """For trips that turn round at these spots. Each of the two ways to gather has half of the variance."""
        own = np.cos(2 * np.pi * (along - self.favourite))
        richness = np.cos((places[..., None] * self.waves).real + self.phases, dtype="f4").sum(axis=-1) / np.sqrt(WAVES)
        return self.concentration * (own + richness) / np.sqrt(2)


@dataclass(frozen=True, eq=False)
class Untagged:
    """One untagged colony. Without `habits`, its trips are the average over all that it might have.

    `crowding` is given only if its animals avoid that, by `segregation`. A stated `bearing` is in degrees.
    """

    borrowed: Borrowed
    waters: Waters
    size_factor: float = 1
    crowding: Crowding | None = None
    segregation: float = 0
    bearing: float | None = None
    habits: Habits | None = None

    def plan(self, model: Model, starts: Starts) -> Plans:
        """Stretch each trip, and choose where along the rings it lies."""
        borrowed = self.borrowed
        rings = self.waters.rings
        ocean = rings.ocean
        stretches = self._stretches(starts)
        ranges_km = borrowed.ranges_km[starts.tagged] * stretches
        along = self._along(_transfer(model), starts, stretches)
        reaches_km = borrowed.reaches_km[starts.tagged] * stretches
        bearings = np.angle(rings.places(ranges_km, along, reaches_km + 0j))
        if borrowed.grounds is None:
            return Plans.without_grounds(ocean, reaches_km, bearings)

        rows, firsts, counts = borrowed.grounds.legs.rows(starts.tagged)
        by_sea = borrowed.grounds.places[rows] * stretches.repeat(counts)
        legs = borrowed.grounds.legs.legs[rows]
        lon, lat = rings.positions_at_sea(ranges_km.repeat(counts), along.repeat(counts), by_sea)
        homeward = legs["ending"] == HOMEWARD
        lon[homeward], lat[homeward] = ocean.colony
        from_lon = np.roll(lon, 1)
        from_lat = np.roll(lat, 1)
        from_lon[firsts], from_lat[firsts] = ocean.colony
        legs["steps"] += distance_km(from_lon, from_lat, lon, lat) / legs["pace_km"]
        legs["x"], legs["y"] = ocean.grid.in_cells(lon, lat)
        origins = np.broadcast_to(ocean.colony, (len(firsts), 2))
        return Plans(legs, firsts, origins, reaches_km, bearings, course(*ocean.colony, lon[firsts], lat[firsts])[1])

    def _stretches(self, starts: Starts) -> np.ndarray:
        borrowed = self.borrowed
        trips = starts.tagged
        usual = borrowed.log_stretches[trips] + np.log(self.size_factor)
        normal = special.ndtri(uniform(starts.ground_keys, Draw.REACH))
        if self.habits:
            logs = usual + self.habits.deviation * borrowed.spread + TRIP_SPREAD * normal
        else:
            # A stretched trip takes longer, so it is made rarer. The spread then holds for time at sea.
            variance = borrowed.spread**2 + TRIP_SPREAD**2
            travelling = 1 - borrowed.grounds.legs.staying[trips] if borrowed.grounds else 0
            logs = usual + np.sqrt(variance) * normal - variance * travelling
        # A trip that would pass the last ring is reflected, so that none gather there.
        most = np.log(self.waters.rings.reach_km / borrowed.ranges_km[trips])
        return np.exp(np.clip(most - np.abs(most - logs), np.minimum(usual - np.log(MOST_STRETCH), most), None))

    def _along(self, transfer: Transfer, starts: Starts, stretches: np.ndarray) -> np.ndarray:
        """Each trip's position along the rings. Its even draw picks it, so that few seals make a smooth map."""
        if self.bearing is not None:
            return self.waters.rings.along_towards(
                self.borrowed.ranges_km[starts.tagged] * stretches, np.radians(self.bearing)
            )
        offsets = uniform(starts.ground_keys, Draw.BEARING)
        along = (np.arange(POSITIONS) + offsets[:, None]) / POSITIONS
        chances = self._chances(transfer, starts, stretches, along)
        running = chances.cumsum(axis=1)
        chosen = np.minimum((running < starts.blur_draws[:, None]).sum(axis=1), POSITIONS - 1)
        trip = np.arange(len(chosen))
        within = (running[trip, chosen] - starts.blur_draws) / chances[trip, chosen]
        return (along[trip, chosen] + (0.5 - np.clip(within, 0, 1)) / POSITIONS) % 1

    def _chances(self, transfer: Transfer, starts: Starts, stretches: np.ndarray, along: np.ndarray) -> np.ndarray:
        """By (trip, position)."""
        habits = self.habits
        grounds = self.borrowed.grounds
        ranges_km = self.borrowed.ranges_km[starts.tagged] * stretches
        scores = np.zeros(along.shape)
        trust = float(habits.follows_habitat) if habits else transfer.trust
        if habits:
            scores += habits.scores(along, self.waters.rings.places(ranges_km[:, None], along, ranges_km[:, None] + 0j))
        if grounds is None or not (self.crowding or (trust and transfer.responses)):
            return special.softmax(scores, axis=1)
        points = grounds.points[starts.tagged] * stretches[:, None]
        lon, lat = self.waters.positions(ranges_km, along, points)
        if self.crowding:
            scores -= self.segregation * self.crowding.read(lon, lat)
        if not transfer.responses:
            return special.softmax(scores, axis=1)
        days = starts.days[:, None] + grounds.days[starts.tagged]
        features = transfer.features({layer: self.waters.read(layer, lon, lat, days) for layer in transfer.responses})
        by_habitat = special.softmax(scores + features @ transfer.slopes, axis=1)
        return trust * by_habitat + (1 - trust) * special.softmax(scores, axis=1)


def _transfer(model: Model) -> Transfer:
    return model.grounds.transfer if model.grounds else Transfer()
