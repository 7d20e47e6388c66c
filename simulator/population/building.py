"""From a user's options to a simulator, on a grid with room for the model's trips."""

from dataclasses import replace

from haulout.errors import HauloutError
from haulout.inference.model.fitted import Model
from haulout.inference.model.place import EXTENT_IN_RANGES
from haulout.landscapes.vectors.zones import Zones
from haulout.options.groups import DepartureOptions, MapOptions, PopulationOptions
from haulout.options.sources import ModelSource
from haulout.simulator.engine.arrays import LEFT_GRID
from haulout.simulator.population.running import run_seals
from haulout.simulator.population.simulator import Simulator

# The grid is widened by each of these in turn, until a pilot run keeps all but a stray seal on it.
WIDENINGS = (1, 1.5, 2.25, 3.4)
PILOT_SEALS = 3000
MOST_LOST = 1
PILOT_STREAM = "scouts"  # Part of its seed: another name would size some stored models' grids differently.


def make_simulator(source: ModelSource, options: PopulationOptions) -> Simulator:
    model = Model.load(source).with_environment(options.layers, options.land)
    zones = Zones.read(options.zones, options.zone_name)
    simulator = roomy_simulator(
        model,
        [model.site.colony],
        departures=options,
        extent=options,
        threads=options.threads,
        max_days=options.max_days,
    )
    return simulator.with_zones(zones)


def roomy_simulator(
    model: Model,
    colonies: list[tuple[float, float]],
    departures: DepartureOptions,
    extent: MapOptions,
    threads: int | None,
    max_days: float | None = None,
) -> Simulator:
    """The first colony's simulator, on a grid round them all. Unless its extent is stated, it is made to fit."""
    if extent.extent_km is not None and not extent.extent_km > 2 * model.site.coast_reach_km:
        raise HauloutError(f"An extent of {extent.extent_km} km leaves no room beyond the colony's own coast.")
    place = model.site.moved_to(colonies[0])
    for widening in WIDENINGS:
        grid = place.grid(extent.cell_km, extent.extent_km or widening * EXTENT_IN_RANGES * place.range_km, colonies)
        simulator = Simulator.build(model.changed(place=place), place.ocean(grid), departures, max_days=max_days)
        if extent.extent_km or _keeps_its_seals(simulator, threads):
            break
    return simulator


def _keeps_its_seals(simulator: Simulator, threads: int | None) -> bool:
    pilot = replace(simulator, departures=simulator.departures.without_repeats())
    outcomes = run_seals(pilot, PILOT_SEALS, seed=0, stream=PILOT_STREAM, threads=threads).trips["outcome"]
    return (outcomes == LEFT_GRID).sum() <= MOST_LOST
