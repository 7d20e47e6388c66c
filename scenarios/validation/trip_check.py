"""Observed trips beside simulated ones, both decoded by the same model, so that like is compared with like."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.fitting.fit import Fit
from haulout.inference.fitting.likelihood import Likelihood
from haulout.inference.fitting.problem import Problem
from haulout.inference.preparation.summaries import describe
from haulout.simulator.engine.building import make_world
from haulout.simulator.engine.departures import one_season
from haulout.simulator.results.simulation import Simulation

SEALS, DECODED_STEPS = 2000, 50_000


@dataclass(frozen=True, eq=False)
class Likeness:
    """A simulation from a fit, and the bouts decoded from both: `source`, `state` and `days`."""

    simulation: Simulation
    bouts: pd.DataFrame


def likeness(fit: Fit, threads: int | None = None) -> Likeness:
    """Simulate from a fit and decode the result. Raises HauloutError if the model cannot be simulated."""
    model = fit.model
    world = make_world(model, year=model.place and one_season(model)[1], threads=threads)
    assert fit.prepared is not None  # A model of a table of steps has no world.
    kept = int(np.clip(DECODED_STEPS * len(model.trips) / len(fit.states), 20, SEALS))
    simulation = Simulation.of(world, SEALS, 1, tracks=kept, threads=threads)
    traits = simulation.trips[["seal_id", *model.trips[0].traits]].rename(columns={"seal_id": "animal_id"})
    tracks = (
        simulation.tracks.drop(columns="state").merge(traits, on="animal_id").astype({"animal_id": str, "trip_id": str})
    )
    tracks = tracks[tracks.groupby("animal_id").cumcount() <= 2 * model.observed["duration_days"].max() / model.step]
    prepared = replace(
        fit.prepared,
        tracks=tracks.reset_index(drop=True),
        trips=describe(tracks, model.site.colony, fit.prepared.radius_km),
    )
    spec = model.spec.changed(
        fixed={}, shrinkage=None, known=model.spec.known if model.spec.known == "partial-sum" else None
    )
    problem = Problem.of(prepared, spec, model.layers, place=model.site)
    likelihood = Likelihood(problem.design)
    # Waits at a coast are steps of zero, which the real tracks may not have had.
    if not np.isfinite(likelihood(np.array([model.coefficients.get(name, -6.0) for name in problem.design.names]))[0]):
        raise HauloutError("The simulated tracks could not be decoded.")
    decoded = {
        "observed": (fit.states["state"].cat.codes.to_numpy(), fit.problem),
        "simulated": (likelihood.decode(), problem),
    }
    tables = []
    for source, (codes, own) in decoded.items():
        starts = np.flatnonzero((np.diff(codes, prepend=-1) != 0) | own.steps["first"])
        tables.append(
            pd.DataFrame(
                {
                    "source": source,
                    "state": np.array(model.states)[codes[starts]],
                    "days": np.diff(starts, append=len(codes)) * model.step,
                }
            )
        )
    return Likeness(simulation, pd.concat(tables, ignore_index=True))
