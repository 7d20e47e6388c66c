"""The movement model's log-likelihood and its exact gradient."""

import math

import numpy as np
from scipy import special

from haulout.inference.fitting import recursions
from haulout.inference.fitting.design import (
    ACROSS,
    ALONG,
    APPEARS,
    DEPARTS,
    INITIAL,
    MEAN,
    SHAPE,
    SWITCHES,
    ZERO,
    Design,
)
from haulout.support.compiling import compiled, exp, inlined

BESSEL_END, BESSEL_CELLS = 64, 32  # cells for each unit of concentration


def _bessel_table() -> np.ndarray:
    """Cubic pieces of log I0 that match its value and slope at each node."""
    kappa = np.arange(BESSEL_END * BESSEL_CELLS + 1) / BESSEL_CELLS
    value, slope = np.log(special.i0e(kappa)) + kappa, special.i1e(kappa) / special.i0e(kappa) / BESSEL_CELLS
    rise, left, right = np.diff(value), slope[:-1], slope[1:]
    return np.column_stack([value[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


BESSEL = _bessel_table()


class Likelihood:
    """One design's likelihood, with the buffers for evaluating it. After a call they describe those coefficients."""

    def __init__(self, design: Design) -> None:
        self.design = design
        states, rows, edges = len(design.spec.states), len(design.opening), len(design.edges)
        # Holds the linear predictors, and then the derivative of the log-likelihood by each.
        self.work = np.zeros((SWITCHES * states + edges - states, rows))
        self.log_density, self.predicted, self.posterior = np.empty((3, states, rows))
        self.chance, self.moves = np.empty((2, edges, rows))
        self.initial = np.zeros((3, states))
        self._constants = np.flatnonzero(design.first_entries[:, 1] == 0)

    def __call__(self, coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        design, n = self.design, len(self.posterior)
        constant = np.zeros(len(self.work))
        constant[ZERO * n : INITIAL * n] = -np.inf
        constant[design.first_entries[self._constants, 0]] = coefficients[self._constants]
        shape, zero, odds = np.exp(np.minimum(constant[SHAPE * n : SWITCHES * n], 300)).reshape(3, n)
        self.initial[DEPARTS] = self.initial[APPEARS] = odds / odds.sum()
        if design.spec.start:
            self.initial[DEPARTS] = [name == design.spec.start for name in design.spec.states]
        with np.errstate(all="ignore"):
            gamma = np.array(
                [
                    shape,
                    shape * np.log(shape) - special.gammaln(shape),
                    np.log(shape) + 1 - special.digamma(shape),
                    zero / (1 + zero),
                ]
            )

        _predict(coefficients, design.entries, design.features, n, self.work)
        _emit(self.work, gamma, design.observed, design.known, BESSEL, self.log_density)
        _switch(self.work, design.edges, n, self.chance)
        value = recursions.forward(*self._chain(), self.predicted, self.posterior)
        gradient = np.zeros(len(coefficients))
        if not math.isfinite(value):
            return -math.inf, gradient
        recursions.backward(design.edges, self.chance, design.opening, self.predicted, self.posterior, self.moves)
        _score(self.work, design.edges, self.chance, self.moves, self.posterior, design.opening, self.initial)
        _project(self.work, design.entries, design.features, gradient)
        return value, gradient

    def _chain(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.log_density, self.design.edges, self.chance, self.design.opening, self.initial

    def decode(self) -> np.ndarray:
        """The Viterbi states."""
        return recursions.viterbi(*self._chain())

    def information(self) -> np.ndarray:
        """A rough information matrix: the sum of the outer products of each row's score."""
        design = self.design
        out = np.zeros((len(design.names),) * 2)
        _outer(self.work, design.entries, design.features, len(self.posterior), out)
        return out

    def mean_steps(self, coefficients: np.ndarray) -> np.ndarray:
        """Each state's mean step in each row."""
        predictors = np.empty_like(self.work)
        _predict(coefficients, self.design.entries, self.design.features, len(self.posterior), predictors)
        return np.exp(predictors[: len(self.posterior)])


@compiled
def _predict(coefficients: np.ndarray, entries: np.ndarray, features: np.ndarray, n: int, work: np.ndarray) -> None:
    for row in range(len(work)):
        if not SHAPE * n <= row < SWITCHES * n:
            out = work[row]
            for t in range(len(out)):
                out[t] = 0.0
            for k in range(len(entries)):
                if entries[k, 1] == row:
                    weight, feature = coefficients[entries[k, 0]], features[entries[k, 2]]
                    for t in range(len(out)):
                        out[t] += weight * feature[t]


@compiled
def _emit(
    work: np.ndarray, gamma: np.ndarray, observed: np.ndarray, known: np.ndarray, bessel: np.ndarray, out: np.ndarray
) -> None:
    """Gamma and von Mises log-densities. Each predictor is replaced by the log-density's derivative by it."""
    n, rows = out.shape
    step, log_step, moved, still, turned = observed[0], observed[1], observed[2], observed[3], observed[4]
    for s in range(n):
        shape, normaliser, by_shape, zero = gamma[0, s], gamma[1, s], gamma[2, s], gamma[3, s]
        mean, along, across, density = work[MEAN * n + s], work[ALONG * n + s], work[ACROSS * n + s], out[s]
        shape_row, zero_row = work[SHAPE * n + s], work[ZERO * n + s]
        for t in range(rows):
            ratio = step[t] * exp(-mean[t])
            fit = log_step[t] - mean[t] - ratio
            density[t] = moved[t] * (normaliser + shape * fit - log_step[t])
            shape_row[t] = moved[t] * shape * (by_shape + fit)
            mean[t] = moved[t] * shape * (ratio - 1)
        if zero > 0:
            log_zero, log_moved = math.log(zero), math.log1p(-zero)
            for t in range(rows):
                density[t] += still[t] * log_zero + moved[t] * log_moved
                zero_row[t] = still[t] * (1 - zero) - moved[t] * zero
        for t in range(rows):
            kappa = math.sqrt(along[t] ** 2 + across[t] ** 2 + 1e-200)
            log_i0, slope = _log_i0(kappa, bessel)
            density[t] += along[t] - log_i0 - turned[t] * math.log(2 * math.pi)
            along[t], across[t] = 1 - slope / kappa * along[t], -slope / kappa * across[t]
            if known[t] >= 0 and known[t] != s:
                density[t] = -np.inf


@inlined
def _log_i0(kappa: float, table: np.ndarray) -> tuple[float, float]:
    """The logarithm of the Bessel function I0, and its derivative."""
    if not kappa < BESSEL_END:
        r = 1 / kappa
        value = kappa - 0.5 * math.log(2 * math.pi * kappa) + r * (1 / 8 + r * (1 / 16 + r * 25 / 384))
        return value, 1 - r * (1 / 2 + r * (1 / 8 + r * (1 / 8 + r * 25 / 128)))
    cell = np.uint32(kappa * BESSEL_CELLS)
    u, a, b, c = kappa * BESSEL_CELLS - cell, table[cell, 1], table[cell, 2], table[cell, 3]
    return table[cell, 0] + u * (a + u * (b + u * c)), (a + u * (2 * b + 3 * u * c)) * BESSEL_CELLS


@compiled
def _switch(work: np.ndarray, edges: np.ndarray, n: int, chance: np.ndarray) -> None:
    """Multinomial logits, with staying as the reference."""
    switches, rows = len(edges) - n, chance.shape[1]
    for s in range(n):
        stay = chance[switches + s]
        for t in range(rows):
            stay[t] = 1.0
        for e in range(switches):
            if edges[e, 0] == s:
                odds, logit = chance[e], work[SWITCHES * n + e]
                for t in range(rows):
                    odds[t] = exp(logit[t])
                    stay[t] += odds[t]
        for t in range(rows):
            stay[t] = 1 / stay[t]
    for e in range(switches):
        odds, stay = chance[e], chance[switches + np.int64(edges[e, 0])]
        for t in range(rows):
            odds[t] *= stay[t]


@compiled
def _score(
    work: np.ndarray,
    edges: np.ndarray,
    chance: np.ndarray,
    moves: np.ndarray,
    posterior: np.ndarray,
    opening: np.ndarray,
    initial: np.ndarray,
) -> None:
    """The log-likelihood's derivative by each predictor is the complete-data derivative, averaged over states."""
    n, rows = posterior.shape
    for s in range(n):
        for block in range(INITIAL):
            row, weight = work[block * n + s], posterior[s]
            for t in range(rows):
                row[t] *= weight[t]
        for t in range(rows):
            if opening[t]:
                work[INITIAL * n + s, t] = posterior[s, t] - initial[opening[t], s]
    for e in range(len(edges) - n):
        row, before, made, expected = work[SWITCHES * n + e], posterior[edges[e, 0]], moves[e], chance[e]
        row[0] = 0.0
        for t in range(1, rows):
            row[t] = 0.0 if opening[t] else made[t] - before[np.uint64(t - 1)] * expected[t]


@compiled
def _project(work: np.ndarray, entries: np.ndarray, features: np.ndarray, gradient: np.ndarray) -> None:
    for k in range(len(entries)):
        total, row, feature = 0.0, work[entries[k, 1]], features[entries[k, 2]]
        for t in range(len(row)):
            total += row[t] * feature[t]
        gradient[entries[k, 0]] += total


@compiled
def _outer(work: np.ndarray, entries: np.ndarray, features: np.ndarray, n: int, out: np.ndarray) -> None:
    """Only coefficients of one predictor, or of one state's heading, are taken to be correlated."""
    for j in range(len(entries)):
        for k in range(len(entries)):
            a, b = entries[j, 1], entries[k, 1]
            if a == b or (min(a, b) // n == ALONG and abs(a - b) == n):
                total, u, v, x, y = 0.0, work[a], work[b], features[entries[j, 2]], features[entries[k, 2]]
                for t in range(len(u)):
                    total += u[t] * x[t] * v[t] * y[t]
                out[entries[j, 0], entries[k, 0]] += total
