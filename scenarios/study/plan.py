"""A study made ready to run: its models fitted, and a world for each scenario and colony."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from haulout.errors import HauloutError, check_count, unknown
from haulout.inference.fitting.fit import Fit, fit_problem
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.fitted import FEWEST_ANIMALS, Model
from haulout.inference.model.spec import Spec, preset_names
from haulout.inference.preparation.preparing import Prepared, prepare_tracks
from haulout.landscapes.grid import Grid
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.raster import on_grid
from haulout.landscapes.vectors.polygons import area_km2, polygon_parts, repeated
from haulout.landscapes.vectors.rasterising import rasterise
from haulout.landscapes.vectors.reading import read_polygons
from haulout.landscapes.vectors.zones import Zones
from haulout.scenarios.study.study_file import BASELINE, Colony, Scenario, Study
from haulout.simulator.engine.building import roomy_world
from haulout.simulator.engine.departures import Departures
from haulout.simulator.engine.population import check_size
from haulout.simulator.engine.simulator import World, relocated
from haulout.support.settings import listed

STEADY_RUNS = 20


@dataclass(frozen=True, eq=False)
class Source:
    """A fitted model, and the way to its refits: from its tracks, or else from those that its file holds."""

    model: Model
    problem: Problem | None = None

    def refit(self, seed: int, replicate: int) -> Model:
        if self.problem is None:
            return self.model.refitted(self.model.bootstrap[replicate])
        start = np.array(list(self.model.coefficients.values()))
        return self.model.refitted(self.problem.resample(start, seed, replicate))


@dataclass(frozen=True, eq=False)
class Case:
    """One scenario. Its worlds hold the study's zones and then any `closed` parts of them and of the ocean."""

    source: int
    coefficients: dict[str, float]
    worlds: dict[str, World]
    sizes: dict[str, float]
    closed: list[int]


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a replicate needs. Steady runs use the fit to all animals; the `resampled` ones follow them."""

    study: Study
    sources: list[Source]
    cases: dict[str, Case]
    zones: Zones
    steady: int
    resampled: int

    def number(self, scenario: str) -> int:
        if scenario not in self.cases:
            raise unknown("scenario", scenario, self.cases)
        return list(self.cases).index(scenario)

    @property
    def worlds(self) -> list[World]:
        return [world for case in self.cases.values() for world in case.worlds.values()]

    @property
    def grid(self) -> Grid:
        return self.worlds[0].ocean.grid

    @property
    def colonies(self) -> list[str]:
        return list(dict.fromkeys(name for case in self.cases.values() for name in case.worlds))

    @property
    def days(self) -> range:
        """Every day, counted from 1970, on which a seal can be at sea."""
        first = [int(world.sea.first_day) for world in self.worlds]
        return range(
            min(first), max(day + len(world.sea.months) for day, world in zip(first, self.worlds, strict=True))
        )

    @property
    def sized(self) -> bool:
        return any(colony.size for colony in self.study.colonies.values())


def make_plan(study: Study, threads: int | None) -> tuple[Plan, Fit | None]:
    """Check a study's names, then fit its models and build its worlds. Also returns any fit of the baseline."""
    zones = sum((Zones.read(source, study.zone_name) for source in listed(study.zones)), Zones())
    check_count("zones", len(zones), "Merge some, or split the study.", least=0)
    shapes = {
        name: (_barred(scenario, zones), zones.union(scenario.closure.zones) if scenario.closure else None)
        for name, scenario in study.scenarios.items()
    }
    sizes = [colony.size for scenario in study.scenarios.values() for colony in scenario.colonies.values()]
    if any(size is None for size in sizes) and (
        any(sizes) or any(len(s.colonies) > 1 for s in study.scenarios.values())
    ):
        raise HauloutError(
            "Give every colony a size, in the baseline too: with several colonies or sizes, they weight the results."
        )
    prepared = None
    if study.tracks is not None:
        tagged = next((colony.position for colony in study.colonies.values()), None)
        prepared = prepare_tracks(study.tracks, tagged, study.reading)
    given = list({_key(scenario.model): scenario.model for scenario in study.scenarios.values()}.values())
    sources, fits = zip(*(_source(model, study, prepared, threads) for model in given), strict=True)
    which = {
        name: [_key(model) for model in given].index(_key(scenario.model)) for name, scenario in study.scenarios.items()
    }

    baseline = _model(sources[0].model, study.scenarios[BASELINE], BASELINE)
    home = {"colony": Colony(lon=baseline.site.lon, lat=baseline.site.lat)}
    colonies = {name: scenario.colonies or home for name, scenario in study.scenarios.items()}
    if not study.colonies and any(scenario.colonies for scenario in study.scenarios.values()):
        raise HauloutError("A scenario changes the colonies, so list the baseline's under [colonies].")
    positions = list(dict.fromkeys(colony.position for own in colonies.values() for colony in own.values()))
    leaving = _departures(study.scenarios[BASELINE], baseline)
    roomy = roomy_world(baseline, leaving, study.cell_km, study.extent_km, None, threads, positions)
    shared: dict[Any, Any] = {}
    cases = {}
    for name, scenario in study.scenarios.items():
        model, (barred, closed) = _model(sources[which[name]].model, scenario, name), shapes[name]
        counted, parts = _with_closure(zones, closed)
        pressure = _pressure(scenario.pressure, roomy.ocean.fine, shared)
        worlds = {}
        for label, colony in colonies[name].items():
            if colony.size != 0:
                place = model.site.changed(lon=colony.position[0], lat=colony.position[1])
                if (key := ("ocean", repr(place), barred and barred.wkb)) not in shared:
                    shared[key] = place.ocean(roomy.ocean.grid, barred)
                worlds[label] = World.build(
                    model.changed(place=place),
                    shared[key],
                    zones=counted,
                    departures=_departures(scenario, model),
                    pressure=pressure,
                    closed=scenario.closure and scenario.closure.covers,
                    shared=shared,
                )
                check_size(worlds[label], study.seals, 0)
        if not worlds:
            raise HauloutError(f"Scenario '{name}' has no animals: every colony's size is 0.")
        cases[name] = Case(
            which[name],
            scenario.coefficients,
            worlds,
            {label: colonies[name][label].size or 1 for label in worlds},
            parts,
        )

    resampled = study.replicates * all(len(source.model.animals) >= FEWEST_ANIMALS for source in sources)
    for source in sources:
        if source.problem is None and len(source.model.bootstrap) < resampled:
            raise HauloutError(
                f"The study asks for {resampled} replicates, but its fitted model holds {len(source.model.bootstrap)} "
                f"refits. Fit it with --bootstrap {resampled}, ask for fewer, or name the tracks and a model to fit."
            )
    return Plan(study, list(sources), cases, zones, min(STEADY_RUNS, study.replicates), resampled), fits[0]


