"""The value of every term at every real fix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, unknown
from haulout.inference.model import terms
from haulout.inference.model.place import Place
from haulout.inference.model.spec import Spec, split_term
from haulout.inference.model.terms import Surroundings
from haulout.inference.reading.cells import numbers
from haulout.support.compiling import compiled

MOST_LEVELS = 30
MOST_MISSING = 0.2


@dataclass(frozen=True)
class Features:
    """Columns by name. A cycle or a category expands into several; a direction has a part along and across the step."""

    expansions: dict[str, list[str]]
    covariates: dict[str, np.ndarray]
    directions: dict[str, np.ndarray]
    notes: list[str]


def measure_features(
    spec: Spec,
    steps: pd.DataFrame,
    tracks: pd.DataFrame,
    place: Place,
    step_days: float,
    around: Surroundings,
    layers: list[str],
) -> Features:
    """Evaluate a model's terms along tracks. `layers` names the fields of `around`."""
    trip = steps["first"].cumsum()
    pose = np.zeros(len(steps), terms.POSE_FIELDS)
    lon = around.west + (steps["lon"] - around.west) % 360
    terms.set_pose(pose, place.lon, lon, steps["lat"], steps["heading"], steps["bearing"])
    pose["day"], pose["days"], pose["reach_km"] = steps["day"], steps["days"], steps["reach_km"]
    pose["left_day"] = place.day_of_season(steps["day"] - steps["days"])
    located = steps["lat"].notna().to_numpy()
    features = Features({}, {}, {}, [])

    def check_cover(name: str, missing: np.ndarray, rule: str) -> None:
        if missing.sum() > MOST_MISSING * located.sum():
            row = missing.argmax()
            raise HauloutError(
                f"'{name}' has no value at {missing.sum() / located.sum():.0%} of the positions, such as "
                f"{steps['lon'].iloc[row]:.2f},{steps['lat'].iloc[row]:.2f}. Use a layer that covers the tracks or, "
                "if its empty cells stand for a value, state it, as in missing=0."
            )
        if missing.any():
            features.notes.append(f"'{name}' has no value at {missing.sum():,} positions; {rule}.")

    for name in spec.covariates:
        subject = split_term(name)[1]
        expanded = [f"{name}.cos", f"{name}.sin"] if name in terms.CYCLES else [name]
        table = np.array(
            [terms.covariate_term(n, layers, place.travel_step_km, step_days) for n in expanded], terms.TERM
        )
        values = np.full((len(table), len(steps)), np.nan)
        if table["kind"][0] != terms.COLUMN and subject in tracks and "time" in tracks:
            features.notes.append(f"'{subject}' is the built-in term, not the column. Rename the column to use it.")
        if table["kind"][0] == terms.COLUMN:
            if subject in terms.CYCLES:
                raise HauloutError(f"'{subject}' is a cycle, and takes no function.")
            if subject not in tracks:
                raise unknown(
                    "covariate", subject, [*list(terms.COVARIATES)[:4], *terms.CYCLES, *layers, *tracks.columns]
                )
            given = _filled(tracks[subject], steps["animal_id"], subject)
            if tracks[subject].isna().any():
                features.notes.append(
                    f"'{subject}' is empty in {tracks[subject].isna().sum():,} rows; each takes the animal's last "
                    "value."
                )
            if given.dtype.kind not in "fiub":
                levels = _levels(name, given)
                features.expansions[name] = list(levels)
                features.covariates.update(levels)
                continue
            values[0] = given
        _covariates(table, pose, around, values)
        if table["kind"][0] == terms.LAYER:
            check_cover(name, np.isnan(values[0]) & located, "each takes the trip's last value")
        if np.isinf(values).any():
            raise HauloutError(f"'{name}' is infinite in some rows. A logarithm needs values above zero.")
        features.expansions[name] = expanded
        for part, column in zip(expanded, values, strict=True):
            features.covariates[part] = _filled(pd.Series(column), trip, name, steps["animal_id"]).to_numpy()

    bearing = (steps["heading"] - steps["turn"]).to_numpy()
    for name in spec.directions:
        pull = np.empty((2, len(steps)))
        _directions(*terms.direction_term(name, layers), pose, around, pull)
        if split_term(name)[0]:
            check_cover(name, np.isnan(pull).any(axis=0) & located, "it has no pull there")
        (east, north), sin, cos = pull, np.sin(bearing), np.cos(bearing)
        features.directions[name] = np.nan_to_num([east * sin + north * cos, east * cos - north * sin])
    return features


def _filled(values: pd.Series, groups: pd.Series, name: str, animals: pd.Series | None = None) -> pd.Series:
    """Carry values over their gaps, never from one group to another."""
    if values.notna().all():
        return values
    values = values.groupby(groups).ffill().groupby(groups).bfill()
    if values.isna().any():
        animal = (groups if animals is None else animals)[values.isna()].iloc[0]
        raise HauloutError(
            f"'{name}' has no value for a whole track of animal {animal}. Supply it, or leave the animal out."
        )
    return values


def _levels(name: str, values: pd.Series) -> dict[str, np.ndarray]:
    """An indicator for each level but the first in alphabetical order. Letter case makes no new level."""
    folded = values.astype(str).str.casefold()
    levels = sorted(folded.unique())
    if (numeric := numbers(values).notna()).mean() > 0.8:
        raise HauloutError(
            f"'{name}' holds numbers, but also '{values[~numeric].iloc[0]}'. Correct it, or leave it empty."
        )
    if split_term(name)[0] or not 2 <= len(levels) <= MOST_LEVELS:
        raise HauloutError(
            f"'{name}' holds text with {len(levels)} values. A category needs from 2 to {MOST_LEVELS}, and no function."
        )
    return {f"{name}={level}": (folded == level).to_numpy(float) for level in levels[1:]}


@compiled
def _covariates(table: np.ndarray, pose: np.ndarray, around: Surroundings, values: np.ndarray) -> None:
    for k in range(len(table)):
        for t in range(len(pose)):
            if table[k]["kind"] != terms.COLUMN:
                placed = table[k]["kind"] != terms.DISTANCE or pose[t]["lat"] == pose[t]["lat"]
                values[k, t] = terms.measure(table[k], pose[t], around) if placed else np.nan
            if values[k, t] == values[k, t]:
                values[k, t] = terms.transform(table[k], values[k, t])


@compiled
def _directions(kind: int, field: int, pose: np.ndarray, around: Surroundings, pull: np.ndarray) -> None:
    for t in range(len(pose)):
        pull[0, t], pull[1, t] = terms.direction(kind, field, pose[t], around)
