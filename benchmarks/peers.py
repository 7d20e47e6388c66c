"""The real data and the speed baselines, which HAULOUT_SHARED points to. TMB needs R."""

import os
import runpy
import subprocess
import time
from functools import cache
from pathlib import Path

import numpy as np

SHARED = Path(os.environ.get("HAULOUT_SHARED", Path(__file__).parents[2] / "shared")).absolute()
SEALS = SHARED / "data/tracks/kerguelen_seals.csv"
COLONY = (70, -49)
ZONES = SHARED / "data/zones/CCAMLR_ASD_EPSG4326.shp"
ICE = SHARED / "data/layers/ice_sst_climatology.nc"


def time_tmb():
    """The seconds of one start of the paper's model, hand-written in TMB."""
    printed = subprocess.run(["Rscript", SHARED / "peers/tmb_fit.R"], capture_output=True, text=True, check=True)
    return float(printed.stdout.split()[-1])


tmb_seconds = cache(time_tmb)


def numpy_rate():
    """Seal-steps a second of the vectorised NumPy simulator, which has no land and no map."""
    simulate = runpy.run_path(str(SHARED / "peers/numpy_simulator.py"))["simulate"]
    seconds, steps = timed(lambda: simulate(10_000, np.random.default_rng(1)))
    return steps / seconds


def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def best(function, repeats=5):
    """The least of several timings. Noise from the machine only ever adds."""
    return min(timed(function)[0] for _ in range(repeats))


def show(what, value, unit, target=""):
    print(f"| {what} | {value:.3g} {unit} | {target} |", flush=True)
