"""The partial sum's labels for the steps of trips, from which the four states can be estimated."""

import numpy as np
import pandas as pd

from haulout.inference.classifiers.partial_sum import best_epsilon, partial_sum, rising, sensitivity


def intensive_steps(steps: pd.DataFrame) -> pd.Series:
    """Whether each step is in intensive search, by its speed. Rows with no step have no label."""
    known = steps["step_km"].dropna()
    sums = [partial_sum(-km.to_numpy()) for _, km in known.groupby(steps["first"].cumsum())]
    epsilon = best_epsilon(sensitivity(sums))
    return pd.Series(np.concatenate([rising(own, epsilon) for own in sums]), known.index)


def trip_labels(steps: pd.DataFrame) -> pd.Series:
    """The state of each step. What precedes the outbound bout, or follows the inbound one, joins it."""
    labels = np.full(len(steps), None)
    for _, intensive in intensive_steps(steps).groupby(steps["first"].cumsum()):
        rows, slow = intensive.index.to_numpy(), intensive.to_numpy()
        bout = np.cumsum(np.diff(slow, prepend=slow[0]))
        extensive, (departed, returned) = np.unique(bout[~slow]), steps.loc[rows[0], ["departed", "returned"]]
        if len(extensive) >= max(int(departed) + int(returned), 1):
            labels[rows] = np.where(slow, "forage", "search")
            labels[rows[departed & (bout <= extensive[0])]] = "outbound"
            labels[rows[returned & (bout >= extensive[-1])]] = "inbound"
    return pd.Series(labels, steps.index)
