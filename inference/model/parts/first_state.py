"""The state in which a trip begins: the model's `start`, or else a multinomial logit against the first state."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy import special

from haulout.inference.model.coefficients import Coefficient, Values
from haulout.inference.model.parts.base import Draws, Guess, Part, Quantity

# How a row opens: it continues a trip, departs from the colony, or is a first sighting at sea.
CONTINUES, DEPARTS, APPEARS = range(3)
LARGEST_LOGIT = 300  # The search for a fit may stray far, and must not overflow.


class FirstState(Part):
    constant = ("initial",)

    def coefficients(self, state: str) -> list[Coefficient]:
        if self.spec.start or state == self.states[0]:
            return []
        return [Coefficient("initial", state, is_logit=True)]

    def starting_value(self, coefficient: Coefficient, observed: np.ndarray, guess: Guess) -> float:
        return 0

    def chances(self, logits: np.ndarray) -> np.ndarray:
        """By (opening, state). A state without a logit has NaN, which counts as 0."""
        odds = np.exp(np.where(np.isnan(logits), 0, np.minimum(logits, LARGEST_LOGIT)))
        chances = np.zeros((3, len(self.states)))
        chances[APPEARS] = odds / odds.sum()
        chances[DEPARTS] = [state == self.spec.start for state in self.states] if self.spec.start else chances[APPEARS]
        return chances

    def departure_chances(self, values: Values) -> np.ndarray:
        """The chance of leaving the colony in each state."""
        logits = [sum(values[logit.name] for logit in self.coefficients(state)) for state in self.states]
        return self.chances(np.array(logits, float))[DEPARTS]

    def quantities(self, state: str, means: Mapping[Coefficient, float]) -> list[Quantity]:
        logits = [logit for other in self.states for logit in self.coefficients(other)]
        if not logits:
            return []
        return [Quantity(f"{state}.initial_chance", logits, partial(self._against_rest, state, logits), special.expit)]

    def _against_rest(self, state: str, logits: list[Coefficient], draws: Draws) -> np.ndarray:
        """The logit of one state against all the others together."""
        by_state = {logit.state: draws[logit] for logit in logits}
        by_state[self.states[0]] = np.zeros_like(draws[logits[0]])
        chosen = by_state.pop(state)
        return chosen - special.logsumexp(list(by_state.values()), axis=0)
