"""Step lengths: a gamma for each state, whose mean can depend on covariates, and any chance of not moving at all.

In an autoregressive state the mean lies between the state's own and the step before, so the state's own is still the
mean in the long run.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from haulout.inference.model.coefficients import Coefficient, Values, linear_predictor, with_spreads
from haulout.inference.model.parts.base import Emission, Expansions, Guess, Quantity
from haulout.inference.model.spec import Spec
from haulout.support.compiling import compiled, exp

STEP_KM, LOG_STEP, MOVED, STILL, LAST_KM, FOLLOWS = range(6)  # the rows of what is observed
STARTING_LAST_STEP = -1.5  # as a logit. A light weight lets the states first part by their own means.
LARGEST_LOG = 300  # The search for a fit may stray far, and must not overflow,
LARGEST_LOGIT = 30  # nor leave the state's own mean with no weight at all.


class StepLengths(Emission):
    """The logarithms of the mean and of the shape, and the logits of a zero step and of the last step's weight."""

    words = "gamma steps"
    varying = ("step",)

    def __init__(self, spec: Spec, expansions: Expansions) -> None:
        super().__init__(spec, expansions)
        self.constant = ("shape", "zero", "last_step") if spec.autoregressive else ("shape", "zero")

    def mean(self, state: str) -> list[Coefficient]:
        return linear_predictor("step", state, None, self._expand(self.spec.states[state].step))

    def shape(self, state: str) -> Coefficient:
        return Coefficient("shape", state)

    def zero(self, state: str) -> Coefficient:
        return Coefficient("zero", state, optional=True, is_logit=True)

    def last_step(self, state: str) -> Coefficient:
        return Coefficient("last_step", state, is_logit=True)

    def coefficients(self, state: str) -> list[Coefficient]:
        own = [*with_spreads(self.mean(state), self.spec.individual_predictors), self.shape(state), self.zero(state)]
        return [*own, self.last_step(state)] if state in self.spec.autoregressive else own

    def log_shapes(self, values: Values) -> np.ndarray:
        return np.array([values[self.shape(state).name] for state in self.states])

    def zero_chances(self, values: Values) -> np.ndarray:
        return special.expit([values.get(self.zero(state).name, -np.inf) for state in self.states])

    def last_step_weights(self, values: Values) -> np.ndarray:
        return special.expit([values.get(self.last_step(state).name, -np.inf) for state in self.states])

    def mean_km(self, values: Values, log_means: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """By (state, row), given the step before."""
        weights = self.last_step_weights(values)[:, None] * observed[FOLLOWS]
        return (1 - weights) * np.exp(log_means) + weights * observed[LAST_KM]

    def observe(self, steps: pd.DataFrame, tracks: pd.DataFrame) -> np.ndarray:
        km = steps["step_km"].to_numpy()
        positive = np.where(km > 0, km, 1)
        last_km = steps["step_km"].shift().mask(steps["first"])
        return np.array([positive, np.log(positive), km > 0, km == 0, last_km.fillna(0), last_km.notna()], float)

    def needs_optional(self, observed: np.ndarray) -> bool:
        return bool(observed[STILL].any())

    def starting_value(self, coefficient: Coefficient, observed: np.ndarray, guess: Guess) -> float:
        """The mean is a quantile of the steps, and faster states start with more regular steps."""
        rank = guess.speed_rank[coefficient.state]
        if coefficient.kind == "shape":
            return np.log(1 + 8 * rank**2 * guess.rng.uniform(0.3, 1.5))
        if coefficient.kind == "last_step":
            return STARTING_LAST_STEP
        if coefficient.kind == "zero":
            return np.log((observed[STILL].sum() + 1) / len(observed[STILL]))
        return np.log(np.quantile(observed[STEP_KM][observed[MOVED] > 0], rank)) if coefficient.is_constant else 0

    def quantities(self, state: str, means: Mapping[Coefficient, float]) -> list[Quantity]:
        at_means = {coefficient: means[coefficient] for coefficient in self.mean(state)}
        quantities = [
            Quantity.linear(f"{state}.step_mean_km", at_means, np.exp),
            Quantity.linear(f"{state}.step_sd_km", at_means | {self.shape(state): -0.5}, np.exp),
            *(Quantity.plain(slope) for slope in self.coefficients(state) if not slope.is_constant),
        ]
        if state in self.spec.autoregressive:
            quantities.append(Quantity.linear(f"{state}.last_step_weight", {self.last_step(state): 1}, special.expit))
        if self.zero(state) in means:
            quantities.append(Quantity.linear(f"{state}.zero_step_chance", {self.zero(state): 1}, special.expit))
        return quantities

    def chance_of_shorter(self, values: Values, mean_km: np.ndarray, step_km: np.ndarray) -> np.ndarray:
        """By (state, row), the chance of a shorter step than that taken. A zero step takes the middle of its mass."""
        shape = np.exp(self.log_shapes(values))[:, None]
        zero = self.zero_chances(values)[:, None]
        return np.where(step_km == 0, zero / 2, zero + (1 - zero) * special.gammainc(shape, shape * step_km / mean_km))

    def density(self, values: Values, state: int, mean_km: np.ndarray, step_km: np.ndarray) -> np.ndarray:
        """Of a state's steps that move, by (mean, length)."""
        shape = np.exp(self.log_shapes(values)[state])
        scaled = shape * step_km / mean_km[:, None]
        return np.exp(shape * np.log(scaled) - scaled - special.gammaln(shape)) / step_km

    def add_log_density(
        self, predictors: np.ndarray, constants: np.ndarray, observed: np.ndarray, log_density: np.ndarray
    ) -> None:
        shape, zero_odds = np.exp(np.minimum(constants[1:3], LARGEST_LOG))
        with np.errstate(all="ignore"):
            normaliser = shape * np.log(shape) - special.gammaln(shape)
            normaliser_slope = np.log(shape) + 1 - special.digamma(shape)
        slopes = _lean_on_last_step(predictors[0], constants[3], observed) if self.spec.autoregressive else None
        _gamma(predictors, shape, normaliser, normaliser_slope, zero_odds / (1 + zero_odds), observed, log_density)
        if slopes:
            by_own_mean, by_weight = slopes
            predictors[3] = predictors[0] * by_weight
            predictors[0] *= by_own_mean


def _lean_on_last_step(
    log_means: np.ndarray, logits: np.ndarray, observed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Move each state's log mean towards the step before. Returns its derivatives by the old one, and by the logit."""
    weights = np.nan_to_num(special.expit(np.minimum(logits, LARGEST_LOGIT)))[:, None] * observed[FOLLOWS]
    own = (1 - weights) * np.exp(np.clip(log_means, -LARGEST_LOG, LARGEST_LOG))
    mean = own + weights * observed[LAST_KM]
    np.log(mean, out=log_means)
    return own / mean, weights * ((1 - weights) * observed[LAST_KM] - own) / mean


@compiled
def _gamma(
    predictors: np.ndarray,
    shapes: np.ndarray,
    normalisers: np.ndarray,
    normaliser_slopes: np.ndarray,
    zero_chances: np.ndarray,
    observed: np.ndarray,
    log_density: np.ndarray,
) -> None:
    step = observed[STEP_KM]
    log_step = observed[LOG_STEP]
    moved = observed[MOVED]
    still = observed[STILL]
    for state in range(len(log_density)):
        density = log_density[state]
        log_mean = predictors[0, state]
        by_shape = predictors[1, state]
        by_zero = predictors[2, state]
        shape = shapes[state]
        normaliser = normalisers[state]
        normaliser_slope = normaliser_slopes[state]
        for t in range(len(step)):
            ratio = step[t] * exp(-log_mean[t])
            closeness = log_step[t] - log_mean[t] - ratio
            density[t] += moved[t] * (normaliser + shape * closeness - log_step[t])
            by_shape[t] = moved[t] * shape * (normaliser_slope + closeness)
            log_mean[t] = moved[t] * shape * (ratio - 1)
        zero = zero_chances[state]
        if zero > 0:
            log_zero = math.log(zero)
            log_moved = math.log1p(-zero)
            for t in range(len(step)):
                density[t] += still[t] * log_zero + moved[t] * log_moved
                by_zero[t] = still[t] * (1 - zero) - moved[t] * zero
