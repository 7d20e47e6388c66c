"""How often the partial sum gives modes to simulated tracks of one behaviour, and to tracks of two."""

import numpy as np
import pandas as pd
from classifiers import BASE, paths
from scipy import signal, special, stats

import haulout
from haulout.landscapes.sphere import KM_PER_DEGREE

ANIMALS = 400
ONE_BEHAVIOUR = {
    "Independent steps": {"memory": 0},
    "Autocorrelation 0.5": {"memory": 0.5},
    "Autocorrelation 0.9": {"memory": 0.9},
    "Autocorrelation 0.97": {"memory": 0.97},
    "Autocorrelation 0.9, 100 steps": {"memory": 0.9, "steps": 100},
    "Autocorrelation 0.8, with 40% noise": {"memory": 0.8, "noise": 0.4},
    "Autocorrelation 0.95, with 50% noise": {"memory": 0.95, "noise": 0.5},
    "Autocorrelation 0.8, smoothed over 3 steps": {"memory": 0.8, "window": 3},
}


def one_behaviour(seed, count, memory, steps=500, noise=0.0, window=1):
    """Skewed step lengths that drift, but never switch."""
    rng = np.random.default_rng(seed)
    drift = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(count, 2 * steps)))
    lengths = stats.gamma.ppf(special.ndtr(drift), 4, scale=0.5) * rng.lognormal(0, noise, drift.shape)
    lengths = signal.lfilter(np.ones(window) / window, [1], lengths)[:, steps:]
    km = (lengths * np.exp(1j * rng.vonmises(0, 1, lengths.shape).cumsum(axis=1))).cumsum(axis=1)  # east + i × north
    return pd.DataFrame(
        {
            "id": np.repeat([f"one {number}" for number in range(count)], steps),
            "time": np.tile(pd.date_range("2020", periods=steps, freq="h"), count),
            "lon": km.real.ravel() / KM_PER_DEGREE,
            "lat": km.imag.ravel() / KM_PER_DEGREE,
        }
    )


def has_modes(tracks):
    return haulout.classify(tracks).animals.set_index("animal_id")["transitions"] > 0


if __name__ == "__main__":
    print("| Tracks | Given modes |\n|---|---|")
    for name, settings in ONE_BEHAVIOUR.items():
        print(f"| {name} | {has_modes(one_behaviour(1, ANIMALS, **settings)).mean():.1%} |", flush=True)
    for two_to_one in (1, 3):
        two = paths(1, two_to_one * ANIMALS, **BASE)[0].drop(columns="trip_id")
        found = has_modes([two, one_behaviour(2, ANIMALS, memory=0.5)])
        is_one = found.index.str.startswith("one")
        print(f"| Autocorrelation 0.5, among {two_to_one} times as many of two modes | {found[is_one].mean():.1%} |")
        print(f"| Those of two modes | {found[~is_one].mean():.1%} |", flush=True)