def _key(model: Any) -> Any:
    return repr(model) if isinstance(model, str | dict) else id(model)


def _source(model: Any, study: Study, prepared: Prepared | None, threads: int | None) -> tuple[Source, Fit | None]:
    unfitted = isinstance(model, dict | Spec) or (
        isinstance(model, str) and (model.lower() in preset_names() or model.lower().endswith(".toml"))
    )
    is_baseline = _key(model) == _key(study.model)
    if not unfitted:
        if isinstance(model, str) and model != "kerguelen" and not Path(model).is_absolute():
            raise unknown("model", model, [*preset_names(), "kerguelen"])
        if prepared is not None and is_baseline:
            raise HauloutError(
                "The study names both tracks and a fitted model. Name one, or a model to fit to the tracks."
            )
        fitted = Model.load(model)
        own = {name: layer for name, layer in study.layers.items() if is_baseline or name in fitted.layers}
        return Source(relocated(fitted, own, study.land)), None
    if prepared is None:
        raise HauloutError('The study needs tracks to fit, or a fitted model such as model = "fit/model.json".')
    spec = Spec.of(model)
    # The baseline's layers all act. Another model takes only those that it names.
    layers = {name: layer for name, layer in study.layers.items() if is_baseline or spec.uses(name)}
    fit = fit_problem(Problem.of(prepared, spec, layers, study.land), prepared, seed=study.seed, threads=threads)
    return Source(fit.model, fit.problem), fit


def _departures(scenario: Scenario, model: Model) -> Departures:
    """Counting animals takes all their trips, so trips repeat by default if there are sizes and the tagged ones did."""
    habit = model.observed.groupby("animal")["ashore_days"].count().median() >= 1
    if scenario.departures.repeat is None and habit and any(colony.size for colony in scenario.colonies.values()):
        return scenario.departures.changed(repeat=True)
    return scenario.departures


def _model(fitted: Model, scenario: Scenario, name: str) -> Model:
    """A fitted model under a scenario's layers and coefficients."""
    try:
        return relocated(fitted, scenario.layers).with_coefficients(scenario.coefficients)
    except HauloutError as error:
        raise HauloutError(f"Scenario '{name}': {error}") from None


def _barred(scenario: Scenario, zones: Zones) -> Any:
    """The area that seals cannot enter: zones by name, or polygons."""

    def shape(source: Any) -> Any:
        named = isinstance(source, str) and not Path(source).is_absolute()
        return zones.union([source]) if named else read_polygons(source).union_all()

    sources = [] if scenario.barred is None else listed(scenario.barred)
    return shapely.union_all([shape(source) for source in sources]) if sources else None


def _with_closure(zones: Zones, closed: Any) -> tuple[Zones, list[int]]:
    """The zones followed by their closed parts, and for each part its zone; the whole ocean counts as the last zone."""
    if closed is None:
        return zones, []
    parts = {z: shapely.union_all(polygon_parts(shape & closed)) for z, shape in enumerate([*zones.shapes, closed])}
    parts = {z: part for z, part in parts.items() if not part.is_empty}
    return Zones(zones.names + ("",) * len(parts), zones.shapes + tuple(parts.values())), list(parts)


def _pressure(source: Any, fine: Grid, shared: dict[Any, Any]) -> Any:
    """A pressure as a layer: a raster as it is, or polygons as 1 inside and 0 outside."""
    if source is None or isinstance(source, Layer):
        return source
    if (key := ("pressure", _key(source))) not in shared:
        shape = read_polygons(source).union_all()
        inside, true = (
            rasterise(shape, fine, touched=False),
            area_km2(repeated(shape, *fine.bounds[::2]) & shapely.box(*fine.bounds)),
        )
        if abs(fine.cell_area[inside].sum() - true) > 0.1 * true:
            raise HauloutError(
                f"The pressure's polygons are too thin for cells of {fine.dlat * 111:.2g} km. Set cell_km to about "
                "their width, or less."
            )
        shared[key] = on_grid(fine, lambda _: inside)
    return shared[key]
