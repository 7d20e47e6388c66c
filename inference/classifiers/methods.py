"""The ways of labelling steps. Each takes one record of steps for each animal, and returns a `Labelling`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypedDict

import numpy as np
import pandas as pd

from haulout.inference.classifiers import search_indices
from haulout.inference.classifiers.partial_sum import best_epsilon, intensity, partial_sum, rising, sensitivity
from haulout.inference.classifiers.structure import draw_noise, structure_test
from haulout.landscapes.sphere import RADIUS_KM, unit_vectors
from haulout.options.commands import ClassifyOptions, Method, Statistic
from haulout.support.threads import in_threads

WINDOW = 9  # steps. An odd number centres the window on its step.

Records = list[pd.DataFrame]


class MethodSettings(TypedDict, total=False):
    """A method and those of the options that it uses."""

    method: Method
    statistic: Statistic
    epsilon: int
    level: float
    window: int
    radius_km: float


@dataclass(frozen=True)
class Labels:
    """One animal's steps: whether each is intensive, the index that decided it, and any test for structure."""

    intensive: np.ndarray
    index: np.ndarray
    p_value: float = np.nan

    def has_transitions(self, level: float) -> bool:
        fails_test = self.p_value > level  # With no test, NaN makes this false.
        return bool(np.diff(self.intensive).any()) and not fails_test


@dataclass(frozen=True)
class Labelling:
    """Each animal's labels, the settings that gave them, and how they depend on those if that is known."""

    animals: list[Labels]
    settings: MethodSettings
    sensitivity: pd.DataFrame = field(default_factory=pd.DataFrame)


def by_partial_sum(records: Records, options: ClassifyOptions) -> Labelling:
    statistic = options.statistic
    intensities = [intensity(record["speed"].to_numpy(), record["turn"].to_numpy(), statistic) for record in records]
    # Weights make a few long steps look like structure, so epsilon and the test go by the unweighted sums.
    unweighted = [partial_sum(values) for values in intensities]
    table = sensitivity(unweighted, also=options.epsilon)
    epsilon = int(options.epsilon or 0) or best_epsilon(table)

    noise = draw_noise(max(map(len, records)), options.seed)
    test = partial(structure_test, epsilon=epsilon, noise=noise)
    p_values = in_threads(test, unweighted, options.threads, "Testing for two modes")

    animals = []
    for record, values, p_value in zip(records, intensities, p_values, strict=True):
        sums = partial_sum(values, record["days"].to_numpy())
        index = -sums[:-1] if statistic == "speed" else sums[:-1]  # Users see the sum of speed itself.
        animals.append(Labels(rising(sums, epsilon), index, p_value))
    return Labelling(animals, {"statistic": statistic, "epsilon": epsilon, "level": options.level}, table)


def by_moving_average(records: Records, options: ClassifyOptions) -> Labelling:
    window = options.window or WINDOW
    indices = [search_indices.moving_average(record["speed"].to_numpy(), window) for record in records]
    return Labelling([Labels(index > 0, index) for index in indices], {"window": window})


def by_fractal_dimension(records: Records, options: ClassifyOptions) -> Labelling:
    window = options.window or WINDOW
    indices = [search_indices.fractal_dimension(points, window) for points, _ in map(_path, records)]
    return Labelling([_cut_in_two(index) for index in indices], {"window": window})


def by_first_passage(records: Records, options: ClassifyOptions) -> Labelling:
    return _by_time_in_circle(records, options.radius_km, count_returns=False)


def by_residence_time(records: Records, options: ClassifyOptions) -> Labelling:
    return _by_time_in_circle(records, options.radius_km, count_returns=True)


METHODS: dict[Method, Callable[[Records, ClassifyOptions], Labelling]] = {
    "partial-sum": by_partial_sum,
    "moving-average": by_moving_average,
    "fractal": by_fractal_dimension,
    "first-passage": by_first_passage,
    "residence-time": by_residence_time,
}


def _by_time_in_circle(records: Records, radius_km: float | None, count_returns: bool) -> Labelling:
    paths = [_path(record) for record in records]
    steps = pd.concat(records)
    if not radius_km:
        best_km = search_indices.passage_radius(paths, steps["step_km"].mean())
        radius_km = float(f"{best_km:.3g}")  # It is rounded as it is reported, so that a user can repeat the run.
    absence_days = 0.0
    if count_returns:
        # A return counts if the animal was away for less than the time to cross the circle at its mean speed.
        absence_days = 2 * radius_km * steps["days"].sum() / (steps["step_km"].sum() or 1)
    indices = [search_indices.passage_time(points, day, radius_km, absence_days) for points, day in paths]
    return Labelling([_cut_in_two(index) for index in indices], {"radius_km": radius_km})


def _path(record: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A record's points in km and its days. Steps are laid end to end, so gaps take no time and cover no distance."""
    chords = unit_vectors(record["next_lon"], record["next_lat"]) - unit_vectors(record["lon"], record["lat"])
    points = np.vstack([np.zeros(3), RADIUS_KM * chords.cumsum(axis=0)])
    return points, np.append(0, record["days"].cumsum())


def _cut_in_two(index: np.ndarray) -> Labels:
    return Labels(search_indices.above_otsu_cut(index), index)
