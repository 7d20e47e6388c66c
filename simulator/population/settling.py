"""Setting a model's animals at some colonies on one map, each of which is tagged or untagged."""

from collections.abc import Hashable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from haulout.errors import HauloutError, within
from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.transfer import RING_RANGES, Crowding
from haulout.inference.model.place import Place
from haulout.landscapes.colonies import Colony
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.ocean import Masks, Ocean
from haulout.landscapes.ocean.rings import Rings
from haulout.landscapes.ocean.shared import SharedSea
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.vectors.zones import Zones
from haulout.options.groups import DepartureOptions
from haulout.simulator.engine.arrays import Corners
from haulout.simulator.population.barriers import Avoidance, Barrier, corners_of
from haulout.simulator.population.colonies import Population
from haulout.simulator.population.grounds.borrowing import Borrowed
from haulout.simulator.population.season.departures import Departures, one_season
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.population.study_area import StudyAreas
from haulout.support.threads import in_threads
from haulout.support.times import from_days


@dataclass(frozen=True, eq=False)
class Conditions:
    """What the animals of every colony meet."""

    departures: DepartureOptions
    zones: Zones | None = None
    pressure: Layer | None = None
    avoided: tuple[Avoidance, ...] = ()
    max_days: float | None = None


@dataclass(frozen=True, eq=False)
class Settler:
    """Builds simulators on one grid, which share whatever they have in common.

    A tagged colony has an ocean of its own, as it had in the fit. The untagged ones share a sea.
    """

    grid: Grid
    threads: int | None
    _areas: StudyAreas = field(default_factory=StudyAreas)
    _corners: dict[Hashable, Corners] = field(default_factory=dict)
    _oceans: dict[Hashable, Ocean] = field(default_factory=dict)
    _rings: dict[Hashable, tuple[Ocean, list[Rings]]] = field(default_factory=dict)

    def settle(self, population: Population, conditions: Conditions) -> list[Simulator]:
        """In the order of the population's colonies."""
        untagged = iter(self._untagged(population, conditions) if population.untagged else [])
        return [
            self._tagged(population, colony, conditions) if colony.name in population.tagged else next(untagged)
            for colony in population.colonies
        ]

    def _tagged(self, population: Population, colony: Colony, conditions: Conditions) -> Simulator:
        model = population.model
        name = population.tagged[colony.name]
        own = model.at(name)
        ocean = self._ocean(own.site)
        with nullcontext() if own is model else within(f"The colony '{colony.name}'"):
            if own is not model:
                conditions = replace(conditions, departures=_in_common_season(model, name, conditions.departures))
            barriers = tuple(self._barrier(one, ocean, self._ocean(own.site, one.shape)) for one in conditions.avoided)
            return replace(self._simulator(own, ocean, conditions), colony=colony, barriers=barriers)

    def _ocean(self, place: Place, barred: shapely.Geometry | None = None) -> Ocean:
        key = repr(place), barred
        if key not in self._oceans:
            self._oceans[key] = place.ocean(self.grid, barred)
        return self._oceans[key]

    def _barrier(self, avoidance: Avoidance, ocean: Ocean, barred: Ocean) -> Barrier:
        key = avoidance.shape, id(barred.surface)  # Untagged colonies share a surface.
        if key not in self._corners:
            self._corners[key] = corners_of(avoidance.shape, barred)
        return Barrier(avoidance, self._areas.edges(avoidance.zones, self.grid), self._corners[key], ocean, barred)

    def _untagged(self, population: Population, conditions: Conditions) -> list[Simulator]:
        model = population.model
        size_factors = population.size_factors
        sea, all_rings = self._shared(population, size_factors)
        template = self._simulator(model, sea, conditions)
        borrowed = Borrowed.of(model, population.size_power)
        segregation = population.segregation
        crowding = None
        if segregation and model.grounds:
            crowding = Crowding.of(self.grid, population.neighbours or population.colonies, model.grounds.blur.usual_km)
        barred = {one: self._shared(population, size_factors, one.shape)[1] for one in conditions.avoided}
        simulators = []
        for number, (colony, rings) in enumerate(zip(population.untagged, all_rings, strict=True)):
            simulator = template.untagged_at(colony, rings, borrowed, size_factors[number], crowding, segregation)
            with within(f"The colony '{colony.name}'"):
                barriers = tuple(self._barrier(one, rings.ocean, barred[one][number].ocean) for one in barred)
            simulators.append(replace(simulator, barriers=barriers))
        return simulators

    def _shared(
        self, population: Population, size_factors: list[float], barred: shapely.Geometry | None = None
    ) -> tuple[Ocean, list[Rings]]:
        place = population.model.site
        gait = population.model.gait
        colonies = population.untagged
        trips = zip(population.model.trips, population.model.single_trip_weights, strict=True)
        reach_km = RING_RANGES * max(trip.range_km for trip, weight in trips if weight)
        key = repr(place), barred, tuple(colony.position for colony in colonies), reach_km, tuple(size_factors), gait
        if key not in self._rings:
            masks = Masks.of(self.grid, place.land_source, place.water, barred)
            sea = SharedSea.build(masks, colonies, place.home_radius_km, place.coast_reach_km)

            def rings_of(number: int) -> Rings:
                return sea.rings(number, reach_km * size_factors[number], gait)

            self._rings[key] = sea.ocean, in_threads(rings_of, range(len(colonies)), self.threads, "Ways by sea")
        return self._rings[key]

    def _simulator(self, model: Model, ocean: Ocean, conditions: Conditions) -> Simulator:
        return Simulator.build(
            model,
            ocean,
            conditions.departures,
            zones=conditions.zones,
            pressure=conditions.pressure,
            max_days=conditions.max_days,
            areas=self._areas,
        )


def colony_weights(simulators: list[Simulator]) -> list[float]:
    """Their sizes. Without sizes, their tagged animals or, if some have none, 1 for each."""
    sizes = [simulator.colony.size for simulator in simulators if simulator.colony.size]
    if len(sizes) == len(simulators):
        return sizes
    if sizes:
        raise HauloutError("Give every colony a size, or none: with several colonies, sizes weight the results.")
    if any(simulator.untagged for simulator in simulators):
        return [1] * len(simulators)
    return [len(simulator.model.animals) for simulator in simulators]


def _in_common_season(model: Model, colony: str, options: DepartureOptions) -> DepartureOptions:
    """Options that lay one colony's trips on the season of them all, whichever years they were tagged in.

    Trips that repeat do so all through that season, or a colony would count for as long as its fieldwork lasted. Each
    keeps its own only if the colonies' seasons lie far apart.
    """
    if options.repeat and not options.departure:
        with suppress(HauloutError):
            first, last = from_days(Departures.of(model, replace(options, shift_days=0)).season)
            return replace(options, year=None, departure=first, until=last)
    left = np.array([trip.colony == colony and trip.departed for trip in model.trips])
    if options.departure or not left.any():
        return options
    return replace(options, year=from_days(one_season(model, options.year)[0][left]).min().year)
