"""The partial sum's labels for the steps of trips, from which the four states can be estimated."""

import numpy as np
import pandas as pd

from haulout.inference.classifiers.partial_sum import best_epsilon, partial_sum, rising, sensitivity


def intensive_steps(steps: pd.DataFrame) -> pd.Series:
    """Whether each step is in intensive search, by its speed. Rows with no step have no label."""
    step_km = steps["step_km"].dropna()
    trip_sums = [partial_sum(-km.to_numpy()) for _, km in step_km.groupby(_trip_numbers(steps))]
    epsilon = best_epsilon(sensitivity(trip_sums))
    return pd.Series(np.concatenate([rising(sums, epsilon) for sums in trip_sums]), step_km.index)


def trip_labels(steps: pd.DataFrame) -> pd.Series:
    """The state of each step, or None where it cannot be told."""
    states = np.full(len(steps), None)
    for _, intensive in intensive_steps(steps).groupby(_trip_numbers(steps)):
        rows = intensive.index.to_numpy()
        departed, returned = steps.loc[rows[0], ["departed", "returned"]]
        states[rows] = _trip_states(intensive.to_numpy(), bool(departed), bool(returned))
    return pd.Series(states, steps.index)


def _trip_numbers(steps: pd.DataFrame) -> pd.Series:
    return steps["first"].cumsum()


def _trip_states(intensive: np.ndarray, departed: bool, returned: bool) -> np.ndarray:
    """The states of one trip. What precedes the outbound bout, or follows the inbound one, joins it."""
    bout = np.cumsum(np.diff(intensive, prepend=intensive[0]))
    extensive_bouts = np.unique(bout[~intensive])
    bouts_needed = 2 if departed and returned else 1  # One bout cannot be both the way out and the way home.
    if len(extensive_bouts) < bouts_needed:
        return np.full(len(intensive), None)
    states = np.where(intensive, "forage", "search").astype(object)
    if departed:
        states[bout <= extensive_bouts[0]] = "outbound"
    if returned:
        states[bout >= extensive_bouts[-1]] = "inbound"
    return states
