"""From a study to its plan: fitting its models, and building a simulator for each scenario and colony."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from haulout.errors import HauloutError, check_count, unknown, within
from haulout.inference.fitting.fit import Fit
from haulout.inference.model.fitted import FEWEST_ANIMALS, Model
from haulout.inference.model.place import Place
from haulout.inference.preparation.preparing import prepare_tracks
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.raster import Raster, on_grid
from haulout.landscapes.vectors.reading import read_polygons
from haulout.landscapes.vectors.zones import Zones
from haulout.options.groups import DepartureOptions
from haulout.scenarios.study.models import StudyModel, identity, study_model
from haulout.scenarios.study.plan import OCEAN, Plan, ScenarioPlan
from haulout.scenarios.study.pressures import with_parts
from haulout.scenarios.study.study_file import BASELINE, Colony, Scenario, Study
from haulout.simulator.population.building import roomy_simulator
from haulout.simulator.population.running import check_size
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.population.study_area import Pressure, StudyAreas
from haulout.support.settings import listed

STEADY_RUNS = 20  # Enough for their scatter to give the Monte Carlo error.


def make_plan(study: Study, threads: int | None) -> tuple[Plan, Fit | None]:
    """The plan, and any fit of the baseline's model. Names are checked first, since fitting takes time."""
    zones = sum((Zones.read(source, study.zone_name) for source in listed(study.zones)), Zones())
    check_count("zones", len(zones), "Merge some, or split the study.", least=0)
    if OCEAN in zones.names:
        raise HauloutError(f"A zone is named '{OCEAN}', which the tables keep for all the sea. Rename it.")
    shapes = {name: _Shapes.of(scenario, zones) for name, scenario in study.scenarios.items()}
    _check_colonies(study)

    prepared = None
    if study.tracks is not None:
        tagged = next((colony.position for colony in study.colonies.values()), None)
        prepared = prepare_tracks(study.tracks, tagged, study.reading)
    sources = {identity(scenario.model): scenario.model for scenario in study.scenarios.values()}
    models, fits = zip(*(study_model(source, study, prepared, threads) for source in sources.values()), strict=True)
    resampled = _resampled_runs(study, list(models))

    builder = _Builder.around(study, models[0].model, zones, threads)
    scenarios = {}
    for name, scenario in study.scenarios.items():
        number = list(sources).index(identity(scenario.model))
        scenarios[name] = builder.scenario(name, number, models[number].model, shapes[name])
    return Plan(study, list(models), scenarios, zones, min(STEADY_RUNS, study.replicates), resampled), fits[0]


@dataclass(frozen=True)
class _Shapes:
    """The areas that a scenario bars and closes, and those of its pressure if that is polygons."""

    barred: shapely.Geometry | None
    closed: shapely.Geometry | None
    pressed: shapely.Geometry | None

    @classmethod
    def of(cls, scenario: Scenario, zones: Zones) -> "_Shapes":
        barred = []
        for source in [] if scenario.barred is None else listed(scenario.barred):
            is_zone = isinstance(source, str) and not Path(source).is_absolute()
            if is_zone and source not in zones.names:
                raise unknown("zone or file", source, zones.names)
            barred.append(zones.union([str(source)]) if is_zone else read_polygons(source).union_all())
        has_polygons = not isinstance(scenario.pressure, Layer | None)
        return cls(
            pressed=read_polygons(scenario.pressure).union_all() if has_polygons else None,
            barred=shapely.union_all(barred) if barred else None,
            closed=zones.union(scenario.closure.zones) if scenario.closure else None,
        )


