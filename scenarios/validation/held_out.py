"""Leaving animals out in turn, to learn whether a model's map predicts animals that it never saw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from haulout.errors import HauloutError, check_count
from haulout.inference.fitting.fit import best_optimum
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.fitted import FEWEST_ANIMALS
from haulout.inference.model.spec import Spec
from haulout.inference.preparation.preparing import Prepared
from haulout.scenarios.study.observed import observed_visits
from haulout.scenarios.validation.scoring import Scorer
from haulout.simulator.engine.building import make_world
from haulout.simulator.engine.departures import one_season
from haulout.simulator.engine.population import run
from haulout.simulator.engine.simulator import World
from haulout.simulator.results.maps import AREA_SHARES
from haulout.simulator.results.simulation import with_dates
from haulout.simulator.results.visits import Outing, zone_figures
from haulout.support.findings import Result, counted
from haulout.support.threads import in_threads

MOST_FOLDS, STARTS = 20, 4
KERNEL, DISTANCE = "kernel map", "distance map"


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """Scores of maps on held-out animals.

    Attributes
    ----------
    scores
        For each map, the first being the model's: its mean log density, its gain over the kernel map and the same
        month by month, each with a standard error over animals; and the share of fixes inside its 50% and 95% areas.
    animals
        Each animal's own scores.
    arrivals
        Each held-out trip's first arrival in each zone, beside the prediction.
    """

    scores: pd.DataFrame
    animals: pd.DataFrame
    arrivals: pd.DataFrame
    prepared: Prepared
    folds: int

    @property
    def verdict(self) -> str:
        animals = self.animals["animal_id"].nunique()
        if animals < FEWEST_ANIMALS:
            return (
                f"With {counted(animals, 'animal')}, there are too few to tell whether this model beats a kernel map."
            )
        gain, error = self.scores.loc[0, ["gain", "gain_se"]]
        margin = special.stdtrit(animals - 1, 0.975) * error
        figures = f"{gain:+.2f} in mean log density (95% interval {gain - margin:+.2f} to {gain + margin:+.2f})"
        if abs(gain) > margin:
            return (
                f"On animals left out, this model {'beats' if gain > 0 else 'is worse than'} a kernel map of the "
                f"tracks: {figures}."
            )
        side = "better" if gain > 0 else "worse"
        return (
            f"On animals left out, this model scores {side} than a kernel map, but these data cannot separate them: "
            f"{figures}."
        )

    @property
    def summary(self) -> dict[str, Any]:
        return self.prepared.summary | {
            "folds": self.folds,
            "verdict": self.verdict,
            "scores": self.scores.to_dict("records"),
        }

    @property
    def headline(self) -> list[str]:
        if self.scores.empty:
            return [self.verdict]
        inside = self.scores.loc[0, ["inside_50", "inside_95"]]
        return [
            self.verdict,
            "Of the held-out fixes, {:.0%} lie inside its 50% area and {:.0%} inside its 95% area.".format(*inside),
        ]

    @property
    def main_table(self) -> pd.DataFrame:
        return self.scores


def validate_trips(
    prepared: Prepared,
    spec: Spec,
    *,
    layers: Any,
    land: Any,
    seals: int,
    seed: int,
    threads: int | None,
    **options: Any,
) -> Validation:
    """Refit and simulate without each fold of animals, and score the maps on that fold."""
    check_count("seals", seals)
    names = prepared.trips["animal_id"].unique()
    if len(names) < 2:
        scores = pd.DataFrame(columns=["map", "score", "se", "gain", "gain_se"])
        return Validation(scores, pd.DataFrame({"animal_id": names}), pd.DataFrame(), prepared, 0)
    folds = (
        np.arange(len(names)) if len(names) <= MOST_FOLDS else np.random.default_rng(seed).permutation(len(names)) % 10
    )
    problems = [Problem.of(prepared, spec, layers, land)]
    if spec.name != "michelot":
        problems.append(Problem.of(prepared, Spec.of("michelot"), land=land))
    whole = [problem.model(best_optimum(problem.design, STARTS, seed, threads)[0].coefficients) for problem in problems]
    world = make_world(whole[0], threads=threads, **options)
    worlds = [world, *(World.build(model, world.ocean, departures=world.departures) for model in whole[1:])]
    scorer = Scorer.of(
        world.ocean,
        prepared.tracks,
        folds,
        prepared.trips.groupby("animal_id", sort=False)["range_km"].max().to_numpy(),
    )

    def hold_out(task: tuple[int, int]) -> tuple[np.ndarray, pd.DataFrame]:
        which, fold = task
        counts = (folds != fold).astype(int)
        try:
            design = problems[which].subset(counts)
            refit = worlds[which].with_fit(
                problems[which].model(best_optimum(design, STARTS, seed, 1)[0].coefficients, design, counts)
            )
        except HauloutError as error:
            raise HauloutError(f"Without {', '.join(names[folds == fold])}: {error}") from None
        outing = Outing(refit, run(refit, seals, seed, stream=f"fold {fold}", threads=1))
        zones = pd.DataFrame({"fold": fold, "zone": refit.zones.names, **zone_figures([outing], len(refit.zones))})
        return scorer.read_map(outing.run.tallies.use, fold), zones

    count = folds.max() + 1
    results = in_threads(
        hold_out, [(i, fold) for i in range(len(worlds)) for fold in range(count)], threads, "Leaving animals out"
    )
    maps, extras = {}, {}
    for i, model in enumerate(whole):
        read = np.empty((len(scorer.fold), 3))
        for fold in range(count):
            read[scorer.fold == fold] = results[i * count + fold][0]
        maps[model.spec.name] = scorer.scores(read[:, :2])
        inside = scorer.by_animal(read[:, 2:] < AREA_SHARES).mean(axis=0)
        extras[model.spec.name] = {"inside_50": inside[0], "inside_95": inside[1]}
    for name, rival in ((KERNEL, scorer.kernel_map), (DISTANCE, scorer.distance_map)):
        maps[name], bandwidth = rival()
        extras[name] = {"bandwidth_km": bandwidth}

    arrivals = pd.DataFrame()
    if len(world.zones):
        predicted = pd.concat([zones for _, zones in results[:count]]).filter(regex="^(fold|zone|visit_share|arrival_)")
        seen = observed_visits(prepared, whole[0], world.zones, one_season(whole[0], world.departures.year)[1])
        seen = seen[["zone", "animal_id", "arrival_days", "arrival_date"]].assign(
            fold=seen["animal_id"].map(dict(zip(names, folds, strict=True)))
        )
        arrivals = with_dates(seen.merge(predicted, on=["fold", "zone"]).drop(columns="fold"))
    animals = pd.concat(
        [
            pd.DataFrame({"animal_id": names, "map": name, "score": own[:, 0], "monthly_score": own[:, 1]})
            for name, own in maps.items()
        ],
        ignore_index=True,
    )
    return Validation(
        pd.DataFrame([{"map": name, **_means(own, maps[KERNEL]), **extras[name]} for name, own in maps.items()]),
        animals,
        arrivals,
        prepared,
        int(count),
    )


def _means(scores: np.ndarray, kernel: np.ndarray) -> dict[str, float]:
    figures: dict[str, float] = {}
    for column, prefix in enumerate(("", "monthly_")):
        for name, error, values in (
            ("score", "se", scores[:, column]),
            ("gain", "gain_se", (scores - kernel)[:, column]),
        ):
            figures |= {prefix + name: values.mean(), prefix + error: values.std(ddof=1) / np.sqrt(len(values))}
    return figures
