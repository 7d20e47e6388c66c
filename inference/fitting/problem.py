"""Tracks and a model, set up once so that they can be fitted, resampled and held out cheaply."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.classifiers.labelling import trip_labels
from haulout.inference.fitting.design import Design
from haulout.inference.fitting.features import measure_features
from haulout.inference.fitting.optimise import climb
from haulout.inference.model.fitted import Model, Range, Replicate, Trip
from haulout.inference.model.place import Place, season_start, surroundings
from haulout.inference.model.spec import Spec, split_term
from haulout.inference.model.terms import COVARIATES, CYCLES, DIRECTIONS
from haulout.inference.model.trip_kernels import plan_spreads
from haulout.inference.preparation.preparing import Prepared
from haulout.inference.preparation.steps import steps_of
from haulout.inference.reading.step_tables import read_steps
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import check_dates

BUILT_IN = {*COVARIATES, *CYCLES, *DIRECTIONS, "coast"}


@dataclass(frozen=True, eq=False)
class Problem:
    """`template` is the model without its coefficients. `tracks` and `steps` share the design's rows."""

    design: Design
    tracks: pd.DataFrame
    steps: pd.DataFrame
    template: Model
    notes: list[str]

    @classmethod
    def of(
        cls,
        prepared: Prepared,
        spec: Spec,
        layers: dict[str, Any] | None = None,
        land: Any = None,
        place: Place | None = None,
    ) -> "Problem":
        """Set up prepared trips. `place` is taken from the trips unless it is given."""
        named = {name: Layer.of(layer) for name, layer in (layers or {}).items()}
        for name in named:
            if name in BUILT_IN or not name.isidentifier():
                raise HauloutError(f"'{name}' cannot name a layer. Use one word that is not a built-in term.")
        spec, tracks = spec.with_layers(list(named)), prepared.tracks
        steps = steps_of(tracks, prepared.trips, prepared.step_days)
        place = place or _place(prepared, steps).with_land(land)
        days = steps["day"].min(), steps["day"].max()
        ocean = place.ocean() if spec.uses("home") or spec.uses("coast") else None
        around = surroundings(place, ocean, list(named.values()), days)
        for i, name in enumerate(named):
            check_dates(around.fields, i + 1, name, *days, "The tracks")
        features = measure_features(spec, steps, tracks, place, prepared.step_days, around, ["coast", *named])
        if spec.shrinkage and not np.any(features.covariates.get("near(coast)", True)):
            spec = spec.without("near(coast)")  # These animals never come near another shore.
        design = Design.of(spec, steps, features, _known(spec, tracks, steps))
        trips = _trips(
            prepared, [c for term in spec.covariates if (c := split_term(term)[1]) not in {*BUILT_IN, *named}]
        )
        template = Model.model_construct(
            spec=spec, step_days=prepared.step_days, place=place, layers=named, trips=trips
        )
        return cls(design, tracks, steps, template, features.notes)

    @classmethod
    def of_steps(cls, source: Any, spec: Spec) -> "Problem":
        """Set up a table of steps and turns, which has no places or dates."""
        tracks, steps, supported = read_steps(source)
        for term in spec.covariates + spec.directions:
            if split_term(term)[1] in BUILT_IN - supported:
                raise HauloutError(
                    f"The model '{spec.name}' uses '{term}', which this table of steps cannot give. Add the column "
                    "(turn_to_colony, colony_km or days), or choose a model such as two-state."
                )
        fast = float(steps["step_km"].quantile(0.85)) or 1.0
        place = Place(
            lon=0, lat=0, range_km=1e3, travel_step_km=fast, coast_reach_km=1, home_radius_km=1, season_start=0
        )
        step_days = float(np.nan_to_num(steps["days"].diff().median(), nan=1))
        features = measure_features(spec, steps, tracks, place, step_days, surroundings(place, None, [], None), [])
        design = Design.of(spec, steps, features, _known(spec, tracks, steps))
        return cls(design, tracks, steps, Model.model_construct(spec=spec, step_days=None, place=None), features.notes)

    @cached_property
    def animal_rows(self) -> list[np.ndarray]:
        return list(self.steps.groupby(pd.factorize(self.steps["animal_id"])[0]).indices.values())

    def model(self, coefficients: np.ndarray, design: Design | None = None, counts: np.ndarray | None = None) -> Model:
        """The model with these coefficients, fitted to all animals or to `counts` of each."""
        design = design or self.design
        values = {name: design.features[column] for name, column in design.columns.items()}
        model = self.template.changed(
            coefficients=dict(zip(design.names, coefficients.tolist(), strict=True)),
            ranges={name: Range(low=v.min(), mean=v.mean(), high=v.max()) for name, v in values.items()},
            counts=None if counts is None else counts.tolist(),
        )
        return model.changed(**plan_spreads(model)) if model.trips else model

    def subset(self, counts: np.ndarray) -> Design:
        """The design with each animal repeated as often as `counts` says."""
        return self.design.take(
            np.concatenate([self.animal_rows[a] for a in np.repeat(np.arange(len(counts)), counts)])
        )

    def resample(self, start: np.ndarray, seed: int, replicate: int) -> Replicate:
        """Draw animals with replacement and refit."""
        animals, rng = len(self.animal_rows), np.random.default_rng([seed, replicate])
        levels = [column for name, column in self.design.columns.items() if "=" in name]
        for _ in range(100):  # A draw that lacks some category could not estimate its effect, so it is drawn again.
            counts = np.bincount(rng.integers(animals, size=animals), minlength=animals)
            design = self.subset(counts)
            if np.ptp(design.features[levels], axis=1).all():
                break
        values = climb(design, start).coefficients.tolist()
        return Replicate(counts=counts.tolist(), coefficients=dict(zip(design.names, values, strict=True)))