@dataclass(frozen=True)
class _Builder:
    """Builds scenarios on one grid, which share whatever they have in common."""

    study: Study
    zones: Zones
    baseline_ocean: Ocean
    areas: StudyAreas = field(default_factory=StudyAreas)
    oceans: dict[Hashable, Ocean] = field(default_factory=dict)

    @classmethod
    def around(cls, study: Study, fitted: Model, zones: Zones, threads: int | None) -> "_Builder":
        """A builder whose grid holds every colony, with room for the baseline's trips."""
        baseline = study.scenarios[BASELINE]
        model = _changed(fitted, BASELINE, baseline)
        positions = [colony.position for scenario in study.scenarios.values() for colony in scenario.colonies.values()]
        colonies = list(dict.fromkeys(positions)) or [model.site.colony]
        simulator = roomy_simulator(model, colonies, _departures(baseline, model), study, threads)
        return cls(study, zones, simulator.ocean)

    def scenario(self, name: str, number: int, fitted: Model, shapes: _Shapes) -> ScenarioPlan:
        scenario = self.study.scenarios[name]
        model = _changed(fitted, name, scenario)
        lon, lat = self.baseline_ocean.colony
        stated = scenario.colonies or {"colony": Colony(lon=lon, lat=lat)}
        colonies = {label: colony for label, colony in stated.items() if colony.size != 0}
        if not colonies:
            raise HauloutError(f"Scenario '{name}' has no animals: every colony's size is 0.")
        zones, parts = with_parts(self.zones, shapes.closed, shapes.pressed)
        simulators = {}
        for label, colony in colonies.items():
            place = model.site.moved_to(colony.position)
            simulators[label] = Simulator.build(
                model.changed(place=place),
                self._ocean(place, shapes.barred),
                _departures(scenario, model),
                zones=zones,
                pressure=self._pressure(scenario),
                areas=self.areas,
            )
            check_size(simulators[label], self.study.seals, tracks=0)
        sizes = {label: colony.size or 1 for label, colony in colonies.items()}
        return ScenarioPlan(scenario, number, simulators, sizes, parts)

    def _ocean(self, place: Place, barred: shapely.Geometry | None) -> Ocean:
        key = repr(place), None if barred is None else barred.wkb
        if key not in self.oceans:
            self.oceans[key] = place.ocean(self.baseline_ocean.grid, barred)
        return self.oceans[key]

    def _pressure(self, scenario: Scenario) -> Pressure | None:
        source = scenario.pressure
        if source is None:
            return None
        closed = scenario.closure.covers if scenario.closure else None
        return Pressure(source if isinstance(source, Layer) else self._everywhere, closed)

    @cached_property
    def _everywhere(self) -> Raster:
        """A pressure of 1, whose polygons are then counted as zones."""
        grid = self.baseline_ocean.grid
        return on_grid(grid, lambda _: np.ones(grid.shape))


def _check_colonies(study: Study) -> None:
    colonies = [scenario.colonies for scenario in study.scenarios.values()]
    sizes = [colony.size for named in colonies for colony in named.values()]
    if None in sizes and (any(sizes) or max(map(len, colonies)) > 1):
        raise HauloutError(
            "Give every colony a size, in the baseline too: with several colonies or sizes, they weight the results."
        )
    if any(colonies) and not study.colonies:
        raise HauloutError("A scenario changes the colonies, so list the baseline's under [colonies].")


def _resampled_runs(study: Study, models: list[StudyModel]) -> int:
    """As many as the study asks for, or none if a model has too few animals to resample."""
    if any(len(fitted.model.animals) < FEWEST_ANIMALS for fitted in models):
        return 0
    for fitted in models:
        if fitted.resampler is None and len(fitted.model.bootstrap) < study.replicates:
            raise HauloutError(
                f"The study asks for {study.replicates} replicates, but its fitted model holds "
                f"{len(fitted.model.bootstrap)} refits. Fit it with --bootstrap {study.replicates}, ask for fewer, or "
                "name the tracks and a model to fit."
            )
    return study.replicates


def _changed(fitted: Model, name: str, scenario: Scenario) -> Model:
    """A fitted model under a scenario, with its layers."""
    with within(f"Scenario '{name}'"):
        return scenario.applied_to(fitted.with_environment(scenario.layers))


def _departures(scenario: Scenario, model: Model) -> DepartureOptions:
    """Counting animals takes all their trips, so trips repeat by default if there are sizes and the tagged ones did."""
    sized = any(colony.size for colony in scenario.colonies.values())
    most_repeated = model.observed.groupby("animal")["ashore_days"].count().median() >= 1
    if scenario.departures.repeat is None and sized and most_repeated:
        return replace(scenario.departures, repeat=True)
    return scenario.departures
