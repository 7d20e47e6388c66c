"""The partial-sum classifier: turning points of a cumulative sum mark changes in the way of searching."""

import numpy as np
import pandas as pd

from haulout.options.commands import Statistic
from haulout.support.compiling import compiled

EPSILONS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200)
SURROGATES, TEST_STEPS, BURN_IN = 199, 4096, 100


def intensity(speed: np.ndarray, turn: np.ndarray, statistic: Statistic) -> np.ndarray:
    """The statistic for each step, with its sign such that higher means more intensive search."""

    def standardised(values: np.ndarray) -> np.ndarray:
        known = values[np.isfinite(values)]
        return (values - known.mean()) / (known.std() or 1) if len(known) else values

    if statistic == "speed":
        return -speed
    return np.abs(turn) if statistic == "turn" else standardised(np.abs(turn)) - standardised(speed)


def partial_sum(values: np.ndarray, durations: np.ndarray | None = None) -> np.ndarray:
    """The running sum, from 0, of departures from the mean, each weighted by its duration. Missing values add 0."""
    weights = np.where(np.isfinite(values), 1 if durations is None else durations / durations.mean(), 0)
    values = np.nan_to_num(values)
    mean = (values * weights).sum() / (weights.sum() or 1)
    return np.append(0, np.cumsum((values - mean) * weights * (np.ptp(values) > 0)))


def rising(sums: np.ndarray, epsilon: int) -> np.ndarray:
    """For each step, whether it lies in a stretch that climbs to a turning point."""
    out = np.empty(len(sums) - 1, bool)
    _max_min(sums, epsilon, out)
    return out


@compiled
def _max_min(sums: np.ndarray, epsilon: int, out: np.ndarray) -> None:
    """An extreme that stands for `epsilon` steps is a turning point, and the search for its opposite starts there."""
    end, start = len(sums) - 1, 0
    sign = 1.0 if sums[min(epsilon, end)] > sums[0] else -1.0
    while start < end:
        extreme = t = start + 1
        while t < end and t - extreme < epsilon:
            t += 1
            if sign * sums[t] > sign * sums[extreme]:
                extreme = t
        stop = extreme if t - extreme == epsilon else end
        for step in range(start, stop):
            out[step] = sign > 0
        start, sign = stop, -sign


def explained(sums: np.ndarray, labels: np.ndarray) -> float:
    """The share of the statistic's variance that lies between the two modes."""
    terms, count = np.diff(sums), np.count_nonzero(labels)
    if not 0 < count < len(labels) or not terms.any():
        return 0.0
    return float(terms[labels].sum() ** 2 * len(labels) / (count * (len(labels) - count)) / np.square(terms).sum())


def structure_test(sums: np.ndarray, epsilon: int, rng: np.random.Generator) -> float:
    """The chance that one behaviour would give modes this distinct.

    One behaviour is an autoregressive series with the track's own autocorrelation and skew. Noise on a first-order
    series passes for structure, as does smoothness on a second-order one, so the track must beat both.
    """
    terms = np.diff(sums)
    terms = terms[max(len(terms) - TEST_STEPS, 0) // 2 :][:TEST_STEPS]  # The middle of a long record is enough.
    if not terms.std():
        return 1.0
    z = (terms - terms.mean()) / terms.std()
    r1, r2, skew = z[1:] @ z[:-1] / len(z), z[2:] @ z[:-2] / len(z), np.mean(z**3)
    chances = []
    for second in (0.0, (r2 - r1 * r1) / (1 - r1 * r1)):
        series = rng.normal(size=(BURN_IN + len(z), SURROGATES))
        _autoregress(series, r1 * (1 - second), second)
        series = (series[BURN_IN:] - series[BURN_IN:].mean(axis=0)) / series[BURN_IN:].std(axis=0)
        # Wilson and Hilferty's cube, (1 + k z - k²)³ with k a sixth of the skew, less its constant and over 3k.
        shifted = series - skew / 6
        series = np.vstack([z, (shifted * (1 + skew / 6 * shifted * (1 + skew / 18 * shifted))).T])
        rows = np.pad((series - series.mean(axis=1, keepdims=True)).cumsum(axis=1), ((0, 0), (1, 0)))
        shares = np.array([explained(row, rising(row, epsilon)) for row in rows])
        chances.append(float(np.mean(shares >= shares[0])))
    return max(chances)


@compiled
def _autoregress(series: np.ndarray, first: float, second: float) -> None:
    for t in range(2, len(series)):
        for i in range(series.shape[1]):
            series[t, i] += first * series[t - 1, i] + second * series[t - 2, i]


def best_epsilon(table: pd.DataFrame) -> int:
    return int(table["epsilon"].iloc[table["criterion"].argmin()])


def sensitivity(records: list[np.ndarray], extra: int | None = None) -> pd.DataFrame:
    """How the labels of several sums depend on epsilon. The best has the lowest Schwarz criterion."""
    rows, steps = [], sum(len(sums) - 1 for sums in records)
    longest = max(len(sums) for sums in records)
    for epsilon in sorted({e for e in EPSILONS if e == 1 or 4 * e <= longest} | {extra or 1}):
        bouts = intensive = criterion = 0.0
        for sums in records:
            labels = rising(sums, epsilon)
            turns = np.count_nonzero(np.diff(labels))
            bouts, intensive = bouts + turns + 1, intensive + labels.sum()
            criterion += len(labels) * np.log(1 - explained(sums, labels) + 1e-12) + turns * 2 * np.log(len(labels))
        rows.append((epsilon, int(bouts), intensive / steps, criterion))
    return pd.DataFrame(rows, columns=["epsilon", "bouts", "intensive_share", "criterion"])