def _place(prepared: Prepared, steps: pd.DataFrame) -> Place:
    trips, fast = prepared.trips, steps["step_km"][steps["step_km"] > 0].quantile(0.85)
    if not fast > 0:
        raise HauloutError("The tracks have no two positions in a row that differ. Try a longer step.")
    return Place(
        lon=prepared.colony[0],
        lat=prepared.colony[1],
        range_km=_rounded(trips["range_km"].max()),
        travel_step_km=_rounded(fast),
        coast_reach_km=_rounded(prepared.radius_km),
        home_radius_km=_rounded(min(fast / 2, prepared.radius_km)),
        season_start=season_start(trips["start"][trips["departed"] | ~trips["departed"].any()]),
    )


def _rounded(km: float) -> float:
    return float(f"{km:.2g}")


def _known(spec: Spec, tracks: pd.DataFrame, steps: pd.DataFrame) -> pd.Series | None:
    if spec.known == "partial-sum":
        return trip_labels(steps)
    if spec.known and spec.known not in tracks:
        raise HauloutError(f"The tracks have no column '{spec.known}' of known states.")
    return tracks[spec.known] if spec.known else None


def _trips(prepared: Prepared, columns: list[str]) -> list[Trip]:
    """The observed trips, each with those of the columns that never change within a trip."""
    tracks = prepared.tracks
    given = tracks[list(dict.fromkeys(columns))].apply(
        lambda c: c if c.dtype.kind == "f" else c.astype("string").str.casefold()
    )
    given = given.groupby(tracks["animal_id"]).ffill().groupby(tracks["animal_id"]).bfill()
    by_trip = given.groupby([tracks["animal_id"], tracks["trip_id"]], sort=False)
    steady = [column for column in given if by_trip[column].nunique().max() == 1]
    traits = by_trip.first()[steady].to_dict("records") if steady else [{}] * len(prepared.trips)
    table = prepared.trips.rename(columns={"animal_id": "animal"}).round(
        dict.fromkeys(["bearing", "reach_km", "duration_days", "range_km"], 4)
    )
    records = table[[name for name in Trip.model_fields if name != "traits"]].astype(object).where(table.notna(), None)
    return [Trip(**record, traits=own) for record, own in zip(records.to_dict("records"), traits, strict=True)]
