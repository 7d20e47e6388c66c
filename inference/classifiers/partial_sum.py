"""The partial-sum classifier: turning points of a cumulative sum mark changes in the way of searching.

The method is that of Knell and Codling (2012). `sums` is always such a sum, from 0, so it has one more value than there
are steps.
"""

import numpy as np
import pandas as pd

from haulout.options.commands import Statistic
from haulout.support.compiling import compiled, pasted

EPSILONS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200)  # steps, about evenly spaced in ratio
FEWEST_EPSILONS_IN_RECORD = 4  # A larger epsilon would leave even the longest record little room to change mode.
PARAMETERS_PER_TRANSITION = 2  # In the Schwarz criterion, each transition pays for a time and a level.
LEAST_UNEXPLAINED = 1e-12  # Labels that explain everything would otherwise take the logarithm of zero.


def intensity(speed: np.ndarray, turn: np.ndarray, statistic: Statistic) -> np.ndarray:
    """The statistic for each step, with its sign such that higher means more intensive search."""
    if statistic == "speed":
        return -speed
    if statistic == "turn":
        return np.abs(turn)
    return _standardised(np.abs(turn)) - _standardised(speed)


def partial_sum(values: np.ndarray, durations: np.ndarray | None = None) -> np.ndarray:
    """The running sum, from 0, of departures from the mean, each weighted by its duration. Missing values add 0."""
    relative_durations = 1 if durations is None else durations / durations.mean()
    weights = np.where(np.isfinite(values), relative_durations, 0)
    values = np.nan_to_num(values)
    mean = (values * weights).sum() / (weights.sum() or 1)
    if np.ptp(values) == 0:  # Rounding in the mean must not give constant values a trend.
        weights = np.zeros(len(values))
    return np.append(0, np.cumsum((values - mean) * weights))


def rising(sums: np.ndarray, epsilon: int) -> np.ndarray:
    """For each step, whether it lies in a stretch that climbs to a turning point. Those steps are intensive.

    Several sums may be given as rows.
    """
    rows = np.ascontiguousarray(np.atleast_2d(sums))
    labels = np.empty((len(rows), rows.shape[1] - 1), bool)
    _label_rows(rows, epsilon, labels)
    return labels.reshape(*sums.shape[:-1], -1)


def explained(departures: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The share of the statistic's variance that lies between the two modes, for one series or for each row."""
    steps = labels.shape[-1]
    intensive = np.count_nonzero(labels, axis=-1)
    between_modes = np.einsum("...t,...t", departures, labels) ** 2 * steps
    whole = intensive * (steps - intensive) * np.einsum("...t,...t", departures, departures)
    return between_modes / np.where(whole > 0, whole, np.inf)


def sensitivity(records: list[np.ndarray], also: int | None = None) -> pd.DataFrame:
    """How the labels of several sums depend on epsilon: a row for each usual value, and for `also`."""
    longest = max(len(sums) for sums in records)
    epsilons = {epsilon for epsilon in EPSILONS if FEWEST_EPSILONS_IN_RECORD * epsilon <= longest}
    epsilons.add(1)
    if also:
        epsilons.add(also)
    return pd.DataFrame([_try_epsilon(records, epsilon) for epsilon in sorted(epsilons)])


def best_epsilon(table: pd.DataFrame) -> int:
    """The epsilon with the lowest Schwarz criterion in a table from `sensitivity`."""
    return int(table["epsilon"].iloc[table["criterion"].argmin()])


def _standardised(values: np.ndarray) -> np.ndarray:
    known = values[np.isfinite(values)]
    if not len(known):
        return values
    return (values - known.mean()) / (known.std() or 1)


def _try_epsilon(records: list[np.ndarray], epsilon: int) -> dict[str, float]:
    steps = 0
    intensive_steps = 0
    bouts = 0
    criterion = 0.0
    for sums in records:
        labels = rising(sums, epsilon)
        transitions = int(np.count_nonzero(np.diff(labels)))
        steps += len(labels)
        intensive_steps += int(labels.sum())
        bouts += transitions + 1
        misfit = len(labels) * np.log(1 - explained(np.diff(sums), labels) + LEAST_UNEXPLAINED)
        penalty = transitions * PARAMETERS_PER_TRANSITION * np.log(len(labels))
        criterion += misfit + penalty
    return {"epsilon": epsilon, "bouts": bouts, "intensive_share": intensive_steps / steps, "criterion": criterion}


@compiled
def _label_rows(sums: np.ndarray, epsilon: int, labels: np.ndarray) -> None:
    for row in range(len(sums)):
        _max_min(sums[row], epsilon, labels[row])


@pasted
def _max_min(sums: np.ndarray, epsilon: int, labels: np.ndarray) -> None:
    """An extreme that stands for `epsilon` steps is a turning point, and the search for its opposite starts there."""
    end = len(sums) - 1
    start = 0
    direction = 1.0 if sums[min(epsilon, end)] > sums[0] else -1.0
    while start < end:
        t = start + 1
        extreme = t
        while t < end and t - extreme < epsilon:
            t += 1
            if direction * sums[t] > direction * sums[extreme]:
                extreme = t
        confirmed = t - extreme == epsilon
        stop = extreme if confirmed else end
        for step in range(start, stop):
            labels[step] = direction > 0
        start = stop
        direction = -direction
