"""Labelling tracks as intensive or extensive search, and gathering the labels into bouts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.classifiers import search_indices
from haulout.inference.classifiers.partial_sum import (
    best_epsilon,
    intensity,
    partial_sum,
    rising,
    sensitivity,
    structure_test,
)
from haulout.inference.preparation.cleaning import clean
from haulout.inference.preparation.regular import choose_step, regularise
from haulout.inference.preparation.steps import moves
from haulout.inference.reading.fixes import read_fixes
from haulout.inference.reading.reasons import audit, leave_out
from haulout.landscapes.sphere import RADIUS_KM, distance_km, lon_lat, unit_vectors
from haulout.options.commands import SCALE_OPTIONS, ClassifyOptions, Method
from haulout.support.findings import Result, counted
from haulout.support.times import days_since_1970, parse_duration

FEWEST_STEPS = 8
WINDOW = 9


@dataclass(frozen=True, repr=False, eq=False)
class Classified(Result):
    """Tracks labelled by search mode.

    Attributes
    ----------
    modes
        Each fix with the `mode` of the step that it begins, the method's `index` (for the partial sum, the sum) and
        any `turning_point`.
    bouts
        Each bout's start, end, centre, path length and radius.
    animals
        Each animal's number of transitions and, for the partial sum, the p-value of the test for structure.
    sensitivity
        For the partial sum, how the labels depend on epsilon.
    """

    modes: pd.DataFrame
    bouts: pd.DataFrame
    animals: pd.DataFrame
    sensitivity: pd.DataFrame
    audit: pd.DataFrame
    settings: dict[str, Any]

    @property
    def summary(self) -> dict[str, Any]:
        plain = self.animals.loc[self.animals["transitions"] == 0, "animal_id"]
        share = float((self.modes["mode"] == "intensive").sum() / max(self.modes["mode"].count(), 1))
        return self.settings | {
            "animals": len(self.animals),
            "bouts": len(self.bouts),
            "intensive_share": share,
            "no_transitions_found": list(plain),
        }

    @property
    def headline(self) -> list[str]:
        figures = self.summary
        lines = [
            f"{counted(len(self.bouts), 'bout')} in {self.bouts['animal_id'].nunique()} of "
            f"{counted(len(self.animals), 'animal')}; {figures['intensive_share']:.0%} of labelled fixes are in "
            f"intensive search ({', '.join(f'{key} {value}' for key, value in self.settings.items())})."
        ]
        if plain := figures["no_transitions_found"]:
            lines.append(
                f"No transitions found for: {', '.join(plain)}. Their fixes have no mode; --level 1 labels them anyway."
            )
        if short := sorted(set(self.audit.loc[self.audit["reason"] == "animal has too few fixes", "animal_id"])):
            lines.append(f"Too short to use: {', '.join(short)}.")
        return lines

    @property
    def main_table(self) -> pd.DataFrame:
        return self.animals


def classify_tracks(options: ClassifyOptions) -> Classified:
    """Label tracks. Argos fixes are filtered to a regular step; GPS fixes keep their times unless given a step."""
    method, statistic, epsilon, level = options.method, options.statistic, options.epsilon, options.level
    window, radius_km, step, seed = options.window, options.radius_km, options.step, options.seed
    applies = SCALE_OPTIONS[method]
    fixes = read_fixes(getattr(options.tracks, "tracks", options.tracks), options)
    rows = _steps(fixes, step)
    records = [record for _, record in rows[rows["speed"].notna()].groupby("animal_id", sort=False)]
    table, chances = pd.DataFrame(), [np.nan] * len(records)
    settings: dict[str, Any] = {"method": method}
    if method == "partial-sum":
        values = [intensity(record["speed"].to_numpy(), record["turn"].to_numpy(), statistic) for record in records]
        sums = [partial_sum(own, record["days"].to_numpy()) for own, record in zip(values, records, strict=True)]
        # Weights make a few long steps look like structure, so epsilon and the test go by the unweighted sums.
        even = [partial_sum(own) for own in values]
        table = sensitivity(even, epsilon)
        epsilon = int(epsilon or 0) or best_epsilon(table)
        settings |= {"statistic": statistic, "epsilon": epsilon, "level": level}
        chances = [structure_test(own, epsilon, np.random.default_rng(seed)) for own in even]
        labels = [rising(own, epsilon) for own in sums]
        indices = [own[:-1] * (-1 if statistic == "speed" else 1) for own in sums]
    else:
        indices, settings[applies] = _indices(records, method, window or WINDOW, radius_km)
        labels = [index > 0 if method == "moving-average" else search_indices.two_groups(index) for index in indices]

    found = [np.diff(own).any() and not chance > level for own, chance in zip(labels, chances, strict=True)]
    stepped = np.concatenate([record.index for record in records])
    codes = np.concatenate([own if real else np.full(len(own), -1) for own, real in zip(labels, found, strict=True)])
    codes = (
        pd.Series(codes, stepped, float)
        .reindex(rows.index)
        .groupby(rows["animal_id"])
        .ffill()
        .groupby(rows["animal_id"])
        .bfill()
    )
    change = codes.groupby(rows["animal_id"]).diff()
    modes = rows[["animal_id", "time", "lon", "lat"]].assign(
        mode=codes.map({0: "extensive", 1: "intensive"}),
        index=pd.Series(np.concatenate(indices), stepped),
        turning_point=change.map({1: "entering intensive", -1: "leaving intensive"}),
    )
    transitions = change.abs().groupby(rows["animal_id"], sort=False).sum().astype(int)
    animals = transitions.rename("transitions").reset_index().assign(p_value=chances)
    bout = (change.ne(0) | rows["days"].shift().isna()).cumsum()  # A gap or the end of a trip also ends a bout.
    bouts = _bouts(
        modes.assign(step_km=rows["step_km"], days=rows["days"], bout=bout)[(codes >= 0) & rows["days"].notna()]
    )
    return Classified(modes.reset_index(drop=True), bouts, animals, table, audit(fixes), settings)


def _steps(fixes: pd.DataFrame, step: Any) -> pd.DataFrame:
    """Positions with the speed, turn and duration of the step that each begins."""
    cleaned = clean(fixes)
    rows, by = cleaned.fixes, ["animal_id", "trip_id"] if "trip_id" in fixes else ["animal_id"]
    step = (
        choose_step(cleaned, 0)
        if step is None and (cleaned.regular or (rows["quality"] != "G").any())
        else step and parse_duration(step, "step")
    )
    if step:
        rows = regularise(cleaned, step)
    else:
        leave_out(fixes, rows.duplicated(["animal_id", "time"]), "same time as a better fix")
        rows = rows.drop_duplicates(["animal_id", "time"])
    rows = rows[[*(column for column in by if column in rows), "time", "lon", "lat"]].reset_index(drop=True)
    rows = rows.join(moves(rows, [column for column in by if column in rows]))
    day = days_since_1970(rows["time"])
    rows["days"] = np.where(rows["step_km"].notna(), np.roll(day, -1) - day, np.nan)
    rows.loc[rows["days"] > cleaned.sampling.long_gap_days(step or 0), ["step_km", "turn", "days"]] = np.nan
    rows["speed"] = rows["step_km"] / rows["days"]
    rows = rows[(rows["speed"].groupby(rows["animal_id"]).transform("count") >= FEWEST_STEPS) & rows["lon"].notna()]
    leave_out(fixes, ~fixes["animal_id"].isin(rows["animal_id"].unique()), "animal has too few fixes")
    if rows.empty:
        raise HauloutError(f"No animal has the {FEWEST_STEPS} steps that classifying needs.")
    return rows.assign(next_lon=rows["lon"].shift(-1), next_lat=rows["lat"].shift(-1))


def _indices(
    records: list[pd.DataFrame], method: Method, window: int, radius_km: float | None
) -> tuple[list[np.ndarray], float]:
    """Each record's index, and the window or radius used. Steps are laid end to end, so gaps take no time."""
    if method == "moving-average":
        return [search_indices.moving_average(record["speed"].to_numpy(), window) for record in records], window
    paths = []
    for record in records:
        hops = unit_vectors(record["next_lon"], record["next_lat"]) - unit_vectors(record["lon"], record["lat"])
        paths.append((np.vstack([np.zeros(3), RADIUS_KM * hops.cumsum(axis=0)]), np.append(0, record["days"].cumsum())))
    if method == "fractal":
        return [search_indices.fractal_dimension(points, window) for points, _ in paths], window
    steps = pd.concat(records)
    radius_km = radius_km or float(f"{search_indices.passage_radius(paths, steps['step_km'].mean()):.3g}")
    # A return counts if the animal was away for less than the time to cross the circle at its mean speed.
    absence = 2 * radius_km * steps["days"].sum() / (steps["step_km"].sum() or 1) if method == "residence-time" else 0.0
    return [search_indices.passage_time(points, day, radius_km, absence) for points, day in paths], radius_km


def _bouts(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(end=rows["time"] + pd.to_timedelta(rows["days"], unit="D").dt.round("s"))
    bouts = rows.groupby("bout").agg(
        animal_id=("animal_id", "first"),
        mode=("mode", "first"),
        start=("time", "first"),
        end=("end", "last"),
        steps=("step_km", "count"),
        path_km=("step_km", "sum"),
    )
    lon, lat = lon_lat(
        pd.DataFrame(unit_vectors(rows["lon"], rows["lat"]), rows.index).groupby(rows["bout"]).sum().to_numpy()
    )
    own = bouts.index.get_indexer(pd.Index(rows["bout"]))
    radius = distance_km(lon[own], lat[own], rows["lon"], rows["lat"]).groupby(rows["bout"]).max()
    days = (bouts["end"] - bouts["start"]) / pd.Timedelta(days=1)
    return bouts.assign(duration_days=days, lon=lon, lat=lat, radius_km=radius).reset_index(drop=True)
