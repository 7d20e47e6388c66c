"""The six ways of labelling search modes, on simulated two-mode paths. Each is tuned on paths that are not scored."""

import numpy as np
import pandas as pd

import haulout
from haulout.landscapes.sphere import KM_PER_DEGREE

BASE = {"contrast": 3, "bout": 40, "noise": 0.0, "every": 1}
CONDITIONS = {
    "Base": {},
    "Speed contrast 1.5": {"contrast": 1.5},
    "Speed contrast 6": {"contrast": 6},
    "Bouts of 10 steps": {"bout": 10},
    "Bouts of 150 steps": {"bout": 150},
    "Noise of 1 slow step": {"noise": 1.0},
    "Every 4th fix": {"every": 4},
}
WINDOWS = (3, 5, 9, 15, 25, 41)
RADII = (1, 2, 3, 5, 8, 13, 21)
METHODS = {
    "Partial sum": [
        {"epsilon": e, "statistic": s, "level": 1}
        for e in (1, 2, 3, 5, 8, 12, 20, 30)
        for s in ("speed", "turn", "combined")
    ],
    "Moving average": [{"method": "moving-average", "window": window} for window in WINDOWS],
    "First passage": [{"method": "first-passage", "radius_km": km} for km in RADII],
    "Residence time": [{"method": "residence-time", "radius_km": km} for km in RADII],
    "Fractal": [{"method": "fractal", "window": window} for window in WINDOWS],
    "Two-state HMM": [None],
}


def paths(seed, count, contrast, bout, noise, every, steps=1000):
    """Slow steps average 1 km and turn freely; fast ones hold their course."""
    rng = np.random.default_rng(seed)
    slow = (np.cumsum(rng.random((count, steps)) < 1 / bout, axis=1) + rng.integers(2, size=(count, 1))) % 2 == 1
    lengths = rng.gamma(3, np.where(slow, 1, contrast) / 3)
    headings = rng.vonmises(0, np.where(slow, 0.5, 4)).cumsum(axis=1)
    true_km = np.pad((lengths * np.exp(1j * headings)).cumsum(axis=1), ((0, 0), (1, 0)))  # east + i × north
    errors_km = noise * rng.normal(size=(count, steps + 1, 2)) @ [1, 1j]
    km = (true_km + errors_km)[:, ::every]
    time = pd.date_range("2020", periods=km.shape[1], freq=f"{every}h")
    tracks = {
        "id": np.repeat(range(count), len(time)),
        "time": np.tile(time, count),
        "lon": km.real.ravel() / KM_PER_DEGREE,
        "lat": km.imag.ravel() / KM_PER_DEGREE,
    }
    return pd.DataFrame(tracks).assign(trip_id=1), slow[:, every // 2 :: every]


def labels(tracks, options, count):
    if options is None:
        fit = haulout.fit(tracks, (0, 0), model="two-state", land="none", starts=5, bootstrap=0)
        slow = fit.states["state"] == "forage"
    else:
        slow = haulout.classify(tracks, **options).modes["mode"] == "intensive"
    return slow.to_numpy().reshape(count, -1)[:, :-1]


def timing_error(found, truth):
    """The mean distance in fixes from each true switch to the nearest one found, and from each found to a true one."""
    gaps = []
    for ours, true in zip(found, truth, strict=True):
        a, b = (np.append(0, np.flatnonzero(np.diff(row)) + 1) for row in (ours, true))
        gaps += [np.abs(a[1:, None] - b).min(axis=1), np.abs(b[1:, None] - a).min(axis=1)]
    return np.concatenate(gaps).mean()


if __name__ == "__main__":
    print("| Paths | " + " | ".join(METHODS) + " |\n|" + "---|" * (len(METHODS) + 1))
    for name, changes in CONDITIONS.items():
        tuning, tuning_truth = paths(1, 10, **BASE | changes)
        scored, truth = paths(2, 30, **BASE | changes)
        cells = []
        for candidates in METHODS.values():
            options = max(candidates, key=lambda options: np.mean(labels(tuning, options, 10) == tuning_truth))
            found = labels(scored, options, 30)
            cells.append(f"{np.mean(found == truth):.1%} ({timing_error(found, truth):.1f})")
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
