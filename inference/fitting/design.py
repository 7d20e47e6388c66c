"""A model and its data as arrays. Every coefficient multiplies a column of features in one linear predictor."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, unknown
from haulout.inference.fitting.features import Features
from haulout.inference.model.spec import Spec

# Predictors come in blocks of one row for each state, followed by one row for each switch.
MEAN, ALONG, ACROSS, SHAPE, ZERO, INITIAL, SWITCHES = range(7)
CONTINUES, DEPARTS, APPEARS = range(3)


@dataclass(frozen=True, eq=False)
class Design:
    """
    Attributes
    ----------
    names, entries
        The coefficients, and rows of (coefficient, predictor, feature).
    columns
        The feature that holds each covariate. Feature 0 is the constant.
    observed
        Rows of step length, its logarithm, and indicators of a positive step, a zero step and a turn.
    opening
        Whether each row continues a trip, departs from the colony, or is a first sighting at sea.
    known
        The state that each row is known to be in, or -1.
    """

    spec: Spec
    names: list[str]
    entries: np.ndarray
    columns: dict[str, int]
    features: np.ndarray
    observed: np.ndarray
    opening: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, spec: Spec, steps: pd.DataFrame, features: Features, known: pd.Series | None = None) -> "Design":
        states, step = list(spec.states), steps["step_km"].to_numpy()
        used = [part for term in spec.covariates for part in features.expansions[term]]
        columns = {name: i + 1 for i, name in enumerate(used)}
        pulls = {name: 1 + len(columns) + 2 * i for i, name in enumerate(features.directions)}
        parts: dict[str, list[tuple[int, int]]] = {}

        def linear(prefix: str, row: int, terms: list[str]) -> None:
            parts[f"{prefix}.intercept"] = [(row, 0)]
            parts.update({f"{prefix}.{n}": [(row, columns[n])] for term in terms for n in features.expansions[term]})

        n = len(states)
        for s, (name, state) in enumerate(spec.states.items()):
            linear(f"step.{name}", MEAN * n + s, state.step)
            parts[f"shape.{name}"] = [(SHAPE * n + s, 0)]
            if (step == 0).any():
                parts[f"zero.{name}"] = [(ZERO * n + s, 0)]
            for term in state.heading:
                parts[f"heading.{name}.{term}"] = [(ALONG * n + s, pulls[term]), (ACROSS * n + s, pulls[term] + 1)]
        for e, (source, target) in enumerate(spec.switches):
            linear(f"switch.{source}.{target}", SWITCHES * n + e, spec.states[source].to[target])
        if spec.start is None:
            parts.update({f"initial.{states[s]}": [(INITIAL * n + s, 0)] for s in range(1, n)})
        for name in spec.fixed:
            if name not in parts:
                raise unknown("coefficient to fix", name, parts)
        if (step > 0).sum() < 2 * len(parts):
            raise HauloutError(
                f"{(step > 0).sum()} steps are too few to fit {len(parts)} parameters. Use more tracks, a shorter "
                "step or a smaller model."
            )
        positive = np.where(step > 0, step, 1)
        first = steps["first"].to_numpy()
        return cls(
            spec,
            list(parts),
            np.array([(j, row, column) for j, pairs in enumerate(parts.values()) for row, column in pairs]),
            columns,
            np.vstack(
                [np.ones(len(step)), *(features.covariates[name] for name in used), *features.directions.values()]
            ),
            np.array([positive, np.log(positive), step > 0, step == 0, steps["turn"].notna()], float),
            np.where(first, np.where(steps["departed"], DEPARTS, APPEARS), CONTINUES).astype(np.int8),
            _known(spec, known, np.roll(first, -1) & steps["returned"].to_numpy()),
        )

    def take(self, rows: np.ndarray) -> "Design":
        """The same model on some whole trips, which may repeat."""
        arrays: dict[str, Any] = {
            name: np.take(getattr(self, name), rows, axis=-1) for name in ("features", "observed", "opening", "known")
        }
        return replace(self, **arrays)

    @cached_property
    def edges(self) -> np.ndarray:
        """Rows of (source, target): the switches, then staying in each state."""
        states = list(self.spec.states)
        switches = [(states.index(source), states.index(target)) for source, target in self.spec.switches]
        return np.array(switches + [(s, s) for s in range(len(states))], np.uint64)

    @cached_property
    def first_entries(self) -> np.ndarray:
        """The (predictor, feature) of each coefficient's first entry."""
        return self.entries[np.unique(self.entries[:, 0], return_index=True)[1], 1:]

    @cached_property
    def free(self) -> np.ndarray:
        return np.array([name not in self.spec.fixed for name in self.names])

    @cached_property
    def attractions(self) -> np.ndarray:
        """The free pulls to a trip's own bearing and reach. Below zero, they would drive seals ever further astray."""
        return self.free & [
            name.startswith("heading.") and name.endswith((".bearing", ".reach")) for name in self.names
        ]

    @cached_property
    def slopes(self) -> np.ndarray:
        """Which coefficients multiply a covariate."""
        return np.isin(self.first_entries[:, 1], list(self.columns.values()))

    @cached_property
    def scaling(self) -> np.ndarray:
        """The matrix from free coefficients on centred, scaled covariates to all coefficients in the user's units."""
        matrix = np.eye(len(self.names))
        for j in np.flatnonzero(self.slopes):
            row, column = self.first_entries[j]
            values = self.features[column]
            least = (
                0.1 if ".near(" in self.names[j] else 0
            )  # Nearness runs from 0 to 1, however little of that was seen.
            matrix[j, j] = 1 / max(values.std() if np.ptp(values) else abs(values[0]) or 1, least)
            intercept = np.flatnonzero(self.first_entries[:, 0] == row)[0]
            matrix[intercept, j] = -values.mean() * matrix[j, j] * self.free[intercept]
        return matrix[:, self.free]

    def coefficients(self, scaled: np.ndarray) -> np.ndarray:
        return self._fixed + self.scaling @ scaled

    def scaled(self, coefficients: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.scaling[self.free], coefficients[self.free])

    @cached_property
    def _fixed(self) -> np.ndarray:
        return np.array([self.spec.fixed.get(name, 0.0) for name in self.names])


def _known(spec: Spec, given: pd.Series | None, returns: np.ndarray) -> np.ndarray:
    states = list(spec.states)
    known = np.where(returns, states.index(spec.end), -1) if spec.end else np.full(len(returns), -1)
    if given is not None:
        codes = given.astype("string").str.casefold().map({name.casefold(): s for s, name in enumerate(states)})
        if len(strange := given[given.notna() & codes.isna()]):
            raise unknown(f"state in column {spec.known}", strange.iloc[0], states)
        known = np.where(codes.notna(), codes.fillna(-1), known)
    return known.astype(np.int8)
