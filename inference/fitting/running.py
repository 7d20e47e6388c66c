"""Running a fit: from the options to the fitted model, its refits and its rivals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.fitting.findings import Convergence
from haulout.inference.fitting.fit import Fit
from haulout.inference.fitting.grounds.fitting import with_grounds
from haulout.inference.fitting.imputation import drawn_fits, pooled, posterior_of
from haulout.inference.fitting.problem import Problem
from haulout.inference.fitting.search.starts import best_optimum
from haulout.inference.model.fitted import FEWEST_ANIMALS, Resample
from haulout.inference.model.spec import Spec
from haulout.inference.preparation.preparing import Prepared, prepare_tracks
from haulout.inference.reading.colony_files import stated_colonies
from haulout.inference.reading.step_tables import with_stream_values
from haulout.options.commands import FitOptions
from haulout.support.settings import listed
from haulout.support.threads import in_threads, progress

BOOTSTRAP = 200  # refits by default
STARTS = (20, 60)  # By default, the second number is tried if only one of the first reaches the best optimum.


@progress("Fitting")
def fit_tracks(options: FitOptions) -> Fit:
    return fit_prepared(prepared_for(options), options)


def prepared_for(options: FitOptions) -> Prepared | None:
    """The trips to fit, or None for a table of steps. What would be refused after a slow fit is refused here."""
    streams = _specs(options)[0].streams
    prepared = None
    if not options.from_steps:
        prepared = prepare_tracks(options.tracks, stated_colonies(options), options).with_streams(streams)
    if options.imputations:
        posterior_of(prepared)
    return prepared


def fit_prepared(prepared: Prepared | None, options: FitOptions) -> Fit:
    """Fit the first model in full, and any others for their AIC."""
    specs = _specs(options)
    if prepared is None:
        table = with_stream_values(listed(options.tracks)[0], specs[0].streams)
        problems = [Problem.of_steps(table, spec, options.species) for spec in specs]
    else:
        problems = [Problem.of(prepared, spec, options.layers, options.land) for spec in specs]
    fit, *others = (
        fit_problem(problem, prepared, starts=options.starts, seed=options.seed, threads=options.threads)
        for problem in problems
    )
    if others:
        fit = replace(fit, comparison=compare(fit, *others))
    drawn = []
    if options.imputations:
        drawn = drawn_fits(fit, options.imputations, options.seed, options.threads)
        fit = pooled(fit, drawn)
    bootstrap = BOOTSTRAP if options.bootstrap is None else options.bootstrap
    fit = bootstrapped(fit, bootstrap, options.seed, options.threads, drawn)
    # Nothing more will be refitted, so the layers are let go. They can take gigabytes, and simulating loads its own.
    return replace(fit, problem=replace(fit.problem, waters={}), habitat_fit=None)


def _specs(options: FitOptions) -> list[Spec]:
    """The models, each with any streams that the options add."""
    stated = [Spec.of(source) for source in listed(options.model)]
    first, *others = (spec.changed(streams=spec.streams | (options.streams or {})) for spec in stated)
    if any(other.streams != first.streams for other in others):
        raise HauloutError("AIC compares models of the same data, but these differ in their streams. Fit them apart.")
    if not first.streams and (options.stream_file is not None or options.event_file is not None):
        raise HauloutError("The model has no streams, so that file would go unused. Add one: --stream dive=bernoulli.")
    return [first, *others]


def fit_problem(
    problem: Problem, prepared: Prepared | None, *, starts: int | None, seed: int, threads: int | None
) -> Fit:
    """Fit to all the animals."""
    prepared = prepared and prepared.with_streams(problem.design.spec.streams)
    for tried in (starts,) if starts else STARTS:
        optimum, starts_at_best = best_optimum(problem.design, tried, seed, threads)
        if starts_at_best > 1:
            break
    model, habitat_fit = with_grounds(problem, problem.model(problem.design, optimum.coefficients), optimum.effects)
    convergence = Convergence(optimum.converged, tried, starts_at_best, seed)
    return Fit(model, problem, prepared, optimum, convergence, habitat_fit)


def bootstrapped(fit: Fit, count: int, seed: int, threads: int | None, drawn: Sequence[Fit] = ()) -> Fit:
    """The fit with refits to resampled animals in its model, if it has enough animals to resample.

    The refits take turns among any fits to `drawn` tracks. They keep the grounds of the fit itself.
    """
    if len(fit.problem.animal_rows) < FEWEST_ANIMALS:
        return fit
    resamplers = [
        replace(
            one.resampler, fitted=fit.model.changed(coefficients=one.model.coefficients), habitat_fit=fit.habitat_fit
        )
        for one in drawn or [fit]
    ]

    def resample(number: int) -> Resample:
        return resamplers[number % len(resamplers)](seed, number)

    refits = in_threads(resample, range(count), threads, "Resampling animals")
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
