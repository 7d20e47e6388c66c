"""Setting a model's animals at some colonies on one map, each of which is tagged or untagged."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from haulout.errors import HauloutError, within
from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.transfer import RING_RANGES, Crowding
from haulout.inference.model.place import Place
from haulout.landscapes.colonies import Colony, positions_of
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.ocean import Masks, Ocean
from haulout.landscapes.ocean.rings import Rings
from haulout.landscapes.ocean.shared import SharedSea
from haulout.landscapes.sphere import LonLat, distance_km
from haulout.landscapes.vectors.zones import Zones
from haulout.options.groups import FITTED, DepartureOptions, UntaggedOptions
from haulout.simulator.population.borrowing import Borrowed, colony_ranges
from haulout.simulator.population.departures import Departures, one_season
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.population.study_area import Pressure, StudyAreas
from haulout.support.threads import in_threads
from haulout.support.times import from_days

if TYPE_CHECKING:
    import shapely


@dataclass(frozen=True, eq=False)
class Population:
    """The colonies that share a model. `tagged` has the model's own name for each that it was fitted to.

    `neighbours` are the colonies that crowd the sea, if there are others besides.
    """

    model: Model
    colonies: list[Colony]
    tagged: dict[str, str]
    effects: UntaggedOptions
    neighbours: list[Colony] = field(default_factory=list)

    @classmethod
    def of(cls, model: Model, colonies: list[Colony], effects: UntaggedOptions | None = None) -> "Population":
        """Colonies with a size of 0 are left out. A tagged one lends its size to a model that lacks it."""
        tagged = matched(model, colonies)
        sizes = {tagged[colony.name]: colony.size for colony in colonies if colony.name in tagged}
        sized = [own.changed(size=own.size or sizes.get(own.name)) for own in model.tagged]
        living = [colony for colony in colonies if colony.size != 0]
        return cls(model.changed(colonies=sized), living, tagged, effects or UntaggedOptions())

    @property
    def untagged(self) -> list[Colony]:
        return [colony for colony in self.colonies if colony.name not in self.tagged]

    @property
    def positions(self) -> list[LonLat]:
        """A tagged colony is where it was in the fit, since its grounds are measured from there."""
        own = {colony.name: colony.position for colony in self.model.tagged}
        return [own[self.tagged[one.name]] if one.name in self.tagged else one.position for one in self.colonies]

    @property
    def size_power(self) -> float:
        power = self.effects.size_power
        return colony_ranges(self.model).fitted_power if power == FITTED else float(power)

    @property
    def segregation(self) -> float:
        if self.effects.segregation == FITTED:
            return (self.model.grounds and self.model.grounds.transfer.segregation) or 0
        return float(self.effects.segregation)

    @property
    def size_factors(self) -> list[float]:
        """For each untagged colony, its range as a multiple of the usual one."""
        power = self.size_power
        ranges = colony_ranges(self.model)
        return [ranges.size_factor(colony.size, power) if power and colony.size else 1 for colony in self.untagged]

    def __post_init__(self) -> None:
        """Refuse an effect that cannot act."""
        model = self.model
        for name in [name for name, value in self.effects.as_table().items() if value and self.untagged]:
            needs_sizes = [*self.colonies, *self.neighbours, *(model.tagged if name == "size_power" else [])]
            if model.grounds is None:
                raise HauloutError(f"{name} acts on grounds, and this model has none. Fit the default model.")
            if unsized := [colony.name for colony in needs_sizes if colony.size is None]:
                raise HauloutError(f"{name} needs the size of every colony, tagged ones too. '{unsized[0]}' has none.")
        if self.effects.size_power == FITTED and len({colony.size for colony in model.tagged}) < 2:
            raise HauloutError("To fit size_power, tag colonies of different sizes. Otherwise state it, as 0.5.")
        if self.effects.segregation == FITTED and not (
            model.grounds and model.grounds.transfer.segregation is not None
        ):
            raise HauloutError("To fit segregation, fit the tracks with all the colonies and their sizes.")


def matched(model: Model, colonies: list[Colony]) -> dict[str, str]:
    """Each of the model's colonies is the nearest of those given, if that is within its radius ashore.

    One that the tagged animals only visited cannot stand for a colony of some size.
    """
    lon, lat = positions_of(colonies)
    apart_km = np.array([distance_km(*own.position, lon, lat) for own in model.tagged])
    is_namesake = np.array([[own.name == colony.name for colony in colonies] for own in model.tagged])
    names: dict[str, str] = {}
    homes = set(model.observed.drop_duplicates("animal")["colony"])
    can_stand = np.array([[own.name in homes or not colony.size for colony in colonies] for own in model.tagged])
    near = zip(*np.nonzero(can_stand & (apart_km <= model.site.coast_reach_km)), strict=True)
    for own, given in sorted(near, key=lambda pair: (not is_namesake[pair], apart_km[pair])):
        if colonies[given].name not in names and model.tagged[own].name not in names.values():
            at_that_place = [colony.name for colony in colonies if colony.position == colonies[given].position]
            names |= dict.fromkeys(at_that_place, model.tagged[own].name)
    return names


@dataclass(frozen=True, eq=False)
class Conditions:
    """What the animals of every colony meet."""

    departures: DepartureOptions
    zones: Zones | None = None
    pressure: Pressure | None = None
    barred: "shapely.Geometry | None" = None
    max_days: float | None = None


@dataclass(frozen=True, eq=False)
class Settler:
    """Builds simulators on one grid, which share whatever they have in common.

    A tagged colony has an ocean of its own, as it had in the fit. The untagged ones share a sea.
    """

    grid: Grid
    threads: int | None
    _areas: StudyAreas = field(default_factory=StudyAreas)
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
        key = _sea_key(own.site, conditions)
        if key not in self._oceans:
            self._oceans[key] = own.site.ocean(self.grid, conditions.barred)
        if own is model:
            return replace(self._simulator(own, self._oceans[key], conditions), colony=colony)
        conditions = replace(conditions, departures=_in_common_season(model, name, conditions.departures))
        with within(f"The colony '{colony.name}'"):
            return replace(self._simulator(own, self._oceans[key], conditions), colony=colony)

    def _untagged(self, population: Population, conditions: Conditions) -> list[Simulator]:
        model = population.model
        size_factors = population.size_factors
        sea, all_rings = self._shared(population, size_factors, conditions)
        template = self._simulator(model, sea, conditions)
        borrowed = Borrowed.of(model, population.size_power)
        segregation = population.segregation
        crowding = None
        if segregation and model.grounds:
            crowding = Crowding.of(self.grid, population.neighbours or population.colonies, model.grounds.blur.usual_km)
        return [
            template.untagged_at(colony, rings, borrowed, size_factor, crowding, segregation)
            for colony, rings, size_factor in zip(population.untagged, all_rings, size_factors, strict=True)
        ]

    def _shared(
        self, population: Population, size_factors: list[float], conditions: Conditions
    ) -> tuple[Ocean, list[Rings]]:
        place = population.model.site
        gait = population.model.gait
        colonies = population.untagged
        trips = zip(population.model.trips, population.model.single_trip_weights, strict=True)
        reach_km = RING_RANGES * max(trip.range_km for trip, weight in trips if weight)
        key = (
            _sea_key(place, conditions),
            tuple(colony.position for colony in colonies),
            reach_km,
            tuple(size_factors),
            gait,
        )
        if key not in self._rings:
            masks = Masks.of(self.grid, place.land_source, place.water, conditions.barred)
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


def _sea_key(place: Place, conditions: Conditions) -> Hashable:
    return repr(place), None if conditions.barred is None else conditions.barred.wkb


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
