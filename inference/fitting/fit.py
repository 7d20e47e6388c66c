"""Fitting a model from many starts, and everything that a fit reports."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from haulout.errors import HauloutError, check_count
from haulout.inference.fitting.design import Design
from haulout.inference.fitting.estimates import Uncertainty, natural_table
from haulout.inference.fitting.likelihood import Likelihood
from haulout.inference.fitting.optimise import Optimum, climb, in_order, random_start
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.fitted import FEWEST_ANIMALS, Model
from haulout.inference.preparation.preparing import TRACK_COLUMNS, Prepared
from haulout.support.findings import Result, counted
from haulout.support.threads import in_threads

SAME_OPTIMUM = 0.01
SEARCH_ROWS = 30_000  # On more rows than twice this, the starts first climb on a sample of the trips.


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """A fitted model with its estimates, decoded states and checks.

    Attributes
    ----------
    model
        What `simulate` needs.
    prepared
        The trips that were fitted; None for a table of steps.
    comparison
        If several models were fitted, their AIC.
    """

    model: Model
    problem: Problem
    prepared: Prepared | None
    optimum: Optimum
    starts: int
    starts_at_best: int
    comparison: pd.DataFrame | None = None

    @cached_property
    def _at_optimum(self) -> tuple[float, Likelihood]:
        likelihood = Likelihood(self.problem.design)
        return likelihood(self.optimum.coefficients)[0], likelihood

    @property
    def log_likelihood(self) -> float:
        return self._at_optimum[0]

    @property
    def n_parameters(self) -> int:
        return int(self.problem.design.free.sum())

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty.of(self.problem.design, self.optimum.coefficients)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Estimates on natural scales. Mean steps are at the covariates' means."""
        refits = np.array([list(refit.coefficients.values()) for refit in self.model.bootstrap])
        return natural_table(self.problem.design, self.optimum.coefficients, self.uncertainty, refits)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The coefficients as the model file holds them, with standard errors."""
        errors = np.sqrt(np.diag(self.uncertainty.covariance))
        errors[self.uncertainty.undetermined | ~self.problem.design.free] = np.nan
        return pd.DataFrame({"estimate": self.model.coefficients}).assign(se=errors)

    @cached_property
    def states(self) -> pd.DataFrame:
        """Each row's step to the next fix and its turn, Viterbi `state`, `p_<state>` and step pseudo-residual."""
        problem, likelihood = self.problem, self._at_optimum[1]
        table = problem.tracks[[column for column in TRACK_COLUMNS if column in problem.tracks]]
        return table.assign(
            state=pd.Categorical.from_codes(likelihood.decode(), pd.Index(self.model.states)),
            **{f"p_{name}": chance for name, chance in zip(self.model.states, likelihood.posterior, strict=True)},
            step_km=problem.steps["step_km"],
            turn=problem.steps["turn"],
            step_residual=self._residuals(),
        )

    @property
    def mean_steps(self) -> np.ndarray:
        """Each state's mean step in km, by (state, row)."""
        return self._at_optimum[1].mean_steps(self.optimum.coefficients)

    def _residuals(self) -> np.ndarray:
        """The normal score of each step under its forecast from the trip so far. Zero steps take their midpoint."""
        likelihood, value, step = self._at_optimum[1], self.model.coefficients, self.problem.steps["step_km"].to_numpy()
        shape = np.exp([[value[f"shape.{name}"]] for name in self.model.states])
        zero = special.expit([[value.get(f"zero.{name}", -np.inf)] for name in self.model.states])
        scaled = shape * step / self.mean_steps
        below = (
            likelihood.predicted * np.where(step == 0, zero / 2, zero + (1 - zero) * special.gammainc(shape, scaled))
        ).sum(axis=0)
        return special.ndtri(np.clip(below, 1e-300, 1 - 1e-16))

    @property
    def verdict(self) -> list[str]:
        """Whether the fit can be trusted, naming any parameter that cannot."""
        reached = f"{self.starts_at_best} of {counted(self.starts, 'start')} reached the best optimum"
        if not self.optimum.converged:
            lines = [
                f"The fit did not converge, so do not rely on it ({reached}). Try a simpler model or a longer step."
            ]
        elif self.starts_at_best == 1:
            lines = [f"The fit converged, but only {reached}. Use more starts to be sure of it."]
        else:
            lines = [f"The fit converged: {reached}."]
        if not in_order(self.problem.design, self.optimum.coefficients):
            lines.append(
                f"The states are not in their stated order, slow to fast ({', '.join(self.model.spec.slow_to_fast)})."
            )
        return lines + self.uncertainty.faults

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "model": self.model.spec.name,
            "log_likelihood": self.log_likelihood,
            "n_parameters": self.n_parameters,
            "aic": self.aic,
            "converged": self.optimum.converged,
            "starts": self.starts,
            "starts_at_best": self.starts_at_best,
            "bootstrap": len(self.model.bootstrap),
            "state_shares": self.states["state"].value_counts(normalize=True, sort=False).to_dict(),
            "verdict": self.verdict,
            **(self.prepared.summary if self.prepared else {}),
        }

    @property
    def headline(self) -> list[str]:
        fitted = (
            f"Model '{self.model.spec.name}': log-likelihood {self.log_likelihood:.2f} with {self.n_parameters} "
            "parameters."
        )
        lines = [*(self.prepared.headline if self.prepared else []), fitted, *self.verdict, *self.problem.notes]
        if len(self.problem.animal_rows) < FEWEST_ANIMALS:
            lines.append(
                f"With fewer than {FEWEST_ANIMALS} animals there is no bootstrap: intervals describe only these."
            )
        if self.comparison is not None:
            ranked = self.comparison.dropna(subset="delta_aic")
            lines.append(
                "AIC above the best: " + ", ".join(f"{r.model} {r.delta_aic:.1f}" for r in ranked.itertuples()) + "."
            )
        return lines

    @property
    def main_table(self) -> pd.DataFrame:
        return self.estimates


