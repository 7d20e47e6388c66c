"""What a fit maximises: the log-likelihood, less the penalties of shrinkage, smooths and individual effects."""

from dataclasses import dataclass

import numpy as np

from haulout.inference.fitting.design import Design
from haulout.inference.fitting.likelihood import Likelihood
from haulout.inference.fitting.search.curvature import Curvature, never_negative

LONGEST_MOVE = 3.0  # of a scaled coefficient. Further than this, curvature measured here says little.
SUFFICIENT_GAIN = 1e-4  # Armijo's condition: the share of the expected gain that a move must bring.
SHORTENING = 0.3  # of a move that fails it
MOST_SHORTENINGS = 30
RIDGE = 0.1  # Keeps moves modest where the data say nothing,
RELATIVE_RIDGE = 1e-6  # and the information invertible where they say much.
NUDGE = 1e-4  # for differences of the gradient


@dataclass(frozen=True)
class Optimum:
    """Where a search ended.

    Attributes
    ----------
    objective
        The log-likelihood, less any penalty.
    effects
        Any that are the animals' own, as in Likelihood.
    gradient
        For a model without spreads, the log-likelihood's. It shows which way a fixed coefficient would move.
    """

    coefficients: np.ndarray
    objective: float
    converged: bool
    effects: np.ndarray | None = None
    gradient: np.ndarray | None = None


@dataclass(frozen=True)
class Point:
    """Scaled coefficients, with the objective and its gradient there."""

    scaled: np.ndarray
    value: float
    gradient: np.ndarray


class Objective:
    """A function of the scaled, free coefficients, followed by each animal's effects if it is `individual`.

    Attributes
    ----------
    spreads
        As many numbers as the model has coefficients, of which only the spreads are read.
    precision
        The penalty on each of its variables is half this times its square.
    """

    def __init__(self, design: Design, spreads: np.ndarray, *, individual: bool = False) -> None:
        self.design = design
        self.likelihood = Likelihood(design)
        self.shared = int(design.free.sum())
        self._individual = list(design.layout.individual) if individual else []
        self.set_spreads(spreads)

    def set_spreads(self, spreads: np.ndarray) -> None:
        design = self.design
        self.spreads = np.where(design.free_spreads, spreads, design.unscaled(np.zeros(self.shared)))
        owners = self.spread_numbers
        shrinkage = design.layout.slopes[design.free] / (design.spec.shrinkage or np.inf) ** 2
        self.precision = np.pad(shrinkage, (0, len(owners) - self.shared))
        self.precision[owners >= 0] = self.spreads[owners[owners >= 0]] ** -2.0

    @property
    def spread_numbers(self) -> np.ndarray:
        """For each variable, the number of its spread among the coefficients, or -1 if it has none."""
        wiggles = self.design.layout.wiggles
        shared = [wiggles.get(number, -1) for number in np.flatnonzero(self.design.free).tolist()]
        return np.array(shared + self._individual * len(self.likelihood.effects), int)

    def scaled(self, coefficients: np.ndarray, effects: np.ndarray | None = None) -> np.ndarray:
        own = np.zeros(len(self.precision) - self.shared) if effects is None else effects
        return np.append(self.design.scaled(coefficients), own)

    def coefficients(self, scaled: np.ndarray) -> np.ndarray:
        return np.where(self.design.free_spreads, self.spreads, self.design.unscaled(scaled[: self.shared]))

    def effects(self, scaled: np.ndarray) -> np.ndarray:
        """By (animal, individual predictor)."""
        return scaled[self.shared :].reshape(len(self.likelihood.effects), len(self._individual))

    def __call__(self, scaled: np.ndarray) -> Point:
        value, gradient = self._unpenalised(scaled)
        shrinking = self.precision * scaled
        return Point(scaled, value - shrinking @ scaled / 2, gradient - shrinking)

    def _unpenalised(self, scaled: np.ndarray) -> tuple[float, np.ndarray]:
        if self._individual:
            self.likelihood.effects = self.effects(scaled)
        value, gradient = self.likelihood(self.coefficients(scaled))
        gradient = gradient @ self.design.scaling
        return value, np.append(gradient, self.likelihood.effects_gradient()) if self._individual else gradient

    def rough_covariance(self, information: np.ndarray | None = None) -> np.ndarray:
        """Of the shared coefficients, from some information in the user's units, or that at the last point."""
        scaling = self.design.scaling
        information = scaling.T @ (self.likelihood.information() if information is None else information) @ scaling
        return np.linalg.inv(information + np.diag(self.precision + RIDGE + RELATIVE_RIDGE * np.diag(information)))

    def information(self, scaled: np.ndarray) -> Curvature:
        """The curvature without the penalties, by central differences of the exact gradient.

        Animals are independent, so one difference serves for the same effect of them all.
        """
        animals, kinds = self.effects(scaled).shape
        columns = np.append(np.arange(self.shared), self.shared + np.tile(np.arange(kinds), animals))
        nudges = NUDGE * (columns == np.arange(self.shared + kinds)[:, None])
        falls = [self._unpenalised(scaled - nudge)[1] - self._unpenalised(scaled + nudge)[1] for nudge in nudges]
        by_nudge = np.reshape(falls, nudges.shape).T / (2 * NUDGE)
        shared = by_nudge[: self.shared, : self.shared]
        by_animal = by_nudge[self.shared :].reshape(animals, kinds, len(nudges))
        own = by_animal[..., self.shared :]
        return Curvature((shared + shared.T) / 2, by_animal[..., : self.shared], never_negative(own))


def line_search(objective: Objective, point: Point, move: np.ndarray) -> tuple[np.ndarray, Point] | None:
    """The move, shortened until it gains enough, and where it leads. None if it never does."""
    move = move * min(1, LONGEST_MOVE / np.abs(move).max())
    for _ in range(MOST_SHORTENINGS):
        trial = objective(point.scaled + move)
        if trial.value >= point.value + SUFFICIENT_GAIN * (point.gradient @ move) and np.isfinite(trial.gradient).all():
            return move, trial
        move = move * SHORTENING
    return None
