"""A model in its ocean, ready to take seals."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from haulout.errors import HauloutError, check_count, unknown
from haulout.inference.model.fitted import Model
from haulout.inference.model.place import surroundings
from haulout.inference.model.terms import set_pose
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import check_dates
from haulout.landscapes.sphere import RADIUS_KM
from haulout.landscapes.vectors.zones import Zones
from haulout.simulator.engine import arrays
from haulout.simulator.engine.arrays import Rules, Sea, Seals, Tallies
from haulout.simulator.engine.departures import STATE, Departures, Schedule, choose
from haulout.simulator.engine.draws import uniform
from haulout.simulator.engine.movement_tables import compile_rules, first_states, term_names, trip_covariates
from haulout.simulator.engine.step import SMALL_ANGLE

LIMIT_IN_TRIPS = 5  # The default time limit, in lengths of the longest fitted trip.


@dataclass(frozen=True, eq=False)
class World:
    """`rules` and `sea` are what the kernel reads. A world is never changed by the seals in it."""

    model: Model
    ocean: Ocean
    zones: Zones
    departures: Departures
    schedule: Schedule
    rules: Rules
    sea: Sea
    trip_covariates: np.ndarray

    @classmethod
    def build(
        cls,
        model: Model,
        ocean: Ocean,
        *,
        zones: Zones = Zones(),  # noqa: B008
        departures: Departures = Departures(),  # noqa: B008
        max_days: float | None = None,
        pressure: Any = None,
        closed: Any = None,
        shared: dict[Any, Any] | None = None,
    ) -> "World":
        """Load the layers for the season. `closed` tells of an array of dates which lie in a closure.

        Worlds built with one `shared` dictionary hold their common layers and zone edges only once.
        """
        shared = {} if shared is None else shared
        covariates, schedule = trip_covariates(model), Schedule.of(model, departures)
        longest = max(trip.duration_days for trip in model.trips)
        if max_days is not None and not 0 < max_days < 36_600:
            raise HauloutError(f"The time limit must be above 0 days and under a century, not {max_days}.")
        steps = math.ceil((max_days or LIMIT_IN_TRIPS * longest) / model.step - 1e-9)
        check_count("steps in a trip", steps, "Set a shorter time limit.")
        first, last = math.floor(schedule.season[0]), schedule.season[1] + steps * model.step
        layers = {**model.layers, **({} if pressure is None else {"pressure": pressure})}
        sources = [
            (repr(layer), id(layer.data)) if isinstance(layer, Layer) else id(layer) for layer in layers.values()
        ]
        if (sensed := (ocean, tuple(sources), (first, last) if layers else None)) not in shared:
            shared[sensed] = surroundings(model.site, ocean, list(layers.values()), (first, last))
        if zones not in shared:
            shared[zones] = zones.index(ocean.grid)
        around = shared[sensed]
        lengths = np.minimum(model.observed["duration_days"], steps * model.step)
        end = (
            schedule.season[1] + lengths.median()
            if departures.repeat
            else (schedule.days + lengths)[schedule.dated].max()
        )
        for i, name in enumerate(layers, 1):
            if np.isfinite(around.fields.table[i]["time"]["low"]) and not around.fields.table[i]["repeats"]:
                if not (departures.year or departures.date):
                    raise HauloutError(f"The layer '{name}' is dated, so name the year to simulate.")
                check_dates(around.fields, i, name, schedule.season[0], end, "The simulated trips")
        days = np.arange(first, math.floor(last) + 2).astype("M8[D]")
        small_km = SMALL_ANGLE * RADIUS_KM * np.cos(np.radians(np.abs(ocean.grid.lat) + ocean.grid.dlat / 2))
        sea = Sea(
            around,
            ocean.surface,
            np.minimum(ocean.clearance_km, small_km[:, None], dtype="f4"),
            ocean.grid.wraps,
            shared[zones],
            float(first),
            (days.astype("M8[M]").astype(int) % 12).astype(np.uint8),
            -1 if pressure is None else len(layers),
            1.0 if pressure is None else _pressure_ticks(around.fields, len(layers)),
            np.zeros(len(days), bool) if closed is None else closed(days),
        )
        return cls(model, ocean, zones, departures, schedule, compile_rules(model, steps), sea, covariates)

    def with_fit(self, refit: Model) -> "World":
        """The same ocean, layers and season under another fit to the same trips."""
        model = refit.changed(place=self.model.place, layers=self.model.layers)
        schedule = self.schedule.reweighted(model, self.departures)
        return replace(self, model=model, schedule=schedule, rules=compile_rules(model, self.rules.most_steps))

    def with_zones(self, zones: Zones) -> "World":
        return replace(self, zones=zones, sea=self.sea._replace(zones=zones.index(self.ocean.grid)))

    def new_tallies(self) -> Tallies:
        states, zones = len(self.model.states), len(self.zones)
        return Tallies(
            np.zeros((self.ocean.clearance_km.size, 12 + states), np.uint32),
            np.zeros((zones, states + 2), np.int64),
            np.zeros((zones, len(self.sea.months), 2), np.int64),
            np.zeros((len(term_names(self.model)) + 1, 3), np.int64),
            np.zeros(len(self.rules.predictors)),
        )

    def launch(self, keys: np.ndarray, source: np.ndarray, day: np.ndarray, tracks: int) -> Seals:
        """Seals at the colony's coast, about to leave. Each takes after an observed trip, its `source`."""
        assert self.schedule.season[0] <= day.min() <= day.max() <= self.schedule.season[1] + 1e-6, "off the calendar"
        now, bearing = np.zeros(len(keys), arrays.SEAL), self.schedule.bearing(keys, source)
        lon, lat = self.ocean.starts[np.rint(np.degrees(bearing)).astype(int) % 360].T
        now["key"], now["departure"], now["day"], now["farthest"] = keys, day, day, 1
        now["left_day"], now["state"] = (
            day - self.schedule.season_zero,
            choose(first_states(self.model), uniform(keys, STATE)),
        )
        now["reach_km"] = self.schedule.reach_km(keys, source)
        self.put(now, lon, lat, bearing, bearing)
        return Seals(
            now,
            now.view(np.int64).reshape(len(now), -1),
            self.trip_covariates[source],
            np.zeros((len(keys), len(self.model.states) + 2), np.int64),
            np.zeros((len(keys), len(self.zones)), arrays.VISIT),
            np.zeros((tracks, self.rules.most_steps), arrays.POSITION),
        )

    def put(self, seals: np.ndarray, lon: Any, lat: Any, heading: Any, bearing: Any) -> None:
        west = self.ocean.grid.west
        set_pose(seals, self.model.site.lon, west + (lon - west) % 360, lat, heading, bearing)
        seals["placed"] = 1


def relocated(model: Model, layers: dict[str, Any] | None = None, land: Any = None) -> Model:
    """A model with some of its layers, or its land, taken from elsewhere."""
    for name in layers or {}:
        if name not in model.layers:
            raise HauloutError(
                f"The model does not use this layer, so it would change nothing. {unknown('layer', name, model.layers)}"
            )
    given = {name: model.layers[name].changed_by(Layer.of(source)) for name, source in (layers or {}).items()}
    place = model.site.with_land(land)
    if place.land is None and place.land_data is None:
        raise HauloutError("The model was fitted with land given in memory. Give that land again.")
    return model.changed(layers=model.layers | given, place=place)


def _pressure_ticks(fields: Any, index: int) -> float:
    """Ticks for one unit of pressure, so that its highest value keeps seven digits."""
    field = fields.table[index]
    values = fields.values[field["at"] :][: field["x"]["size"] * field["y"]["size"] * field["time"]["size"]]
    if np.fmin.reduce(values) < 0:
        raise HauloutError("The pressure has values below zero. It must be an amount, such as hours of fishing.")
    return 2**24 / (float(np.fmax.reduce([np.fmax.reduce(values), field["fill"], 0])) or 1)
