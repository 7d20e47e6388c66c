"""The nearest maximum of the likelihood. docs/evidence/speed.md shows why it is not left to SciPy."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from haulout.inference.fitting.design import Design
from haulout.inference.fitting.search.curvature import never_negative
from haulout.inference.fitting.search.objective import Objective, Optimum, line_search
from haulout.inference.fitting.search.spreads import settle

# Moves are of the scaled coefficients, and gains are in the log-likelihood.
MOST_ITERATIONS = 500
TOLERANCE = 1e-6  # The search has converged when it expects to gain less than this,
STALLED_TOLERANCE = 1e-3  # or less than this where rounding lets no move gain anything.
REFIT_TOLERANCE = 1e-3  # leaves a refit within 0.03 standard errors of its optimum, far inside the bootstrap's noise
FAR_GAIN = 0.1  # While a move gains more than this times the root of the rows, the optimum is still far off.


def maximise(design: Design, start: np.ndarray, effects: np.ndarray | None = None) -> Optimum:
    """The nearest optimum, with any spreads estimated too. The animals' `effects` start at 0 unless they are given."""
    return _bounded(partial(settle, effects=effects) if design.layout.spreads.any() else _bfgs, design, start)


def maximise_shared(design: Design, start: np.ndarray) -> Optimum:
    """The same with all the animals alike, and each smooth's spread as it starts. It suits a start that is far off."""
    return _bounded(_bfgs, design, start)


def information_at(design: Design, coefficients: np.ndarray) -> np.ndarray:
    """The curvature of the log-likelihood at an optimum, by (coefficient, coefficient) in the user's units."""
    objective = Objective(design, coefficients)
    (scaled,) = never_negative(objective.information(design.scaled(coefficients)).shared[None])
    to_scaled = np.linalg.inv(design.scaling[design.free])
    information = np.zeros((len(coefficients), len(coefficients)))
    information[np.ix_(design.free, design.free)] = to_scaled.T @ scaled @ to_scaled
    return information


def maximise_near(design: Design, start: np.ndarray, information: np.ndarray) -> Optimum:
    """The optimum of a model without spreads, from that of similar data and the `information_at` it."""
    search = partial(_bfgs, information=information, tolerance=REFIT_TOLERANCE)
    at_bound = design.layout.nonnegative & design.free & (start == 0)
    if at_bound.any():  # These usually stay there, so they are let go only if one would rise.
        held = dict.fromkeys(compress(design.layout.names, at_bound), 0.0)
        optimum = _bounded(search, replace(design, fixed=design.fixed | held), start)
        start = optimum.coefficients
        assert optimum.gradient is not None
        if (optimum.gradient[at_bound] <= 0).all():
            return optimum
    return _bounded(search, design, start)


def _bounded(search: Callable[[Design, np.ndarray], Optimum], design: Design, start: np.ndarray) -> Optimum:
    """An optimum at which no nonnegative coefficient is below zero."""
    optimum = search(design, start)
    negative = design.layout.nonnegative & design.free & (optimum.coefficients < 0)
    if not negative.any():
        return optimum
    worst = design.layout.names[np.where(negative, optimum.coefficients, 0).argmin()]
    return _bounded(search, replace(design, fixed=design.fixed | {worst: 0.0}), optimum.coefficients)


def _bfgs(
    design: Design, start: np.ndarray, information: np.ndarray | None = None, tolerance: float = TOLERANCE
) -> Optimum:
    """BFGS. Without `information` to start from, its curvature is reset from the rows' scores while it is far off."""
    objective = Objective(design, start)
    point = objective(design.scaled(start))
    converged = False
    reset = information is None
    if not reset:
        covariance = objective.rough_covariance(information)
    for _ in range(MOST_ITERATIONS if np.isfinite(point.value) else 0):
        if reset:
            covariance = objective.rough_covariance()
        move = covariance @ point.gradient
        expected_gain = point.gradient @ move
        converged = expected_gain < tolerance
        if converged:
            break
        reached = line_search(objective, point, move)
        if reached is None:
            converged = expected_gain < STALLED_TOLERANCE
            if converged or reset:
                break
            reset = True
            objective(point.scaled)  # The reset needs the scores here, not those of the last failed move.
            continue
        move, better = reached
        covariance = _updated(covariance, move, point.gradient - better.gradient)
        reset = information is None and better.value - point.value > FAR_GAIN * len(design) ** 0.5
        point = better
    coefficients = objective.coefficients(point.scaled)
    return Optimum(coefficients, point.value, bool(converged), gradient=objective.likelihood.gradient)


def _updated(covariance: np.ndarray, move: np.ndarray, gradient_fall: np.ndarray) -> np.ndarray:
    """The BFGS update. It is skipped where the objective curves the wrong way."""
    bend = move @ gradient_fall
    if not bend > 0:
        return covariance
    expected = covariance @ gradient_fall
    half = move[:, None] * ((1 + gradient_fall @ expected / bend) / 2 * move - expected) / bend
    return covariance + half + half.T
