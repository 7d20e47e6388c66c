"""A model and its data as arrays, and the scale on which its coefficients are searched for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, check_names, unknown
from haulout.inference.fitting.features import Features
from haulout.inference.fitting.layout import Layout
from haulout.inference.model.coefficients import Coefficient
from haulout.inference.model.parts import Parts
from haulout.inference.model.parts.base import Part
from haulout.inference.model.parts.first_state import APPEARS, CONTINUES, DEPARTS
from haulout.inference.model.spec import Spec

UNKNOWN = -1  # a row's state, where it is not given
STEPS_FOR_A_PARAMETER = 2  # With fewer, a fit would only memorise the track.
LEAST_NEARNESS_SPREAD = 0.1  # Nearness runs from 0 to 1, however little of that the tracks saw.


@dataclass(frozen=True, eq=False)
class Design:
    """Every array has a row of the tracks along its last axis.

    Attributes
    ----------
    observed
        The data that each part explains.
    opening
        Whether each row CONTINUES a trip, DEPARTS from the colony, or APPEARS at sea.
    known
        The state that each row is known to be in, or UNKNOWN.
    fixed
        The coefficients that are not fitted, by name.
    """

    spec: Spec
    layout: Layout
    features: np.ndarray
    observed: dict[Part, np.ndarray]
    opening: np.ndarray
    known: np.ndarray
    fixed: dict[str, float]

    @classmethod
    def of(
        cls, spec: Spec, steps: pd.DataFrame, tracks: pd.DataFrame, features: Features, known: pd.Series | None
    ) -> "Design":
        parts = Parts(spec, features.expansions)
        observed = {part: part.observe(steps, tracks) for part in parts.all}
        owners = {
            coefficient: part
            for coefficient, part in parts.coefficients().items()
            if not coefficient.optional or part.needs_optional(observed[part])
        }
        covariates = {
            term: features.covariates[term] for named in spec.covariates for term in features.expansions[named.name]
        }
        layout = Layout(parts, owners, list(covariates), list(features.directions))
        check_names("coefficient to fix", spec.fixed, layout.names)
        moves = (steps["step_km"] > 0).sum()
        if moves < STEPS_FOR_A_PARAMETER * len(owners):
            raise HauloutError(
                f"{moves} steps are too few to fit {len(owners)} parameters. Use more tracks, a shorter "
                "step or a smaller model."
            )
        first = steps["first"].to_numpy()
        arrives_home = np.roll(first, -1) & steps["returned"].to_numpy()
        return cls(
            spec,
            layout,
            features=np.vstack([np.ones(len(steps)), *covariates.values(), *features.directions.values()]),
            observed=observed,
            opening=np.where(first, np.where(steps["departed"], DEPARTS, APPEARS), CONTINUES).astype(np.int8),
            known=_known_states(spec, known, arrives_home),
            fixed=spec.fixed,
        )

    def __len__(self) -> int:
        return len(self.opening)

    def take(self, rows: np.ndarray) -> "Design":
        """The same model on some whole trips, which may repeat."""
        return replace(
            self,
            features=self.features.take(rows, axis=-1),
            observed={part: data.take(rows, axis=-1) for part, data in self.observed.items()},
            opening=self.opening[rows],
            known=self.known[rows],
        )

    def named(self, coefficients: np.ndarray) -> dict[str, float]:
        return dict(zip(self.layout.names, coefficients.tolist(), strict=True))

    @cached_property
    def means(self) -> dict[Coefficient, float]:
        """The mean of what each coefficient multiplies."""
        means = self.features.mean(axis=1)[self.layout.first_entries["feature"]]
        return dict(zip(self.layout.coefficients, means, strict=True))

    @cached_property
    def free(self) -> np.ndarray:
        return np.array([name not in self.fixed for name in self.layout.names])

    @cached_property
    def scaling(self) -> np.ndarray:
        """The matrix from free coefficients on centred, scaled covariates to all coefficients in the user's units."""
        entries = self.layout.first_entries
        matrix = np.eye(len(entries))
        for slope in np.flatnonzero(self.layout.slopes):
            values = self.features[entries["feature"][slope]]
            matrix[slope, slope] = 1 / _spread(values, self.layout.coefficients[slope])
            intercept = np.flatnonzero(entries["predictor"] == entries["predictor"][slope])[0]
            if self.free[intercept]:
                matrix[intercept, slope] = -values.mean() * matrix[slope, slope]
        return matrix[:, self.free]

    def unscaled(self, scaled: np.ndarray) -> np.ndarray:
        """All the coefficients, from the scaled, free ones."""
        return self._fixed_values + self.scaling @ scaled

    def scaled(self, coefficients: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.scaling[self.free], coefficients[self.free])

    @cached_property
    def _fixed_values(self) -> np.ndarray:
        return np.array([self.fixed.get(name, 0.0) for name in self.layout.names])


def _spread(values: np.ndarray, slope: Coefficient) -> float:
    """A covariate's standard deviation or, if it never changes, its size."""
    spread = values.std() if np.ptp(values) else abs(values[0]) or 1
    is_nearness = slope.term is not None and slope.term.function == "near"
    return max(spread, LEAST_NEARNESS_SPREAD) if is_nearness else spread


def _known_states(spec: Spec, given: pd.Series | None, arrives_home: np.ndarray) -> np.ndarray:
    states = list(spec.states)
    known = np.full(len(arrives_home), UNKNOWN, np.int8)
    if spec.end:
        known[arrives_home] = states.index(spec.end)
    if given is not None:
        numbers = given.astype("string").str.casefold().map({name.casefold(): s for s, name in enumerate(states)})
        strange = given[given.notna() & numbers.isna()]
        if len(strange):
            raise unknown(f"state in column {spec.known}", strange.iloc[0], states)
        known[numbers.notna()] = numbers.dropna().to_numpy(int)
    return known
