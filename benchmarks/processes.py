"""Time and peak memory of whole processes: each command and its Python call, on usual and on tenfold inputs.

With the argument `waits`, it times only the longest waits.
"""

import multiprocessing
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
from peers import COLONY, SEALS, SHARED, ZONES, show, time_tmb, timed

import haulout


def process(*arguments, **environment):
    """Seconds and peak GB of one Python process."""

    def wait():
        child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, env=os.environ | environment)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, arguments
        return usage.ru_maxrss / 2**20

    return timed(wait)


def command(line, **environment):
    return process("-m", "haulout", *shlex.split(line), "-o", tempfile.mkdtemp(dir="."), **environment)


def python(code):
    return process("-c", f"import haulout; haulout.{code}")


def make_inputs():
    """Tenfold inputs: simulated seals, and copies of real animals."""
    tracks = haulout.simulate("kerguelen", 150, seed=7, tracks=150).tracks
    tracks[["animal_id", "time", "lon", "lat"]].to_csv("seals10.csv", index=False)
    argos = pd.read_csv(SHARED / "data/tracks/kerguelen_raw_argos.csv")
    for copies in (1, 10, 48, 480):
        pd.concat(argos.assign(id=argos["id"] + f"-{i}") for i in range(copies)).to_csv(
            f"argos{copies}.csv", index=False
        )
    for replicates in (20, 200):
        Path(f"study{replicates}.toml").write_text(
            f'tracks = "{SEALS}"\nzones = "{ZONES}"\nreplicates = {replicates}\ncolonies.K = {{ lon = 70, lat = -49 }}'
        )
    with netCDF4.Dataset("daily_climatology.nc", "w") as file:
        for name, values in {
            "time": np.arange(365.0),
            "lat": np.arange(-89.875, 90, 0.25),
            "lon": np.arange(0.125, 360, 0.25),
        }.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
        file["time"].units = "days since 2013-01-01"
        ice = file.createVariable(
            "ice", "f4", ("time", "lat", "lon"), zlib=True, complevel=1, chunksizes=(1, 720, 1440)
        )
        for day in range(365):
            ice[day] = np.clip((-62 - 3 * np.cos(day / 58) - file["lat"][:][:, None]) / 6, 0, 1) + np.zeros(1440)


def commands():
    print("| Command | Input | Command line, s | Python call without files, s | Peak GB |\n|---|---|---|---|---|")
    jobs = [("prepare", f"argos{n}.csv", "--colony 70.22,-49.35", "(70.22, -49.35)") for n in (1, 10)]
    for name in ("fit", "classify", "validate"):
        colony = ("", "") if name == "classify" else ("--colony 70,-49", COLONY)
        jobs += [(name, tracks, *colony) for tracks in (SEALS, "seals10.csv")]
    jobs += [
        ("simulate", "kerguelen", f"--seals {n} --zones {ZONES}", f"{n}, zones='{ZONES}'") for n in (10_000, 100_000)
    ]
    jobs += [("run", f"study{n}.toml", "", "") for n in (20, 200)]
    for name, source, options, arguments in jobs:
        seconds, gb = min(command(f"{name} {source} {options}") for _ in range(2))
        call = python(f"{name}('{source}', {arguments})")[0]
        size = " ".join(options.split()[1:2] * (name == "simulate"))
        print(f"| {name} | {Path(source).name} {size} | {seconds:.1f} | {call:.1f} | {gb:.2f} |", flush=True)


def main_job(**environment):
    out = tempfile.mkdtemp(dir=".")
    fit = process("-m", "haulout", "fit", SEALS, "--colony", "70,-49", "-o", out, **environment)[0]
    return fit + command(f"simulate {out}/model.json --seals 10000", **environment)[0]


def gps_rows(file, animal, rows=230_000):
    """A file of so many rows, from copies of a real set's animals."""
    real = pd.read_csv(SHARED / "data/tracks" / file).sort_values(animal, kind="stable")
    copies = (real.assign(**{animal: real[animal].astype(str) + f"-{i}"}) for i in range(rows // len(real) + 1))
    pd.concat(copies)[:rows].to_csv("gps.csv", index=False)
    return "gps.csv"


def one_round_of_waits():
    """Each is a whole command with its report. After the first, code is compiled, but a new place must be gridded."""
    cache = {"HAULOUT_CACHE": tempfile.mkdtemp(dir=".")}
    yield "Fit, 10,000 seals and both reports, on the first run ever", main_job(**cache), 30
    yield "The same once compiled", min(main_job(**cache) for _ in range(3)), 10
    command(f"prepare {SHARED}/data/tracks/kerguelen_raw_argos.csv --colony 70.22,-49.35", **cache)  # compiles
    for kind, file, animal, colony in [
        ("boobies, mostly at the nest", "boobies_gps.csv.gz", "track_id", "-5.73,-16.01"),
        ("fur seals, mostly at sea", "fur_seal.csv.gz", "animal_id", "-60.926,-52.170"),
    ]:
        seconds, _ = command(f"fit {gps_rows(file, animal)} --colony {colony}", **cache)
        yield f"A default fit of 230,000 GPS rows of {kind}", seconds, 30
    adelies = SHARED / "data/tracks/adelie_day_first.csv"
    seconds, _ = command(f"validate {adelies} --colony -58.44,-62.18 --where 'Breed Stage=brood-guard'", **cache)
    yield "Validating the Adélies' brood-guard stage", seconds, 30


def waits():
    """The median of three rounds. A shared machine changes speed, so TMB is timed again straight after each wait."""
    starts = defaultdict(list)
    for _ in range(3):
        for what, seconds, target in one_round_of_waits():
            starts[what, target].append(seconds / time_tmb())
    print("\n| Job | Measured | Target |\n|---|---|---|")
    for (what, target), values in starts.items():
        show(what, np.median(values), f"TMB starts ({min(values):.3g} to {max(values):.3g})", target)


def targets():
    ours, theirs = (
        min(process(*line)[0] for _ in range(5)) for line in (("-m", "haulout", "--help"), ("-c", "import pandas"))
    )
    show("`haulout --help`", ours / theirs, "× importing pandas", "1")
    show(
        "A million trips, with zones and files",
        command(f"simulate kerguelen --seals 1000000 --zones {ZONES}")[1],
        "GB",
        "1.5",
    )
    (small, _), (large, gb) = (command(f"prepare argos{n}.csv --colony 70.22,-49.35") for n in (48, 480))
    show("Preparing 2 million Argos rows", gb, "GB", "2")
    show("The same", large / small, "× the time of 200,000", "at most 10")
    fit = f"fit('{SEALS}', {COLONY}, layers={{'ice': 'daily_climatology.nc'}}, bootstrap=0)"
    show("Fitting and simulating on a year of daily 0.25° ice", python(f"simulate(haulout.{fit})")[1], "GB", "2")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if sys.argv[1:] == ["waits"]:
            waits()
        else:
            # A child's peak memory starts from its parent's, so this process stays small.
            (maker := multiprocessing.get_context("spawn").Process(target=make_inputs)).start()
            maker.join()
            commands()
            waits()
            targets()
