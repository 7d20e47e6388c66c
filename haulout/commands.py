"""The commands as Python functions. Each returns its result and, if `out` names a folder, saves it with a report."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from haulout.errors import HauloutError, check_count, check_seed
from haulout.inference.classifiers.classifying import Classified, classify_tracks
from haulout.inference.fitting.fit import Fit, compare, fit_problem
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.spec import Spec
from haulout.inference.preparation.preparing import Prepared, prepare_tracks
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.vectors.zones import Zones
from haulout.scenarios.output.files import Folder
from haulout.scenarios.study.batch import Store, run_batch
from haulout.scenarios.study.plan import make_plan
from haulout.scenarios.study.results import Answers
from haulout.scenarios.study.study_file import Study
from haulout.scenarios.validation.held_out import Validation, validate_trips
from haulout.simulator.engine.building import make_world
from haulout.simulator.results.simulation import Simulation
from haulout.support.display import Shown
from haulout.support.settings import listed
from haulout.support.threads import progress

Out = str | Path | None
Result = TypeVar("Result", bound=Shown)
BOOTSTRAP, BOOTSTRAP_STEPS = 200, 100_000


def prepare(tracks: Any, colony: Any = None, *, out: Out = None, **options: Any) -> Prepared:
    """Turn raw tag data into regular foraging trips.

    Parameters
    ----------
    tracks
        One or more files, DataFrames or GeoDataFrames.
    colony
        (longitude, latitude). Proposed from the data if not given.
    **options
        `step` (such as "6h"), `radius_km` and `shortest_trip`, each chosen from the data by default; and, for reading,
        `columns`, `date_order`, `timezone`, `crs` and `where`. See docs/input.md.
    """
    settings = _settings(locals())
    folder = _folder(out, "prepare", "tracks.csv", "trips.csv", "audit.csv")
    return _saved(prepare_tracks(tracks, colony=colony, **options), folder, settings)


def fit(
    tracks: Any,
    colony: Any = None,
    *,
    model: Any = "default",
    layers: dict[str, Any] | None = None,
    land: Any = None,
    from_steps: bool = False,
    starts: int = 20,
    bootstrap: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    out: Out = None,
    **options: Any,
) -> Fit:
    """Fit a movement model to tracks, preparing them first if they are raw.

    Parameters
    ----------
    tracks, colony, **options
        As for `prepare`, whose result may stand for the tracks.
    model
        A preset's name, a TOML file or a dictionary. Of a list, all are compared and the first is returned.
    layers
        Rasters by name: "FILE[:VARIABLE]", a dictionary of settings or an xarray object. See docs/layers.md.
    land
        "global" (the default), "none", polygons or a raster.
    from_steps
        Whether `tracks` is a table of steps and turns computed elsewhere.
    starts
        How many sets of random starting values to try.
    bootstrap
        How many refits to resampled animals to keep in the model: by default 200, or none above 100,000 steps.
    """
    settings = _settings(locals())
    folder = _folder(out, "fit", "model.json", "states.csv", "estimates.csv")
    if not (specs := [Spec.of(one) for one in listed(model)]):
        raise HauloutError("No model was given.")
    if from_steps:
        if len(listed(tracks)) != 1 or any(
            value is not None for value in (colony, layers or None, land, *options.values())
        ):
            raise HauloutError("A table of steps is one file, and takes no colony, land, layers or options for tracks.")
        prepared, problems = None, [Problem.of_steps(listed(tracks)[0], spec) for spec in specs]
    else:
        prepared = prepare_tracks(tracks, colony=colony, **options)
        problems = [Problem.of(prepared, spec, layers, land) for spec in specs]
    if bootstrap is None:
        bootstrap = BOOTSTRAP * (len(problems[0].steps) <= BOOTSTRAP_STEPS)
    result, *others = (
        fit_problem(problem, prepared, starts=starts, bootstrap=bootstrap * (i == 0), seed=seed, threads=threads)
        for i, problem in enumerate(problems)
    )
    result = replace(result, comparison=compare(result, *others)) if others else result
    return _saved(result, folder, settings, result.model.layers.values())


def classify(tracks: Any, *, out: Out = None, **options: Any) -> Classified:
    """Label tracks as intensive or extensive search. No colony is needed, and trips are not split.

    Parameters
    ----------
    **options
        `method`: "partial-sum" (the default), with `statistic` ("speed", "turn" or "combined") and `epsilon` in steps
        and the `level` of its test;
        "moving-average" or "fractal", with `window` in steps; "first-passage" or "residence-time", with `radius_km`.
        Also `step`, `seed`, and the options of `prepare` for reading.
    """
    settings = _settings(locals())
    folder = _folder(out, "classify", "modes.csv", "bouts.csv", "audit.csv")
    return _saved(classify_tracks(tracks, **options), folder, settings)


def simulate(
    model: Any,
    seals: int = 10_000,
    *,
    seed: int = 1,
    zones: Any = None,
    tracks: int = 100,
    threads: int | None = None,
    out: Out = None,
    **options: Any,
) -> Simulation:
    """Simulate a population from a fitted model.

    Parameters
    ----------
    model
        A `Fit`, a `Model`, a model file or "kerguelen".
    zones
        A vector file or GeoDataFrame. `zone_name` chooses the column that names them.
    tracks
        How many seals' tracks to keep.
    **options
        For the ocean: `layers`, `land`, `cell_km`, `extent_km`. For the trips: `departure` (a date), `bearing`
        (degrees), `year`, `shift_days`, `mix`, `repeat`, `until`, `max_days`. See docs/simulation.md.
    """
    settings = _settings(locals())
    tables = ("trips.csv", "visits.csv", "zones.csv", "timing.csv")
    folder = _folder(out, "simulate", "utilisation.nc", "tracks.nc", "areas.gpkg", *tables)
    check_count("seals", seals := int(seals))
    check_seed(seed)
    world = make_world(model, zones=zones, threads=threads, **options)
    result = Simulation.of(world, seals, seed, tracks=tracks, threads=threads)
    return _saved(result, folder, settings, world.model.layers.values())


def validate(
    tracks: Any,
    colony: Any = None,
    *,
    model: Any = "default",
    layers: dict[str, Any] | None = None,
    land: Any = None,
    zones: Any = None,
    zone_name: str | None = None,
    year: int | None = None,
    seals: int = 20_000,
    seed: int = 1,
    threads: int | None = None,
    out: Out = None,
    **options: Any,
) -> Validation:
    """Score a model's maps on animals left out of its fit, beside a kernel map, a distance map and `michelot`.

    The arguments are those of `fit` and `simulate`. `seals` are simulated for each fold.
    """
    settings = _settings(locals())
    folder = _folder(out, "validate", "scores.csv", "animals.csv")
    spec, areas = Spec.of(model), Zones.read(zones, zone_name)
    prepared = prepare_tracks(tracks, colony=colony, **options)
    result = validate_trips(
        prepared, spec, layers=layers, land=land, seals=seals, seed=seed, threads=threads, zones=areas, year=year
    )
    return _saved(result, folder, settings, map(Layer.of, (layers or {}).values()))


def run(study: Any, *, scheduler: str | None = None, threads: int | None = None, out: Out = None) -> Answers:
    """Run a study: a TOML file, or a dictionary with the same keys. See docs/studies.md.

    With `out`, finished replicates are kept there and a run that was stopped resumes. With the address of a Dask
    `scheduler`, replicates run on its workers and not on local threads.
    """
    settings = _settings(locals())
    folder = _folder(out, "run", "comparison.csv", "ranking.csv", "replicates.nc")
    study = Study.load(study)
    plan, fitted = make_plan(study, threads)
    store = Store(folder.path / ".replicates" if folder else None, plan)
    result = Answers(plan, store, fitted, run_batch(plan, store, threads, scheduler))
    inputs = [source for s in study.scenarios.values() for source in (s.model, s.pressure, *listed(s.barred))]
    inputs += [layer for world in plan.worlds for layer in world.model.layers.values()]
    _saved(result, folder, settings | study.model_dump(), inputs)
    store.drop_stale()
    return result


def demo(out: str | Path = "haulout-demo", *, example: str = "ranking", threads: int | None = None) -> Answers:
    """Write an example study with simulated tracks into a folder, and run it there.

    The examples are "ranking" (three candidate areas), "ice" (an ice retreat) and "closure" (a sweep of closures).
    """
    from haulout.scenarios.examples.demo import write_example

    return run(write_example(example, Path(out)), threads=threads, out=out)


def _settings(arguments: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in arguments.items() if name != "options"} | arguments.get("options", {})
    for name in ("columns", "where", "layers", "mix"):
        if not isinstance(settings.get(name), dict | None):
            raise HauloutError(f"`{name}` must be a dictionary, such as {{NAME: VALUE}}.")
    return settings


def _folder(out: Out, command: str, *files: str) -> Folder | None:
    return None if out is None else Folder(out, command, files)


def _saved(result: Result, folder: Folder | None, settings: dict[str, Any], inputs: Iterable[Any] = ()) -> Result:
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