def best_optimum(design: Design, starts: int, seed: int, threads: int | None) -> tuple[Optimum, int]:
    """The best of many climbs, and how many reached it. Optima with their states in the stated order come first."""
    check_count("starts", starts)
    sample = design
    if len(design.opening) > 2 * SEARCH_ROWS:
        trip = np.cumsum(design.opening != 0)
        shuffled = np.argsort(np.random.default_rng(seed).random(trip[-1] + 1)[trip], kind="stable")
        sample = design.take(shuffled[:SEARCH_ROWS])

    def attempt(start: int) -> Optimum:
        return climb(sample, random_start(sample, np.random.default_rng([seed, start, 1])))

    optima = in_threads(attempt, range(starts), threads, "Fitting")
    if sample is not design:
        distinct = {round(optimum.height, 1): optimum for optimum in optima}
        polished = dict(
            zip(
                distinct,
                in_threads(lambda o: climb(design, o.coefficients), distinct.values(), threads, "Fitting"),
                strict=True,
            )
        )
        optima = [polished[round(optimum.height, 1)] for optimum in optima]
    optima = [optimum for optimum in optima if np.isfinite(optimum.height)]
    if not optima:
        raise HauloutError(
            "The model cannot produce these tracks: a known first, last or listed state needs a switch that it forbids."
        )
    optima = [optimum for optimum in optima if in_order(design, optimum.coefficients)] or optima
    best = max(optima, key=lambda optimum: optimum.height)
    return best, sum(optimum.height > best.height - SAME_OPTIMUM for optimum in optima)


def fit_problem(
    problem: Problem,
    prepared: Prepared | None,
    *,
    starts: int = 20,
    bootstrap: int = 0,
    seed: int = 1,
    threads: int | None = None,
) -> Fit:
    check_count("replicates", bootstrap, least=0)
    best, reached = best_optimum(problem.design, starts, seed, threads)
    replicates = range(bootstrap if len(problem.animal_rows) >= FEWEST_ANIMALS else 0)
    refits = in_threads(
        lambda r: problem.resample(best.coefficients, seed, r), replicates, threads, "Resampling animals"
    )
    return Fit(problem.model(best.coefficients).changed(bootstrap=refits), problem, prepared, best, starts, reached)


def compare(*fits: Fit) -> pd.DataFrame:
    """AIC of several fits to the same steps, best first."""
    designs = [fit.problem.design for fit in fits]
    if not fits or any(not np.array_equal(design.observed, designs[0].observed) for design in designs):
        raise HauloutError("AIC compares fits to the same tracks at the same step. These differ.")
    keys = ("model", "log_likelihood", "n_parameters", "aic", "converged")
    table = pd.DataFrame([{key: fit.summary[key] for key in keys} for fit in fits])
    # Given states make a likelihood of states and steps together, which cannot be set against one of steps alone.
    alike = pd.Series([design.known.tobytes() if design.spec.known else b"" for design in designs])
    table["delta_aic"] = (table["aic"] - table["aic"].groupby(alike).transform("min")).where(alike == alike.mode()[0])
    return table.sort_values("delta_aic", ignore_index=True)
