"""The commands as Python functions. Each returns its result and, if `out` names a folder, saves it with a report."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from haulout.inference.classifiers.classifying import Classified, classify_tracks
from haulout.inference.fitting.fit import Fit, compare, fit_problem
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.spec import Spec
from haulout.inference.preparation.preparing import Prepared, prepare_tracks
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.vectors.zones import Zones
from haulout.options.commands import (
    ClassifyOptions,
    DemoOptions,
    FitOptions,
    PrepareOptions,
    RunOptions,
    SimulateOptions,
    ValidateOptions,
)
from haulout.options.declaring import takes
from haulout.scenarios.output.files import Folder
from haulout.scenarios.study.batch import Store, run_batch
from haulout.scenarios.study.plan import make_plan
from haulout.scenarios.study.results import Answers
from haulout.scenarios.study.study_file import Study
from haulout.scenarios.validation.held_out import Validation, validate_trips
from haulout.simulator.engine.building import make_world
from haulout.simulator.results.simulation import Simulation
from haulout.support.findings import Result
from haulout.support.settings import listed
from haulout.support.threads import progress

Out = str | Path | None
BOOTSTRAP, BOOTSTRAP_STEPS = 200, 100_000
Saved = TypeVar("Saved", bound=Result)


@takes(PrepareOptions)
def prepare(options: PrepareOptions) -> Prepared:
    """Turn raw tag data into regular foraging trips. See docs/input.md."""
    folder = _folder(options.out, "prepare", "tracks.csv", "trips.csv", "audit.csv")
    return _saved(prepare_tracks(options.tracks, options.colony, options), folder, options.as_table())


@takes(FitOptions)
def fit(options: FitOptions) -> Fit:
    """Fit a movement model to tracks, preparing them first if they are raw. See docs/model.md."""
    folder = _folder(options.out, "fit", "model.json", "states.csv", "estimates.csv")
    specs = [Spec.of(one) for one in listed(options.model)]
    if options.from_steps:
        prepared, problems = None, [Problem.of_steps(listed(options.tracks)[0], spec) for spec in specs]
    else:
        prepared = prepare_tracks(options.tracks, options.colony, options)
        problems = [Problem.of(prepared, spec, options.layers, options.land) for spec in specs]
    bootstrap = options.bootstrap
    if bootstrap is None:
        bootstrap = BOOTSTRAP * (len(problems[0].steps) <= BOOTSTRAP_STEPS)
    result, *others = (
        fit_problem(
            problem,
            prepared,
            starts=options.starts,
            bootstrap=bootstrap * (i == 0),
            seed=options.seed,
            threads=options.threads,
        )
        for i, problem in enumerate(problems)
    )
    result = replace(result, comparison=compare(result, *others)) if others else result
    return _saved(result, folder, options.as_table(), result.model.layers.values())


@takes(ClassifyOptions)
def classify(options: ClassifyOptions) -> Classified:
    """Label tracks as intensive or extensive search. No colony is needed. See docs/classifier.md."""
    folder = _folder(options.out, "classify", "modes.csv", "bouts.csv", "audit.csv")
    return _saved(classify_tracks(options), folder, options.as_table())


@takes(SimulateOptions)
def simulate(options: SimulateOptions) -> Simulation:
    """Simulate a population from a fitted model. See docs/simulation.md."""
    tables = ("trips.csv", "visits.csv", "zones.csv", "timing.csv")
    folder = _folder(options.out, "simulate", "utilisation.nc", "tracks.nc", "areas.gpkg", *tables)
    given = {k: v for k, v in vars(options).items() if k not in ("out", "seals", "seed", "tracks")}
    world = make_world(**given)
    result = Simulation.of(world, options.seals, options.seed, tracks=options.tracks, threads=options.threads)
    return _saved(result, folder, options.as_table(), world.model.layers.values())


@takes(ValidateOptions)
def validate(options: ValidateOptions) -> Validation:
    """Score a model's maps on animals left out of its fit, beside a kernel map, a distance map and `michelot`."""
    folder = _folder(options.out, "validate", "scores.csv", "animals.csv")
    spec, areas = Spec.of(options.model), Zones.read(options.zones, options.zone_name)
    prepared = prepare_tracks(options.tracks, options.colony, options)
    given = {k: getattr(options, k) for k in ("layers", "land", "seals", "seed", "threads", "year")}
    result = validate_trips(prepared, spec, zones=areas, **given)
    return _saved(result, folder, options.as_table(), map(Layer.of, (options.layers or {}).values()))


@takes(RunOptions)
def run(options: RunOptions) -> Answers:
    """Run a study. With `out`, a run that was stopped resumes. See docs/studies.md."""
    folder = _folder(options.out, "run", "comparison.csv", "ranking.csv", "replicates.nc")
    study = Study.load(options.study)
    plan, fitted = make_plan(study, options.threads)
    store = Store(folder.path / ".replicates" if folder else None, plan)
    result = Answers(plan, store, fitted, run_batch(plan, store, options.threads, options.scheduler))
    inputs = [source for s in study.scenarios.values() for source in (s.model, s.pressure, *listed(s.barred))]
    inputs += [layer for world in plan.worlds for layer in world.model.layers.values()]
    _saved(result, folder, options.as_table() | dict(study), inputs)
    store.drop_stale()
    return result


@takes(DemoOptions)
def demo(options: DemoOptions) -> Answers:
    """Write an example study with simulated tracks into a folder, and run it there."""
    from haulout.scenarios.examples.demo import write_example

    return run(write_example(options.example, Path(options.out)), threads=options.threads, out=options.out)


def _folder(out: Out, command: str, *files: str) -> Folder | None:
    return None if out is None else Folder(out, command, files)


def _saved(result: Saved, folder: Folder | None, settings: dict[str, Any], inputs: Iterable[Any] = ()) -> Saved:
    if folder:
        from haulout.scenarios.reports import export  # The plotting libraries are slow to load.

        named = [
            source for key in ("tracks", "model", "zones", "land", "study") for source in listed(settings.get(key))
        ]
        files = [
            path for source in (*named, *inputs) for path in (source.paths if isinstance(source, Layer) else [source])
        ]
        with progress("Writing results"), folder.staged(result.summary, files, settings) as scratch:
            export.write(result, scratch, settings.get("threads"))
    return result
