"""What a fit says about itself."""

from dataclasses import dataclass

import numpy as np

from haulout.inference.model.fitted import FEWEST_ANIMALS, Model
from haulout.inference.model.parts.life import CLEAR_RHYTHM, tagged_fidelity
from haulout.inference.model.trips import trip_weights
from haulout.support.findings import Caution, Finding, counted
from haulout.support.times import spell_duration


@dataclass(frozen=True)
class Fitted(Finding):
    model: str
    log_likelihood: float
    n_parameters: float

    def __str__(self) -> str:
        return f"Model '{self.model}': log-likelihood {self.log_likelihood:.2f} with {self.n_parameters:g} parameters."


@dataclass(frozen=True)
class Convergence(Finding):
    converged: bool
    starts: int
    starts_at_best: int
    seed: int

    @property
    def caution(self) -> bool:
        return not self.converged or self.starts_at_best == 1

    def __str__(self) -> str:
        reached = f"{self.starts_at_best} of {counted(self.starts, 'start')} reached the best optimum"
        if not self.converged:
            return f"The fit did not converge, so do not rely on it ({reached}). Try a simpler model or a longer step."
        if self.starts_at_best == 1:
            return f"The fit converged, but only {reached}. Use more starts to be sure of it."
        return f"The fit converged: {reached}."


@dataclass(frozen=True)
class SmoothFreedom(Finding):
    """The effective degrees of freedom of each smooth."""

    freedom: dict[str, float]

    def __str__(self) -> str:
        smooths = ", ".join(f"{name} {freedom:.1f}" for name, freedom in self.freedom.items())
        return f"Degrees of freedom chosen for the smooths, where a straight line has 1: {smooths}."


@dataclass(frozen=True)
class StaysAshore(Finding):
    stays: int
    mean_days: float
    follows_time_of_day: bool

    def __str__(self) -> str:
        rhythm = " Its length depends on the time of day." if self.follows_time_of_day else ""
        return (
            f"The mean stay ashore between trips is {spell_duration(self.mean_days)}, from "
            f"{counted(self.stays, 'stay')}.{rhythm}"
        )


@dataclass(frozen=True)
class Fidelity(Finding):
    """`interval` is at 95%, if most of the resamples of the animals have enough pairs of trips."""

    estimate: float
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        interval = " ({:z.2f} to {:z.2f})".format(*self.interval) if self.interval else ""
        return (
            f"Fidelity is {self.estimate:z.2f}{interval}, where 1 means that an animal goes back to its last grounds, "
            "and 0 that it keeps no nearer to them than other animals do."
        )


@dataclass(frozen=True)
class StatesOutOfOrder(Caution):
    slow_to_fast: list[str]

    def __str__(self) -> str:
        return f"The states are not in their stated order, slow to fast ({', '.join(self.slow_to_fast)})."


@dataclass(frozen=True)
class MeanNotReached(Caution):
    state: str
    seen_km: float

    def __str__(self) -> str:
        return (
            f"Steps in {self.state} lean so hard on the last that they never settle to that state's own mean. They "
            f"average {self.seen_km:.3g} km, so do not quote its step_mean_km or step_sd_km."
        )


@dataclass(frozen=True)
class SwitchNeverSeen(Caution):
    switch: str

    def __str__(self) -> str:
        return f"{self.switch} is at its boundary: the switch is never seen."


@dataclass(frozen=True)
class Undetermined(Caution):
    coefficient: str
    at_boundary: bool

    def __str__(self) -> str:
        cause = "at its boundary" if self.at_boundary else "not identified by these data"
        return f"{self.coefficient} is {cause}."


@dataclass(frozen=True)
class NoClearTurn(Caution):
    state: str

    def __str__(self) -> str:
        return f"The concentration of {self.state} is near its boundary of 0, so it has no clear mean turn."


@dataclass(frozen=True)
class NoBootstrap(Caution):
    animals: int

    def __str__(self) -> str:
        return f"With fewer than {FEWEST_ANIMALS} animals there is no bootstrap: intervals describe only these."


@dataclass(frozen=True)
class ModelsCompared(Finding):
    """Each model's AIC above the best, from the best on."""

    delta_aic: list[tuple[str, float]]

    def __str__(self) -> str:
        return f"AIC above the best: {', '.join(f'{model} {delta:.1f}' for model, delta in self.delta_aic)}."


@dataclass(frozen=True)
class LayerGaps(Finding):
    term: str
    positions: int
    is_direction: bool

    def __str__(self) -> str:
        rule = "it has no pull there" if self.is_direction else "each takes the trip's last value"
        return f"'{self.term}' has no value at {self.positions:,} positions; {rule}."


@dataclass(frozen=True)
class ColumnGaps(Finding):
    column: str
    rows: int

    def __str__(self) -> str:
        return f"'{self.column}' is empty in {self.rows:,} rows; each takes the animal's last value."


@dataclass(frozen=True)
class ColumnHidden(Caution):
    column: str

    def __str__(self) -> str:
        return f"'{self.column}' is the built-in term, not the column. Rename the column to use it."


@dataclass(frozen=True)
class LayerLevel(Finding):
    layer: str
    depth: float
    is_top: bool

    def __str__(self) -> str:
        if self.is_top:
            return f"The layer '{self.layer}' is read at the surface (depth {self.depth:g}). Set depth= for another."
        return f"The layer '{self.layer}' is read at depth {self.depth:g}."


@dataclass(frozen=True)
class InlandWater(Caution):
    def __str__(self) -> str:
        return (
            "The tracks lie on what the coastline calls land, so the area round them is taken for a lake, and "
            "simulated animals stay in it. Give its true shore with --land, or use --land none for birds."
        )


def life_findings(model: Model, tail: float) -> list[Finding]:
    """What the animals did between trips, if they made several. An interval leaves a `tail` of refits off each end."""
    trips, life = model.trips, model.life
    findings: list[Finding] = []
    if life.stay_days is not None:
        stays = sum(trip.ashore_days is not None for trip in trips)
        findings.append(StaysAshore(stays, life.stay_days, life.rhythm >= CLEAR_RHYTHM))
    if life.fidelity is not None:
        weights = np.reshape([trip_weights(trips, refit.counts) for refit in model.bootstrap], (-1, len(trips)))
        refits = tagged_fidelity(trips, weights)
        has_interval = np.isfinite(refits).sum() > len(refits) / 2
        interval = tuple(np.nanquantile(refits, [tail, 1 - tail]).tolist()) if has_interval else None
        findings.append(Fidelity(life.fidelity, interval))
    return findings
