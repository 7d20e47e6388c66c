"""Whether a track has two modes at all. One behaviour also gives a partial sum with turning points."""

import numpy as np

from haulout.inference.classifiers.partial_sum import explained, rising
from haulout.support.compiling import compiled

SURROGATES = 199  # in a round. With the track itself they make 200 series, so p-values go in steps of 0.005.
CLOSE_P_VALUES = (0.015, 0.2)  # A first round that gives one of these cannot settle the matter,
MORE_ROUNDS = 9  # so this many follow.
MOST_TESTED_STEPS = 4096  # The middle of a long record is enough, and each surrogate is as long as what is tested.
BURN_IN = 100  # steps, in which a surrogate forgets how it started

# A surrogate follows the track's first few autocorrelations. One alone would take both noise and smoothness for
# structure, and many would copy the bouts themselves.
ORDERS = (2, 4)  # the fewest and the most
ROOT_STEPS_PER_ORDER = 5  # A longer record shows more of them, as the square root of its steps.
BOUT_ENDS = 41  # the evenly spaced places at which a long bout may start or end

MOST_POOLED_FACTOR = 4  # on the level. However clear the other animals are, each must show something itself.


def draw_noise(longest: int, seed: int) -> list[np.ndarray]:
    """For each round, that of the surrogates by (step, surrogate). Each animal takes as much as it needs."""
    rng = np.random.default_rng(seed)
    shape = BURN_IN + min(longest, MOST_TESTED_STEPS), SURROGATES
    return [own.normal(size=shape) for own in (rng, *rng.spawn(MORE_ROUNDS))]


def structure_test(sums: np.ndarray, epsilon: int, noise: list[np.ndarray]) -> float:
    """The p-value: the chance that one behaviour would give modes this distinct.

    One behaviour is an autoregressive series with the track's own autocorrelation and skew. Distinctness is measured by
    the modes, which suits many short bouts, and by the one most unusual stretch, which suits a few long ones.
    """
    departures = _middle(np.diff(sums))
    if not departures.std():
        return 1.0
    observed = (departures - departures.mean()) / departures.std()
    first, *later = noise
    measures = [_distinctness(observed[None], epsilon), _distinctness(_surrogates(observed, first), epsilon)]
    if CLOSE_P_VALUES[0] < _p_value(measures) < CLOSE_P_VALUES[1]:
        measures += [_distinctness(_surrogates(observed, more), epsilon) for more in later]
    return _p_value(measures)


def pooled_level(p_values: np.ndarray, level: float) -> float:
    """The level for each animal, which is higher if most of them have two modes.

    Half of the animals with one behaviour have a p-value over 0.5, which tells how many they are. Only they can be
    given modes wrongly, so the share of all animals that are stays within `level`.
    """
    one_behaviour = 2 * (1 + np.count_nonzero(p_values > 0.5))  # The 1 allows for chance.
    factor = int(np.clip(len(p_values) // one_behaviour, 1, MOST_POOLED_FACTOR))
    return min(float(f"{factor * level:.15g}"), 1.0)  # It is reported, so 3 × 0.025 must not be 0.07500000000000001.


def _middle(values: np.ndarray) -> np.ndarray:
    start = max(len(values) - MOST_TESTED_STEPS, 0) // 2
    return values[start : start + MOST_TESTED_STEPS]


def _distinctness(series: np.ndarray, epsilon: int) -> np.ndarray:
    """For each series in the rows, the share of its variance that its modes explain, and that one stretch can."""
    departures = series - series.mean(axis=1, keepdims=True)
    all_sums = np.pad(departures.cumsum(axis=1), ((0, 0), (1, 0)))
    by_modes = explained(departures, rising(all_sums, epsilon))

    steps = series.shape[1]
    ends = np.unique(np.linspace(0, steps, BOUT_ENDS).astype(int))
    first, last = (ends[pair] for pair in np.triu_indices(len(ends) - 1, 1))  # To the very end is all but the start.
    # The sum of squares between a stretch and the rest, as in an analysis of variance.
    between = (all_sums[:, last] - all_sums[:, first]) ** 2 * (steps / ((last - first) * (steps - last + first)))
    return np.column_stack([by_modes, between.max(axis=1) / np.einsum("st,st->s", departures, departures)])


def _p_value(measures: list[np.ndarray]) -> float:
    """The share of all the series that stand out, by either measure, as much as the first does by its better one."""
    by_measure = np.concatenate(measures).T
    as_distinct = [len(values) - np.searchsorted(np.sort(values), values) for values in by_measure]
    best_rank = np.min(as_distinct, axis=0)
    return float(np.mean(best_rank <= best_rank[0]))


def _surrogates(observed: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Series of one behaviour, one in each row, that are like a standardised one."""
    steps = len(observed)
    order = int(np.clip(round(np.sqrt(steps) / ROOT_STEPS_PER_ORDER), *ORDERS))
    correlations = np.array([observed[lag:] @ observed[: steps - lag] for lag in range(order + 1)]) / steps
    lags = np.arange(order)
    coefficients = np.linalg.solve(correlations[np.abs(lags[:, None] - lags)], correlations[1:])  # Yule and Walker's
    # A record shows less memory than it has, since its mean follows its slowest swings. This is Kendall's correction.
    memory = coefficients.sum()
    coefficients[0] += np.clip((1 + 3 * memory) / steps, 0, (1 - memory) / 2)

    series = noise[: BURN_IN + steps].copy()
    _autoregress(series, coefficients)
    normal = series[BURN_IN:]
    normal -= normal.mean(axis=0)
    normal /= np.sqrt(np.einsum("ts,ts->s", normal, normal) / steps)
    return _skewed(normal, skew=np.mean(observed**3)).T


def _skewed(normal: np.ndarray, skew: float) -> np.ndarray:
    """Wilson and Hilferty's cube, (1 + k z - k²)³ with k a sixth of the skew, less its constant and over 3k."""
    shifted = normal - skew / 6
    return shifted * (1 + skew / 6 * shifted * (1 + skew / 18 * shifted))


@compiled
def _autoregress(series: np.ndarray, coefficients: np.ndarray) -> None:
    """Turn columns of noise into autoregressive series, in place."""
    for t in range(len(coefficients), len(series)):
        for lag in range(1, len(coefficients) + 1):
            for i in range(series.shape[1]):
                series[t, i] += coefficients[lag - 1] * series[t - lag, i]
