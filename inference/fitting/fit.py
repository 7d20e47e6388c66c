"""A model fitted to tracks, and everything that the fit reports."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import special

from haulout.errors import HauloutError
from haulout.inference.fitting.estimates import Uncertainty, natural_table
from haulout.inference.fitting.findings import (
    Convergence,
    Fitted,
    ModelsCompared,
    NoBootstrap,
    StatesOutOfOrder,
    life_findings,
)
from haulout.inference.fitting.grounds.fitting import HabitatFit, with_grounds
from haulout.inference.fitting.likelihood import Likelihood
from haulout.inference.fitting.optimise import Optimum
from haulout.inference.fitting.problem import Problem
from haulout.inference.fitting.refitting import Resampler
from haulout.inference.fitting.starts import best_optimum, in_order
from haulout.inference.model.fitted import FEWEST_ANIMALS, Model
from haulout.inference.model.spec import Spec
from haulout.inference.preparation.preparing import Prepared, prepare_tracks
from haulout.inference.preparation.stored import TRACK_COLUMNS
from haulout.inference.reading.colony_files import stated_colonies
from haulout.options.commands import FitOptions
from haulout.support.findings import Finding, Result, Summary, sentences
from haulout.support.intervals import bootstrap_tail
from haulout.support.settings import listed
from haulout.support.threads import in_threads

BOOTSTRAP = 200  # refits by default,
MOST_BOOTSTRAP_STEPS = 100_000  # unless there are so many steps that they would take minutes


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """A fitted model with its estimates, decoded states and checks.

    Attributes
    ----------
    model
        What `simulate` needs.
    prepared
        The trips that were fitted; None for a table of steps.
    habitat_fit
        What refits the habitat of any grounds.
    comparison
        If several models were fitted, their AIC.
    """

    model: Model
    problem: Problem
    prepared: Prepared | None
    optimum: Optimum
    convergence: Convergence
    habitat_fit: HabitatFit | None = None
    comparison: pd.DataFrame | None = None

    @property
    def resampler(self) -> Resampler:
        return Resampler(self.problem, self.model, self.habitat_fit)

    @cached_property
    def _likelihood(self) -> Likelihood:
        """With its arrays at the optimum."""
        likelihood = Likelihood(self.problem.design)
        likelihood(self.optimum.coefficients)
        return likelihood

    @cached_property
    def log_likelihood(self) -> float:
        return self._likelihood(self.optimum.coefficients)[0]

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
        return natural_table(self.problem.design, self.optimum.coefficients, self.uncertainty, refits, self._tail)

    @property
    def _tail(self) -> float:
        """The share of the refits to leave off each end of a 95% interval."""
        return bootstrap_tail(0.95, len(self.problem.animal_rows), self.problem.animal_colonies.max() + 1)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The coefficients as the model file holds them, with standard errors."""
        errors = np.sqrt(np.diag(self.uncertainty.covariance))
        errors[self.uncertainty.undetermined | ~self.problem.design.free] = np.nan
        return pd.DataFrame({"estimate": self.model.coefficients}).assign(se=errors)

    @cached_property
    def states(self) -> pd.DataFrame:
        """Each row's step to the next fix and its turn, Viterbi `state`, `p_<state>` and step pseudo-residual."""
        tracks = self.problem.tracks
        chances = zip(self.model.states, self._likelihood.posterior, strict=True)
        return tracks[[column for column in TRACK_COLUMNS if column in tracks]].assign(
            state=pd.Categorical.from_codes(self._likelihood.decode(), pd.Index(self.model.states)),
            **{f"p_{state}": chance for state, chance in chances},
            step_km=self.problem.steps["step_km"],
            turn=self.problem.steps["turn"],
            step_residual=self._step_residuals(),
        )

    @property
    def mean_steps(self) -> np.ndarray:
        """Each state's mean step in km, by (state, row)."""
        part = self.problem.design.layout.parts.step_lengths
        return np.exp(self._likelihood.predictors(self.optimum.coefficients, part)[0])

    @property
    def heading_pulls(self) -> np.ndarray:
        """The sum of each state's directions, by (along or across the step taken, state, row)."""
        return self._likelihood.predictors(self.optimum.coefficients, self.problem.design.layout.parts.headings)

    def _step_residuals(self) -> np.ndarray:
        """The normal score of each step under its forecast from the trip so far."""
        part = self.problem.design.layout.parts.step_lengths
        shorter = part.chance_of_shorter(
            self.model.coefficients, self.mean_steps, self.problem.steps["step_km"].to_numpy()
        )
        forecast = (self._likelihood.predicted * shorter).sum(axis=0)
        return special.ndtri(np.clip(forecast, 1e-300, 1 - 1e-16))  # The clipping keeps it finite.

    @property
    def diagnosis(self) -> list[Finding]:
        """Whether the fit converged, and any parameter that cannot be trusted."""
        findings: list[Finding] = [self.convergence]
        if not in_order(self.problem.design, self.optimum.coefficients):
            findings.append(StatesOutOfOrder(self.model.spec.slow_to_fast))
        return findings + self.uncertainty.findings

    @property
    def verdict(self) -> list[str]:
        """Whether the fit can be trusted, in sentences."""
        return sentences(self.diagnosis)

    @property
    def headline(self) -> list[Finding]:
        findings = list(self.prepared.headline) if self.prepared else []
        findings.append(Fitted(self.model.spec.name, self.log_likelihood, self.n_parameters))
        findings += self.diagnosis + self.problem.findings + life_findings(self.model, self._tail)
        if len(self.problem.animal_rows) < FEWEST_ANIMALS:
            findings.append(NoBootstrap(len(self.problem.animal_rows)))
        if self.comparison is not None:
            ranked = self.comparison.dropna(subset="delta_aic")
            findings.append(ModelsCompared(list(zip(ranked["model"], ranked["delta_aic"], strict=True))))
        return findings

    @property
    def summary(self) -> Summary:
        return {
            "model": self.model.spec.name,
            "log_likelihood": self.log_likelihood,
            "n_parameters": self.n_parameters,
            "aic": self.aic,
            "converged": self.convergence.converged,
            "starts": self.convergence.starts,
            "starts_at_best": self.convergence.starts_at_best,
            "bootstrap": len(self.model.bootstrap),
            "state_shares": self.states["state"].value_counts(normalize=True, sort=False).to_dict(),
            "verdict": self.verdict,
            **(self.prepared.summary if self.prepared else {}),
        }

    @property
    def main_table(self) -> pd.DataFrame:
        return self.estimates


