"""From a user's arguments to a world, on a grid with room for the model's trips."""

from dataclasses import replace
from typing import Any

import numpy as np

from haulout.errors import HauloutError
from haulout.inference.model.fitted import Model
from haulout.inference.model.place import EXTENT_IN_RANGES
from haulout.landscapes.vectors.zones import Zones
from haulout.simulator.engine.arrays import LEFT_GRID
from haulout.simulator.engine.departures import Departures
from haulout.simulator.engine.population import run
from haulout.simulator.engine.simulator import World, relocated

SCOUTS, MOST_LOST = 3000, 1
WIDENINGS = (1, 1.5, 2.25, 3.4)


def make_world(
    model: Any,
    *,
    zones: Any = None,
    zone_name: str | None = None,
    layers: dict[str, Any] | None = None,
    land: Any = None,
    cell_km: float | None = None,
    extent_km: float | None = None,
    max_days: float | None = None,
    departure: Any = None,
    threads: int | None = None,
    **departures: Any,
) -> World:
    """A world from the options of `simulate`."""
    fitted, areas = relocated(Model.load(model), layers, land), Zones.read(zones, zone_name)
    leaving = Departures.parse(
        {key: value for key, value in (departures | {"date": departure}).items() if value is not None}, "Departures"
    )
    world = roomy_world(fitted, leaving, cell_km, extent_km, max_days, threads, [fitted.site.colony])
    return world.with_zones(areas)


def roomy_world(
    model: Model,
    departures: Departures,
    cell_km: float | None,
    extent_km: float | None,
    max_days: float | None,
    threads: int | None,
    colonies: list[tuple[float, float]],
) -> World:
    """The first colony's world, on a grid round them all that by default is widened until scouts stay on it."""
    if extent_km is not None and not extent_km > 2 * model.site.coast_reach_km:
        raise HauloutError(f"An extent of {extent_km} km leaves no room beyond the colony's own coast.")
    place = model.site.changed(lon=colonies[0][0], lat=colonies[0][1])
    for widening in WIDENINGS:
        grid = place.grid(cell_km, extent_km or widening * EXTENT_IN_RANGES * place.range_km, colonies)
        world = World.build(model.changed(place=place), place.ocean(grid), departures=departures, max_days=max_days)
        once = replace(world.schedule, ashore=np.zeros(0), days=np.clip(world.schedule.days, *world.schedule.season))
        single = replace(world, schedule=once)
        if (
            extent_km
            or (run(single, SCOUTS, 0, stream="scouts", threads=threads).trips["outcome"] == LEFT_GRID).sum()
            <= MOST_LOST
        ):
            break
    return world
