"""The recursions of a hidden Markov model. They know nothing about movement.

Arrays are (state, row) or (edge, row). `edges` lists the possible (source, target) moves, staying included, and
`chance[e, t]` is the chance of that move into row t. Where `opening[t]` is not 0, the chain restarts from
`initial[opening[t]]`.
"""

import math

import numpy as np

from haulout.support.compiling import allocating, compiled, exp


@compiled
def forward(
    log_density: np.ndarray,
    edges: np.ndarray,
    chance: np.ndarray,
    opening: np.ndarray,
    initial: np.ndarray,
    predicted: np.ndarray,
    filtered: np.ndarray,
) -> float:
    """Return the log-likelihood, and fill in each state's chance before and after seeing each row."""
    states, rows = log_density.shape
    total, product = 0.0, 1.0
    for t in range(rows):  # Densities relative to each row's largest, which `predicted` holds for the moment.
        predicted[0, t] = log_density[0, t]
    for s in range(1, states):
        for t in range(rows):
            predicted[0, t] = max(predicted[0, t], log_density[s, t])
    for s in range(states):
        for t in range(rows):
            filtered[s, t] = exp(log_density[s, t] - predicted[0, t]) if log_density[s, t] > -np.inf else 0.0
    for t in range(rows):
        largest = predicted[0, t]
        for s in range(states):
            predicted[s, t] = initial[np.uint64(opening[t]), s]
        if not opening[t]:
            for e in range(len(edges)):
                predicted[edges[e, 1], t] += filtered[edges[e, 0], np.uint64(t - 1)] * chance[e, t]
        scale = 0.0
        for s in range(states):
            scale += predicted[s, t] * filtered[s, t]
        if not scale > 1e-100:  # The row suits only states that cannot be reached, so scale by those that can.
            largest, scale = -np.inf, 0.0
            for s in range(states):
                largest = max(largest, log_density[s, t] + math.log(predicted[s, t]))
            if not largest > -np.inf:
                return -np.inf
            for s in range(states):
                filtered[s, t] = math.exp(log_density[s, t] + math.log(predicted[s, t]) - largest)
                scale += filtered[s, t]
            for s in range(states):
                filtered[s, t] /= scale
        else:
            for s in range(states):
                value = filtered[s, t] * predicted[s, t] / scale
                filtered[s, t] = value if value > 1e-280 else 0.0  # Subnormal numbers are very slow.
        total, product = total + largest, product * scale
        if product < 1e-150:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@compiled
def backward(
    edges: np.ndarray,
    chance: np.ndarray,
    opening: np.ndarray,
    predicted: np.ndarray,
    posterior: np.ndarray,
    moves: np.ndarray,
) -> None:
    """Turn the filtered chances in `posterior` into chances given all rows, and fill in each move's."""
    for e in range(len(edges)):
        source, target = edges[e, 0], edges[e, 1]
        moves[e, 0] = 0.0
        for t in range(1, len(opening)):
            moves[e, t] = (
                0.0 if opening[t] else posterior[source, t - 1] * chance[e, t] / (predicted[target, t] + 1e-305)
            )
    for before in range(len(opening) - 2, -1, -1):
        now, previous = np.uint64(before + 1), np.uint64(before)
        if not opening[now]:
            for s in range(len(posterior)):
                posterior[s, previous] = 0.0
            for e in range(len(edges)):
                moves[e, now] *= posterior[edges[e, 1], now]
                posterior[edges[e, 0], previous] += moves[e, now]


@allocating
def viterbi(
    log_density: np.ndarray, edges: np.ndarray, chance: np.ndarray, opening: np.ndarray, initial: np.ndarray
) -> np.ndarray:
    """The most likely sequence of states."""
    states, rows = log_density.shape
    best, came_from = np.empty((rows, states)), np.empty((rows, states), np.int64)
    for t in range(rows):
        for s in range(states):
            best[t, s], came_from[t, s] = math.log(initial[opening[t], s]) + log_density[s, t], 0
        for e in range(0 if opening[t] else len(edges)):
            source, target = edges[e, 0], edges[e, 1]
            score = best[t - 1, source] + math.log(chance[e, t]) + log_density[target, t]
            if score > best[t, target]:
                best[t, target], came_from[t, target] = score, source
    path = np.empty(rows, np.int64)
    for t in range(rows - 1, -1, -1):
        if t == rows - 1 or opening[t + 1]:
            path[t] = 0
            for s in range(states):
                path[t] = s if best[t, s] > best[t, path[t]] else path[t]
        else:
            path[t] = came_from[t + 1, path[t + 1]]
    return path
