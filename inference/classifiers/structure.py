"""Whether a track has two modes at all. One behaviour also gives a partial sum with turning points."""

import numpy as np

from haulout.inference.classifiers.partial_sum import explained, rising
from haulout.support.compiling import compiled

SURROGATES = 199  # With the track itself they make 200 series, so p-values go in steps of 0.005.
MOST_TESTED_STEPS = 4096  # The middle of a long record is enough, and each surrogate is as long as what is tested.
BURN_IN = 100  # steps, in which a surrogate forgets how it started


def structure_test(sums: np.ndarray, epsilon: int, rng: np.random.Generator) -> float:
    """The p-value: the chance that one behaviour would give modes this distinct.

    One behaviour is an autoregressive series with the track's own autocorrelation and skew. Noise on a first-order
    series passes for structure, as does smoothness on a second-order one, so the track must beat both.
    """
    departures = _middle(np.diff(sums))
    if not departures.std():
        return 1.0
    observed = (departures - departures.mean()) / departures.std()
    lag_1 = _autocorrelation(observed, 1)
    lag_2 = _autocorrelation(observed, 2)
    skew = np.mean(observed**3)

    # The coefficients of each order, from the Yule-Walker equations.
    partial_lag_2 = (lag_2 - lag_1 * lag_1) / (1 - lag_1 * lag_1)
    first_order = (lag_1, 0.0)
    second_order = (lag_1 * (1 - partial_lag_2), partial_lag_2)

    p_values = []
    for coefficients in (first_order, second_order):
        surrogates = _skewed(_normal_surrogates(len(observed), coefficients, rng), skew)
        p_values.append(_p_value(observed, surrogates, epsilon))
    return max(p_values)


def _middle(values: np.ndarray) -> np.ndarray:
    start = max(len(values) - MOST_TESTED_STEPS, 0) // 2
    return values[start : start + MOST_TESTED_STEPS]


def _autocorrelation(standardised: np.ndarray, lag: int) -> float:
    return standardised[lag:] @ standardised[:-lag] / len(standardised)


def _normal_surrogates(steps: int, coefficients: tuple[float, float], rng: np.random.Generator) -> np.ndarray:
    """Standardised autoregressive series, one in each column."""
    series = rng.normal(size=(BURN_IN + steps, SURROGATES))
    _autoregress(series, *coefficients)
    series = series[BURN_IN:]
    return (series - series.mean(axis=0)) / series.std(axis=0)


def _skewed(normal: np.ndarray, skew: float) -> np.ndarray:
    """Wilson and Hilferty's cube, (1 + k z - k²)³ with k a sixth of the skew, less its constant and over 3k."""
    shifted = normal - skew / 6
    return shifted * (1 + skew / 6 * shifted * (1 + skew / 18 * shifted))


def _p_value(observed: np.ndarray, surrogates: np.ndarray, epsilon: int) -> float:
    """The share of all the series, the observed among them, whose modes explain as much as the observed one's."""
    series = np.vstack([observed, surrogates.T])
    departures = series - series.mean(axis=1, keepdims=True)
    all_sums = np.pad(departures.cumsum(axis=1), ((0, 0), (1, 0)))
    shares = np.array([explained(sums, rising(sums, epsilon)) for sums in all_sums])
    return float(np.mean(shares >= shares[0]))


@compiled
def _autoregress(series: np.ndarray, first: float, second: float) -> None:
    """Turn columns of noise into autoregressive series with these two coefficients, in place."""
    for t in range(2, len(series)):
        for i in range(series.shape[1]):
            series[t, i] += first * series[t - 1, i] + second * series[t - 2, i]
