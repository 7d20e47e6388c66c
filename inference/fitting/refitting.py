"""The one refit. The bootstrap, cross-validation and a study's replicates differ only in their counts of animals."""

from collections.abc import Callable
from functools import partial

import numpy as np

from haulout.inference.fitting.design import Design
from haulout.inference.fitting.optimise import Optimum, maximise
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.fitted import Model, Resample

MOST_DRAWS = 100  # of the animals, in search of a resample that holds every category


def refit(problem: Problem, counts: np.ndarray, search: Callable[[Design], Optimum]) -> Model:
    """Every part of the model, fitted to each animal as many times as `counts` says. `search` finds the optimum."""
    design = problem.design.take(problem.rows(counts))
    return problem.model(design, search(design).coefficients, counts.tolist())


def resample(problem: Problem, fitted: Model, seed: int, number: int) -> Resample:
    """Draw animals with replacement and refit, starting from the fit to all of them."""
    counts = _draw_animals(problem, np.random.default_rng([seed, number]))
    start = np.array([fitted.coefficients[name] for name in problem.design.layout.names])
    model = refit(problem, counts, partial(maximise, start=start))
    return Resample(counts=counts.tolist(), coefficients=model.coefficients)


def _draw_animals(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """How often each animal is drawn. A draw that lacks a category could not estimate its effect, so is redrawn."""
    animals = len(problem.animal_rows)
    layout = problem.design.layout
    indicators = problem.design.features[[layout.feature_of(term) for term in layout.covariates if term.level]]
    for _ in range(MOST_DRAWS):
        counts = np.bincount(rng.integers(animals, size=animals), minlength=animals)
        if np.ptp(indicators[:, problem.rows(counts)], axis=1).all():
            break
    return counts