def fit_tracks(options: FitOptions) -> Fit:
    """Fit the first model in full, and any others for their AIC."""
    specs = [Spec.of(source) for source in listed(options.model)]
    if options.from_steps:
        prepared = None
        problems = [Problem.of_steps(listed(options.tracks)[0], spec) for spec in specs]
    else:
        prepared = prepare_tracks(options.tracks, stated_colonies(options), options)
        problems = [Problem.of(prepared, spec, options.layers, options.land) for spec in specs]
    first, *others = (
        fit_problem(problem, prepared, starts=options.starts, seed=options.seed, threads=options.threads)
        for problem in problems
    )
    bootstrap = options.bootstrap
    if bootstrap is None:
        bootstrap = BOOTSTRAP if len(first.problem.steps) <= MOST_BOOTSTRAP_STEPS else 0
    fit = bootstrapped(first, bootstrap, options.seed, options.threads)
    # Nothing more will be refitted, so the layers are let go. They can take gigabytes, and simulating loads its own.
    fit = replace(fit, problem=replace(fit.problem, waters={}), habitat_fit=None)
    return replace(fit, comparison=compare(fit, *others)) if others else fit


def fit_problem(problem: Problem, prepared: Prepared | None, *, starts: int, seed: int, threads: int | None) -> Fit:
    """Fit to all the animals."""
    optimum, starts_at_best = best_optimum(problem.design, starts, seed, threads)
    model, habitat_fit = with_grounds(problem, problem.model(problem.design, optimum.coefficients))
    return Fit(model, problem, prepared, optimum, Convergence(optimum.converged, starts, starts_at_best), habitat_fit)


def bootstrapped(fit: Fit, count: int, seed: int, threads: int | None) -> Fit:
    """The fit with refits to resampled animals in its model, if it has enough animals to resample."""
    if len(fit.problem.animal_rows) < FEWEST_ANIMALS:
        return fit
    refits = in_threads(partial(fit.resampler, seed), range(count), threads, "Resampling animals")
    return replace(fit, model=fit.model.changed(bootstrap=refits))


def compare(*fits: Fit) -> pd.DataFrame:
    """AIC of several fits to the same steps, best first."""
    designs = [fit.problem.design for fit in fits]
    observed = [np.vstack(list(design.observed.values())) for design in designs]
    if not fits or not all(np.array_equal(values, observed[0]) for values in observed):
        raise HauloutError("AIC compares fits to the same tracks at the same step. These differ.")
    table = pd.DataFrame(
        {
            "model": [fit.model.spec.name for fit in fits],
            "log_likelihood": [fit.log_likelihood for fit in fits],
            "n_parameters": [fit.n_parameters for fit in fits],
            "aic": [fit.aic for fit in fits],
            "converged": [fit.convergence.converged for fit in fits],
        }
    )
    # Given states make a likelihood of states and steps together, which cannot be set against one of steps alone.
    given = pd.Series([design.known.tobytes() if design.spec.known else b"" for design in designs])
    above_best = table["aic"] - table["aic"].groupby(given).transform("min")
    table["delta_aic"] = above_best.where(given == given.mode()[0])
    return table.sort_values("delta_aic", ignore_index=True)
