"""A fitted model, and its file."""

import datetime
import json
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from haulout.errors import HauloutError, reading, unknown
from haulout.inference.model.place import Place
from haulout.inference.model.spec import PRESETS, Spec
from haulout.inference.model.terms import CYCLES
from haulout.landscapes.rasters.layers import Layer
from haulout.support.settings import Settings
from haulout.support.times import spell_duration

FORMAT = 1
FEWEST_ANIMALS = 5  # for a statement about the population


class Range(Settings):
    """The values that a covariate took in the fitted data."""

    low: float
    mean: float
    high: float


class Trip(Settings):
    """An observed trip. `departed` is False if it was first seen at sea; `traits` are its per-animal covariates."""

    animal: str
    start: datetime.datetime
    departed: bool
    complete: bool
    bearing: float
    reach_km: PositiveFloat
    duration_days: NonNegativeFloat
    range_km: NonNegativeFloat
    ashore_days: NonNegativeFloat | None = None
    traits: dict[str, float | str] = {}


class Replicate(Settings):
    """A refit to resampled animals: how often each was drawn, in the order of the trips, and the coefficients."""

    counts: list[int]
    coefficients: dict[str, float]


class Model(Settings):
    """Everything needed to simulate a fitted model. See docs/outputs.md for the file's fields."""

    format: Literal[1] = 1
    spec: Spec
    coefficients: dict[str, float]
    ranges: dict[str, Range]
    step_days: PositiveFloat | None
    place: Place | None
    layers: dict[str, Layer] = {}
    trips: list[Trip] = []
    bearing_concentration: NonNegativeFloat = 0
    reach_spread: NonNegativeFloat = 0
    counts: list[int] | None = None
    bootstrap: list[Replicate] = Field(default=[], repr=False)
    credit: str = ""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        needed = []
        for name, state in self.spec.states.items():
            needed += [f"shape.{name}", *(f"heading.{name}.{term}" for term in state.heading)]
            for prefix, terms in [
                (f"step.{name}", state.step),
                *((f"switch.{name}.{to}", t) for to, t in state.to.items()),
            ]:
                needed += [f"{prefix}.{part}" for part in ["intercept", *self.expand(terms)]]
            needed += [f"initial.{name}"] * (self.spec.start is None and name != self.states[0])
        optional = [f"zero.{name}" for name in self.states]
        if missing := [name for name in needed if name not in self.coefficients]:
            raise HauloutError(f"the coefficient {missing[0]} is missing")
        if strange := [name for name in self.coefficients if name not in needed + optional]:
            raise unknown("coefficient", strange[0], needed)
        if absent := [name for name in self.expand(self.spec.covariates) if name not in self.ranges]:
            raise HauloutError(f"the range of {absent[0]} is missing")
        if self.place and not (self.trips and self.step_days):
            raise HauloutError("the trips or the step are missing")
        expected = len(self.animals), self.coefficients.keys()
        if self.place and any((len(r.counts), r.coefficients.keys()) != expected for r in self.bootstrap):
            raise HauloutError("the bootstrap does not match the model")
        return self

    @classmethod
    def load(cls, source: Any) -> "Model":
        """A model from its file, the folder of a fit, a `Fit`, or the name of the bundled model, "kerguelen"."""
        if isinstance(model := getattr(source, "model", source), Model):
            return model
        if not isinstance(source, str | Path):
            raise HauloutError(f"A fitted model is a file, a Fit or a Model, not {type(source).__name__}.")
        path = Path(source) / "model.json" if Path(source).is_dir() else Path(source)
        if source == "kerguelen" and not path.is_file():
            path = PRESETS / "kerguelen.json"
        with reading(path, "a haulout model"):
            values = json.loads(path.read_text(encoding="utf-8-sig"))
            if "format" not in values or "coefficients" not in values:
                raise HauloutError(f"{path}: this is not a model file. Use the model.json that fit writes.")
            if values["format"] > FORMAT:
                raise HauloutError(
                    f"{path}: it has format {values['format']}, from a newer haulout. Upgrade to read it."
                )
        return cls.parse(values, f"{path}: the model file is damaged")

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    @property
    def site(self) -> Place:
        """The place, which a model needs in order to be simulated."""
        if self.place is None:
            raise HauloutError(
                "This model was fitted to a table of steps, so it has no colony or dates to simulate from."
            )
        return self.place

    @property
    def step(self) -> float:
        """The step in days; 1 for a table of steps."""
        return self.step_days or 1.0

    @property
    def states(self) -> list[str]:
        return list(self.spec.states)

    @property
    def animals(self) -> list[str]:
        return list(dict.fromkeys(trip.animal for trip in self.trips))

    @property
    def observed(self) -> pd.DataFrame:
        """The fitted trips."""
        return pd.DataFrame([dict(trip) for trip in self.trips])

    @property
    def trip_weights(self) -> np.ndarray:
        """Each animal counts once, or as often as it was resampled, and its trips share that weight."""
        animal = pd.factorize(np.array([trip.animal for trip in self.trips]))[0]
        return (np.array(self.counts or 1) / np.bincount(animal))[animal]

    def expand(self, terms: list[str]) -> list[str]:
        """The columns that covariates stand for: two for a cycle, and one for each later level of a category."""
        return [
            part
            for term in terms
            for part in (
                [f"{term}.cos", f"{term}.sin"]
                if term in CYCLES
                else [n for n in self.ranges if n.startswith(f"{term}=")] or [term]
            )
        ]

    def refitted(self, refit: Replicate) -> "Model":
        """The model as refitted to resampled animals."""
        return self.changed(coefficients=refit.coefficients, counts=refit.counts, bootstrap=[])

    def with_coefficients(self, changes: dict[str, float]) -> "Model":
        """The model with some coefficients set, by name, to other values."""
        for name, value in changes.items():
            if name not in self.coefficients:
                raise unknown("coefficient", name, self.coefficients)
            if not np.isfinite(value):
                raise HauloutError(f"The coefficient {name} must be a finite number.")
        refits = [refit.changed(coefficients=refit.coefficients | changes) for refit in self.bootstrap]
        return self.changed(coefficients=self.coefficients | changes, bootstrap=refits)

    def __repr__(self) -> str:
        fitted = (
            f", fitted to {len(self.animals)} animals at steps of {spell_duration(self.step_days)}"
            if self.step_days
            else ""
        )
        return (
            f"Model '{self.spec.name}' with states {', '.join(self.states)} and {len(self.coefficients)} "
            f"coefficients{fitted}"
        )

    __str__ = __repr__
