"""A model's log-likelihood and its exact gradient, put together from its parts.

The derivative by each linear predictor is the one that would hold if the states were known, averaged over the states.
So one forward and one backward pass give the whole gradient.
"""

import math

import numpy as np

from haulout.inference.fitting.chains.chain import Chain, SemiMarkovChain
from haulout.inference.fitting.design import UNKNOWN, Design
from haulout.inference.fitting.layout import CONSTANT
from haulout.inference.model.parts.base import Part
from haulout.inference.model.parts.switches import switch_chances
from haulout.support.compiling import compiled


class Likelihood:
    """One design's likelihood. After a call, its `chain` and its other methods describe those coefficients.

    Attributes
    ----------
    effects
        By (animal, individual predictor), what each animal adds to the intercept. They are 0 until they are set.
    gradient
        That of the last call, by coefficient.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self._parts = design.layout.parts
        self.chain = _chain_of(design)
        self.effects = np.zeros((design.animals.max() + 1, len(design.layout.individual)))
        self.gradient = np.empty(0)
        self._coefficients = np.empty(0)
        # Holds the linear predictors, and then the derivative of the log-likelihood by each.
        self._work = np.zeros((len(design.layout.varying), len(design)))
        self._intercepts = design.layout.entries[design.layout.entries["feature"] == CONSTANT]
        self._openings = np.flatnonzero(design.opening)
        states = np.arange(len(self._parts.states))
        self._ruled_out = np.flatnonzero((design.known != UNKNOWN) & (design.known != states[:, None]))

    def __call__(self, coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood, and its gradient."""
        design = self.design
        rows = design.layout.predictors
        self._coefficients = coefficients
        self.gradient = np.zeros(len(coefficients))
        constants = np.full(len(self._work), np.nan)
        constants[self._intercepts["predictor"]] = coefficients[self._intercepts["coefficient"]]
        self._set_chain(constants)
        bouts = rows[self._parts.bouts]
        value = self.chain.smooth_and_score(constants[bouts], self._work[rows[self._parts.switches]], self._work[bouts])
        if not math.isfinite(value):
            return -math.inf, self.gradient
        self._set_scores()
        _project(self._work, design.layout.entries, design.weighted_features, self.gradient)
        return value, self.gradient

    def effects_gradient(self) -> np.ndarray:
        """The derivatives by the `effects`."""
        gradient = np.empty_like(self.effects)
        for column, predictor in enumerate(self.design.layout.individual.values()):
            gradient[:, column] = np.bincount(self.design.animals, self._work[predictor])
        return gradient

    def information(self) -> np.ndarray:
        """A rough information matrix: the sum of the outer products of each row's score."""
        layout = self.design.layout
        information = np.zeros((len(layout.names), len(layout.names)))
        _outer(self._work, layout.entries, self.design.features, self.design.weighted_features, information)
        return information

    def predictors(self, part: Part) -> np.ndarray:
        """An emission's varying predictors, by (name, state, row)."""
        return self._by_state(self._predict(np.empty_like(self._work)), part)[: len(part.varying)]

    def switch_logits(self) -> np.ndarray:
        """By (switch, row)."""
        return self._predict(np.empty_like(self._work))[self.design.layout.predictors[self._parts.switches]]

    def _predict(self, predictors: np.ndarray) -> np.ndarray:
        design = self.design
        _predict(self._coefficients, design.layout.entries, design.features, design.layout.varying, predictors)
        for effects, predictor in zip(self.effects.T, design.layout.individual.values(), strict=True):
            predictors[predictor] += effects.take(design.animals)
        return predictors

    def _set_chain(self, constants: np.ndarray) -> None:
        """Find the density of each row in each state, and the chances of each switch and first state."""
        rows = self.design.layout.predictors
        chain = self.chain
        self._predict(self._work)
        chain.log_density.fill(0)
        for part in self._parts.emissions:
            predictors = self._by_state(self._work, part)
            part_constants = self._by_state(constants, part)
            part.add_log_density(predictors, part_constants, self.design.observed[part], chain.log_density)
        chain.log_density.put(self._ruled_out, -np.inf)
        switch_chances(self._work[rows[self._parts.switches]], chain.edges, chain.chance)
        chain.initial = self._parts.first_state.chances(constants[rows[self._parts.first_state]])

    def _set_scores(self) -> None:
        """Find the log-likelihood's derivative by each predictor, other than those that the chain has found."""
        posterior = self.chain.posterior
        for part in self._parts.emissions:
            _weigh(self._by_state(self._work, part), posterior)
        expected = self.chain.initial[self.design.opening[self._openings]].T
        first_states = self.design.layout.predictors[self._parts.first_state]
        self._work[first_states, self._openings] = posterior[:, self._openings] - expected

    def _by_state(self, by_predictor: np.ndarray, part: Part) -> np.ndarray:
        """A view of a part's rows, by (name, state, ...)."""
        return by_predictor[self.design.layout.predictors[part]].reshape(
            -1, len(self._parts.states), *by_predictor.shape[1:]
        )


def _chain_of(design: Design) -> Chain:
    edges = design.layout.parts.switches.edges
    is_ageing = np.isin(list(design.spec.states), design.spec.semi_markov)
    if is_ageing.any():
        return SemiMarkovChain(is_ageing, edges, design.opening, design.weights)
    return Chain(len(is_ageing), edges, design.opening, design.weights)


@compiled
def _predict(
    coefficients: np.ndarray, entries: np.ndarray, features: np.ndarray, varying: np.ndarray, predictors: np.ndarray
) -> None:
    for row in range(len(predictors)):
        if not varying[row]:
            continue
        predictor = predictors[row]
        for t in range(len(predictor)):
            predictor[t] = 0.0
        for k in range(len(entries)):
            entry = entries[k]
            if entry["predictor"] == row:
                weight = coefficients[entry["coefficient"]]
                feature = features[entry["feature"]]
                for t in range(len(predictor)):
                    predictor[t] += weight * feature[t]


@compiled
def _weigh(scores: np.ndarray, posterior: np.ndarray) -> None:
    for name in range(len(scores)):
        for state in range(len(posterior)):
            score = scores[name, state]
            weight = posterior[state]
            for t in range(len(score)):
                score[t] *= weight[t]


@compiled
def _project(scores: np.ndarray, entries: np.ndarray, features: np.ndarray, gradient: np.ndarray) -> None:
    for k in range(len(entries)):
        entry = entries[k]
        score = scores[entry["predictor"]]
        feature = features[entry["feature"]]
        total = 0.0
        for t in range(len(score)):
            total += score[t] * feature[t]
        gradient[entry["coefficient"]] += total


@compiled
def _outer(
    scores: np.ndarray, entries: np.ndarray, features: np.ndarray, weighted: np.ndarray, information: np.ndarray
) -> None:
    """Only the coefficients of one group of predictors are taken to be correlated."""
    for j in range(len(entries)):
        for k in range(len(entries)):
            first = entries[j]
            second = entries[k]
            if first["group"] != second["group"]:
                continue
            u = scores[first["predictor"]]
            v = scores[second["predictor"]]
            x = features[first["feature"]]
            y = weighted[second["feature"]]
            total = 0.0
            for t in range(len(u)):
                total += u[t] * x[t] * v[t] * y[t]
            information[first["coefficient"], second["coefficient"]] += total
