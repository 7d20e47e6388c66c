"""Standard errors, estimates on natural scales, and the verdict on a fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from haulout.inference.fitting.design import Design
from haulout.inference.fitting.optimise import Objective
from haulout.landscapes.sphere import wrap_angle

FLAT = 0.01  # Less curvature than this, on scaled coefficients, means a standard error above 10.
Z_95, CHI2_95 = 1.959964, 5.991  # the second with 2 degrees of freedom


@dataclass(frozen=True)
class Uncertainty:
    """The coefficients' covariance, which is zero for those that are fixed or `undetermined`."""

    covariance: np.ndarray
    undetermined: np.ndarray
    faults: list[str]

    @classmethod
    def of(cls, design: Design, coefficients: np.ndarray) -> "Uncertainty":
        objective = Objective(design)
        curvature = objective.curvature(design.scaled(coefficients))
        at_zero = design.attractions & (coefficients == 0)
        keep, involved = ~at_zero[design.free], at_zero[design.free]
        while keep.any():  # Set aside the coefficient that most makes up each flat direction.
            sizes, directions = np.linalg.eigh(curvature[np.ix_(keep, keep)])
            if sizes[0] > FLAT:
                break
            involved[keep] |= np.abs(directions[:, 0]) >= np.abs(directions[:, 0]).max() / 2
            keep[np.flatnonzero(keep)[np.abs(directions[:, 0]).argmax()]] = False
        covariance = design.scaling[:, keep] @ np.linalg.inv(curvature[np.ix_(keep, keep)]) @ design.scaling[:, keep].T
        undetermined = np.zeros(len(coefficients), bool)
        undetermined[design.free] = involved

        objective.likelihood(coefficients)
        unseen = [
            f"switch.{a}.{b}."
            for (a, b), moves in zip(design.spec.switches, objective.likelihood.moves, strict=False)
            if moves.sum() < 0.05
        ]
        faults = [f"{prefix[:-1]} is at its boundary: the switch is never seen." for prefix in unseen]
        for j, name in enumerate(design.names):
            if name.startswith(tuple(unseen)):
                undetermined[j] = design.free[j]
            elif undetermined[j]:
                bounded = at_zero[j] or (name.startswith(("zero.", "initial.")) and abs(coefficients[j]) > 4)
                faults.append(f"{name} is at its boundary." if bounded else f"{name} is not identified by these data.")
        for name, state in design.spec.states.items():
            pair = [design.names.index(f"heading.{name}.{term}") for term in state.heading]
            if set(state.heading) != {"persistence", "turn"} or not (design.free & ~undetermined)[pair].all():
                continue
            if coefficients[pair] @ np.linalg.solve(covariance[np.ix_(pair, pair)], coefficients[pair]) < CHI2_95:
                faults.append(f"The concentration of {name} is near its boundary of 0, so it has no clear mean turn.")
        return cls(covariance, undetermined, faults)


def natural_table(
    design: Design, coefficients: np.ndarray, uncertainty: Uncertainty, refits: np.ndarray
) -> pd.DataFrame:
    """Estimates in km, radians and the covariates' units, with 95% intervals from the curvature and from `refits`."""
    rows = {}
    nudges = np.diag(1e-4 * np.sqrt(np.diag(uncertainty.covariance)) + 1e-12 * np.abs(coefficients) + 1e-300)
    for name, (link, inverse, needs) in _quantities(design).items():
        value = link(coefficients)
        slope = (link((coefficients + nudges).T) - link((coefficients - nudges).T)) / (2 * np.diag(nudges))
        error = np.sqrt(max(slope @ uncertainty.covariance @ slope, 0)) if design.free[needs].any() else np.nan
        error = np.nan if uncertainty.undetermined[needs].any() else error
        low, high = inverse(value - Z_95 * error), inverse(value + Z_95 * error)
        if name.endswith("concentration"):
            low = np.maximum(low, 0)
        rows[name] = [inverse(value), error * (inverse(value + 1e-6) - inverse(value - 1e-6)) / 2e-6, low, high]
        if len(refits):
            drawn = link(refits.T)
            drawn = value + wrap_angle(drawn - value) if name.endswith("mean_turn") else drawn
            rows[name] += list(inverse(np.quantile(drawn, [0.025, 0.975])))
    columns = ["estimate", "se", "low", "high", *(["bootstrap_low", "bootstrap_high"] if len(refits) else [])]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("parameter")


Quantity = tuple[Callable, Callable, list[int]]


def _quantities(design: Design) -> dict[str, Quantity]:
    """For each reported quantity: its value on an unbounded scale, the way back, and the coefficients it needs."""
    at, spec = {name: j for j, name in enumerate(design.names)}, design.spec
    means = design.features.mean(axis=1)[design.first_entries[:, 1]]
    out: dict[str, Quantity] = {}

    def linear(weights: dict[int, float], inverse: Callable = np.positive) -> Quantity:
        return lambda c: sum(weight * c[j] for j, weight in weights.items()), inverse, list(weights)

    def of_pair(function: Callable, a: int, b: int) -> Quantity:
        return lambda c: function(c[a], c[b]), np.positive, [a, b]

    def share_logit(own: int | None, others: list[int]) -> Quantity:
        def link(c: np.ndarray) -> np.ndarray:
            rest = [c[j] for j in others if j != own] + ([] if own is None else [0 * c[0]])
            return (0 if own is None else c[own]) - special.logsumexp(rest, axis=0)

        return link, special.expit, others

    for name, state in spec.states.items():
        centre = {j: means[j] for n, j in at.items() if n.startswith(f"step.{name}.")}
        out[f"{name}.step_mean_km"] = linear(centre, np.exp)
        out[f"{name}.step_sd_km"] = linear(centre | {at[f"shape.{name}"]: -0.5}, np.exp)
        out |= {design.names[j]: linear({j: 1}) for j in list(centre)[1:]}
        if f"zero.{name}" in at:
            out[f"{name}.zero_step_chance"] = linear({at[f"zero.{name}"]: 1}, special.expit)
        pulls = {term: at[f"heading.{name}.{term}"] for term in state.heading}
        if set(pulls) == {"persistence", "turn"}:
            out[f"{name}.concentration"] = of_pair(np.hypot, pulls["turn"], pulls["persistence"])
            out[f"{name}.mean_turn"] = of_pair(np.arctan2, pulls["turn"], pulls["persistence"])
        else:
            out |= {design.names[j]: linear({j: 1}) for j in pulls.values()}
    out |= {name: linear({j: 1}) for name, j in at.items() if name.startswith("switch.")}
    if initial := [j for name, j in at.items() if name.startswith("initial.")]:
        out |= {f"{name}.initial_chance": share_logit(at.get(f"initial.{name}"), initial) for name in spec.states}
    return out
