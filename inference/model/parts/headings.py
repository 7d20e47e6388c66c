"""Headings: a von Mises about the weighted sum of a state's directions, whose length is the concentration."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from haulout.inference.model.coefficients import Coefficient
from haulout.inference.model.parts.base import Emission, Guess, Quantity
from haulout.inference.model.term import Term
from haulout.inference.model.terms import DIRECTIONS
from haulout.support.compiling import compiled, inlined

BESSEL_END = 64  # Above this concentration, a short series is as exact as the table.
BESSEL_CELLS = 32  # for each unit of concentration
ROUNDING = 1e-14  # Concentrations that differ by a smaller share are the same.


class Headings(Emission):
    """The sum of the directions, as its components along and across the step that was taken."""

    words = "von Mises headings"
    varying = ("along", "across")

    def weight(self, state: str, direction: str) -> Coefficient:
        only_attracts = direction in DIRECTIONS and DIRECTIONS[direction].only_attracts
        return Coefficient("heading", state, term=Term.parse(direction), nonnegative=only_attracts)

    def coefficients(self, state: str) -> list[Coefficient]:
        return [self.weight(state, direction) for direction in self.spec.states[state].heading]

    def is_correlated_walk(self, state: str) -> bool:
        """Whether a state's two weights are better told as a concentration and a mean turn."""
        return set(self.spec.states[state].heading) == {"persistence", "turn"}

    def predictors_of(self, coefficient: Coefficient) -> list[int]:
        return [self._predictor(component, coefficient.state) for component in self.varying]

    def observe(self, steps: pd.DataFrame, tracks: pd.DataFrame) -> np.ndarray:
        """Only whether there was a turn: its size is in the components of the directions."""
        return np.array([steps["turn"].notna()], float)

    def starting_value(self, coefficient: Coefficient, observed: np.ndarray, guess: Guess) -> float:
        """A state starts with its first direction alone, and holds to it more closely the faster it is."""
        first = self.spec.states[coefficient.state].heading[0]
        if first == "turn" or coefficient != self.weight(coefficient.state, first):
            return 0
        return 7 * guess.speed_rank[coefficient.state] ** 2 * guess.rng.uniform(0.3, 1.3)

    def quantities(self, state: str, means: Mapping[Coefficient, float]) -> list[Quantity]:
        if not self.is_correlated_walk(state):
            return super().quantities(state, means)
        turn = self.weight(state, "turn")
        persistence = self.weight(state, "persistence")
        needs = [turn, persistence]
        return [
            Quantity(f"{state}.concentration", needs, lambda at: np.hypot(at[turn], at[persistence]), least=0),
            Quantity(f"{state}.mean_turn", needs, lambda at: np.arctan2(at[turn], at[persistence]), is_angle=True),
        ]

    def density(self, pulls: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Of headings at `angles` from the steps taken, by (row, angle). `pulls` are one state's predictors."""
        along, across = pulls[..., None]
        turned = ((along + 1j * across) * np.exp(1j * angles)).reshape(1, -1)
        log_density = np.zeros(turned.shape)
        _von_mises(np.array([turned.real, turned.imag]), np.ones(turned.size), _BESSEL, log_density)
        return np.exp(log_density).reshape(angles.shape)

    def add_log_density(
        self, predictors: np.ndarray, constants: np.ndarray, observed: np.ndarray, log_density: np.ndarray
    ) -> None:
        _von_mises(predictors, observed[0], _BESSEL, log_density)


@compiled
def _von_mises(predictors: np.ndarray, turned: np.ndarray, bessel: np.ndarray, log_density: np.ndarray) -> None:
    for state in range(len(log_density)):
        density = log_density[state]
        along = predictors[0, state]
        across = predictors[1, state]
        last_squared = log_i0 = pull = 0.0
        for t in range(len(density)):
            squared = along[t] ** 2 + across[t] ** 2 + 1e-200  # never 0, since it divides
            if not abs(squared - last_squared) < ROUNDING * squared:  # In a correlated walk it seldom changes.
                concentration = math.sqrt(squared)
                log_i0, slope = _log_i0(concentration, bessel)
                pull = slope / concentration
                last_squared = squared
            density[t] += along[t] - log_i0 - turned[t] * math.log(2 * math.pi)
            along[t] = 1 - pull * along[t]
            across[t] = -pull * across[t]


@inlined
def _log_i0(x: float, table: np.ndarray) -> tuple[float, float]:
    """The logarithm of the Bessel function I0, and its derivative."""
    if not x < BESSEL_END:
        r = 1 / x
        value = x - 0.5 * math.log(2 * math.pi * x) + r * (1 / 8 + r * (1 / 16 + r * 25 / 384))
        return value, 1 - r * (1 / 2 + r * (1 / 8 + r * (1 / 8 + r * 25 / 128)))
    cell = np.uint32(x * BESSEL_CELLS)
    u = x * BESSEL_CELLS - cell
    linear = table[cell, 1]
    square = table[cell, 2]
    cube = table[cell, 3]
    value = table[cell, 0] + u * (linear + u * (square + u * cube))
    return value, (linear + u * (2 * square + 3 * u * cube)) * BESSEL_CELLS


def _bessel_table() -> np.ndarray:
    """Cubic pieces of log I0 that match its value and slope at each node."""
    x = np.arange(BESSEL_END * BESSEL_CELLS + 1) / BESSEL_CELLS
    value = np.log(special.i0e(x)) + x
    slope = special.i1e(x) / special.i0e(x) / BESSEL_CELLS
    rise = np.diff(value)
    left = slope[:-1]
    right = slope[1:]
    return np.column_stack([value[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


_BESSEL = _bessel_table()
