"""Finding the best coefficients, from starting values that the data suggest."""

from dataclasses import dataclass, replace

import numpy as np

from haulout.inference.fitting.design import Design
from haulout.inference.fitting.likelihood import Likelihood

MOST_ITERATIONS = 500
LONGEST_MOVE = 3.0  # on the scaled coefficients
TOLERANCE = 1e-6  # the gain still expected in the log-likelihood
RISING = ("days", "distance", "log(days)", "log(distance)")  # A phase is likelier to end as these grow.


@dataclass(frozen=True)
class Optimum:
    """`height` is the log-likelihood, less any shrinkage penalty."""

    coefficients: np.ndarray
    height: float
    converged: bool


class Objective:
    """The penalised log-likelihood as a function of the scaled, free coefficients."""

    def __init__(self, design: Design) -> None:
        self.design, self.likelihood = design, Likelihood(design)
        self.precision = design.slopes[design.free] / (design.spec.shrinkage or np.inf) ** 2

    def __call__(self, scaled: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.likelihood(self.design.coefficients(scaled))
        pull = self.precision * scaled
        return value - pull @ scaled / 2, gradient @ self.design.scaling - pull

    def rough_covariance(self) -> np.ndarray:
        """At the point last evaluated. The ridge keeps moves modest where the data say nothing."""
        scaling = self.design.scaling
        information = scaling.T @ self.likelihood.information() @ scaling
        return np.linalg.inv(information + np.diag(self.precision + 0.1 + 1e-6 * np.diag(information)))

    def curvature(self, scaled: np.ndarray) -> np.ndarray:
        """The observed information, by central differences of the exact gradient."""
        rows = [self(scaled - move)[1] - self(scaled + move)[1] for move in 1e-4 * np.eye(len(scaled))]
        matrix = np.reshape(rows, (len(scaled),) * 2)
        return (matrix + matrix.T) / 4e-4


def climb(design: Design, start: np.ndarray) -> Optimum:
    """The nearest optimum at which no attraction is below zero."""
    optimum = _bfgs(design, start)
    if not (repelling := design.attractions & (optimum.coefficients < 0)).any():
        return optimum
    worst = design.names[np.where(repelling, optimum.coefficients, 0).argmin()]
    return climb(
        replace(design, spec=design.spec.changed(fixed=design.spec.fixed | {worst: 0.0})), optimum.coefficients
    )


def _bfgs(design: Design, start: np.ndarray) -> Optimum:
    """BFGS, with its curvature reset from the rows' scores while the optimum is still far off."""
    objective, point = Objective(design), design.scaled(start)
    height, slope = objective(point)
    converged, gain, fresh = False, np.inf, True
    for _ in range(MOST_ITERATIONS if np.isfinite(height) else 0):
        if fresh := gain > 1e-2 * len(design.opening) ** 0.5 * 10:
            inverse = objective.rough_covariance()
        move = inverse @ slope
        if converged := bool(slope @ move < TOLERANCE):
            break
        move *= min(1, LONGEST_MOVE / np.abs(move).max())
        for _ in range(30):
            new_height, new_slope = objective(point + move)
            if new_height >= height + 1e-4 * (slope @ move) and np.isfinite(new_slope).all():
                break
            move *= 0.3
        else:
            converged = bool(slope @ inverse @ slope < 1e3 * TOLERANCE)
            if fresh or converged:
                break
            gain = np.inf
            objective(point)
            continue
        change = slope - new_slope
        if (bend := move @ change) > 0:
            left = np.eye(len(point)) - np.outer(move, change) / bend
            inverse = left @ inverse @ left.T + np.outer(move, move) / bend
        point, gain, height, slope = point + move, new_height - height, new_height, new_slope
    return Optimum(design.coefficients(point), height, converged)


def random_start(design: Design, rng: np.random.Generator) -> np.ndarray:
    """Starting values on the data's scale: mean steps from its quantiles, switches from the length of its trips."""
    spec, (step, _, moved, still, _) = design.spec, design.observed
    ranked = spec.slow_to_fast or ([] if spec.start else list(spec.states))
    share = dict.fromkeys(spec.states, rng.uniform(0.65, 0.9))
    top = 0.7 if len(ranked) < len(share) else 1
    share |= {name: top * (i + rng.uniform(0.15, 0.85)) / len(ranked) for i, name in enumerate(ranked)}
    mean = dict(zip(share, np.quantile(step[moved > 0], list(share.values())), strict=True))
    trip_rows = len(step) / np.count_nonzero(design.opening)

    def value(name: str) -> float:
        kind, state, *rest = name.split(".", 3 if name.startswith("switch") else 2)
        if kind == "step":
            return np.log(mean[state]) if rest == ["intercept"] else 0
        if kind == "shape":
            return np.log(1 + 8 * share[state] ** 2 * rng.uniform(0.3, 1.5))
        if kind == "zero":
            return np.log((still.sum() + 1) / len(still))
        if kind == "heading":
            return (
                7 * share[state] ** 2 * rng.uniform(0.3, 1.3)
                if rest[0] == spec.states[state].heading[0] != "turn"
                else 0
            )
        if kind == "switch" and rest[1] == "intercept":
            once = state == spec.start or not spec.states[rest[0]].to
            return (np.log(2 / trip_rows) if once else -2.5) + rng.normal(0, 0.6)
        return rng.uniform(0, 1.5) if kind == "switch" and rest[1] in RISING else 0

    return design.coefficients(np.array([value(name) for name in design.names])[design.free])


def in_order(design: Design, coefficients: np.ndarray) -> bool:
    """Whether the states' mean steps, at the covariates' means, rise as the model says they should."""
    row, column = design.first_entries.T
    states = list(design.spec.states)
    centre = coefficients * design.features.mean(axis=1)[column]
    return bool(np.all(np.diff([centre[row == states.index(name)].sum() for name in design.spec.slow_to_fast]) > 0))
