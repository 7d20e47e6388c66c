"""Speed inside one process, once compiled, as ratios to the peers timed in the same run."""

import tempfile

import geopandas
import numpy as np
import pandas as pd
import shapely
from peers import COLONY, ICE, SEALS, SHARED, ZONES, best, numpy_rate, show, timed, tmb_seconds

import haulout
from haulout.inference.fitting.fit import fit_problem
from haulout.inference.fitting.optimise import climb, random_start
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.spec import Spec
from haulout.inference.preparation.cleaning import clean
from haulout.inference.preparation.filtering import Walk
from haulout.inference.reading.fixes import read_fixes
from haulout.scenarios.study import plan, replicate
from haulout.simulator.engine.building import make_world
from haulout.simulator.engine.population import run
from haulout.support.times import days_since_1970


def one_start(model):
    design = Problem.of_steps(SHARED / "reference/kerguelen_steps.csv", Spec.of(model)).design
    starts = [random_start(design, np.random.default_rng(seed)) for seed in range(11)]
    return np.median([best(lambda start=start: climb(design, start), 3) for start in starts])


def fitting(seals):
    show("One start of `michelot`", tmb_seconds() / one_start("michelot"), "× TMB's speed", "10")
    show("One start of `three-state`", one_start("three-state") / tmb_seconds(), "TMB starts", "0.25")
    problem = Problem.of(seals, Spec.of("default"))
    seconds = best(lambda: fit_problem(problem, seals, starts=1, bootstrap=200), 2)
    show("200 bootstrap refits", seconds / tmb_seconds(), "TMB starts", "25")
    show("Validating the 15 seals", best(lambda: haulout.validate(seals), 2) / tmb_seconds(), "TMB starts", "100")
    rows = pd.read_csv(SHARED / "data/tracks/aleutian_wildlife_computers.csv")
    argos, gps = (read_fixes(rows[rows["Type"] == kind]) for kind in ("Argos", "FastGPS"))
    seconds = best(lambda: Walk.fit(fixes := clean(argos).fixes).locate(fixes, days_since_1970(gps["time"][1:])))
    show("Filtering the Aleutian Argos rows", seconds / tmb_seconds(), "TMB starts", "0.125")


def scaling():
    tracks = haulout.simulate("kerguelen", 2100, tracks=2100).tracks.drop(columns="state")
    tasks = {
        "Fitting": lambda rows: haulout.fit(rows, COLONY, model="michelot", land="none", starts=2, bootstrap=0),
        "Classifying": haulout.classify,
    }
    for name, task in tasks.items():
        small, large = (best(lambda rows=tracks[:n], task=task: task(rows), 2) for n in (100_000, 1_000_000))
        show(f"{name} a million steps", large / small, "× the time of 100,000", "about 10")


def moving(seals):
    michelot = haulout.fit(seals, model="michelot", bootstrap=0)
    layers = {"ice": f"{ICE}:icec", "sst": f"{ICE}:sst"}
    worlds = {
        "`michelot` with land and the map": (make_world(michelot), "5"),
        "The default model": (make_world("kerguelen"), "3"),
        "The default model with two time-varying layers": (
            make_world(haulout.fit(seals, layers=layers, bootstrap=0)),
            "1",
        ),
    }
    for name, (world, target) in worlds.items():
        steps = run(world, 40_000, 1).trips["steps"].sum()
        rounds = [
            (steps / timed(lambda world=world: run(world, 40_000, 1, threads=1))[0], numpy_rate()) for _ in range(5)
        ]
        ours, theirs = np.max(rounds, axis=0)
        show(
            f"{name}, one core",
            ours / theirs,
            (f"× NumPy ({ours / 1e6:.1f} against {theirs / 1e6:.1f} million steps/s)"),
            target,
        )
    world = make_world(michelot)
    one, two = (best(lambda threads=threads: run(world, 100_000, 1, threads=threads), 3) for threads in (1, 2))
    show("Two cores", one / two, "× one core", "1.7")
    kernel = best(lambda: haulout.simulate(michelot, 100_000, threads=1), 3)
    mesa = best(lambda: haulout.SealModel(michelot, 100_000, threads=1).run_model(), 3)
    show("The Mesa model with stock seals, `run_model()`", mesa / kernel, "× the kernel's time", "1.5")

    def stepwise():
        model = haulout.SealModel(michelot, 100_000, threads=1)
        while model.running:
            model.step()

    show("The same, one `step()` at a time", best(stepwise, 1) / kernel, "× the kernel's time")


def batches(seals):
    study = {"tracks": seals, "seals": 2000, "replicates": 20}
    cells = [shapely.box(x, y, x + 8, y + 2.5) for x in range(-10, 150, 8) for y in np.arange(-72, -47, 2.5)]
    zones = geopandas.GeoSeries(cells, crs=4326)
    one, many = (
        best(lambda own=own: haulout.run(study | {"zones": own}).comparison, 2) for own in (zones[104:105], zones)
    )
    show(f"A study of {len(zones)} zones", many / one, "× the time of one zone", "2")

    core = []

    def counted(function):
        def call(*arguments, **options):
            seconds, result = timed(lambda: function(*arguments, **options))
            core.append(seconds)
            return result

        return call

    replicate.run, plan.Source.refit = counted(replicate.run), counted(plan.Source.refit)
    late = {"late": {"departures": {"shift_days": 14}}}
    for size in (1000, 10_000):
        core.clear()
        with tempfile.TemporaryDirectory() as out:
            large = study | {"zones": ZONES, "seals": size, "replicates": 200, "scenarios": late}
            seconds = timed(lambda large=large, out=out: haulout.run(large, threads=1, out=out))[0]
        show(
            (f"Fitting and moving in 200 replicates of {size:,} seals, files and report included"),
            100 * sum(core) / seconds,
            "% of the time",
            "80" * (size > 1000),
        )


if __name__ == "__main__":
    print(f"One TMB start: {tmb_seconds()} s\n\n| Job | Measured | Target |\n|---|---|---|")
    prepared = haulout.prepare(SEALS, COLONY)
    fitting(prepared)
    moving(prepared)
    scaling()
    batches(prepared)
