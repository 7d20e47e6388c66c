"""One run of a study: refit, move the seals of every scenario on the same random numbers, and summarise."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from haulout.inference.model.fitted import Model
from haulout.scenarios.study.figures import (
    exposure_figures,
    flows,
    overlaps,
    population_figures,
    season_days,
    shortest_season,
)
from haulout.scenarios.study.plan import Plan, ScenarioPlan
from haulout.simulator.population.records import Columns
from haulout.simulator.population.running import run_seals
from haulout.simulator.results.visits import ColonyRun, zone_figures

WEEK = 7  # days
UNSMOOTHED_STREAM = 2  # It keeps these random numbers apart from those that draw the animals.
UNSMOOTHED_SEALS = 500  # Unsmoothed, trips vary so little that more would add nothing.


def replicate(plan: Plan, number: int) -> Iterator[Columns]:
    """Each scenario's summary in one run.

    Averaging over the blur moves time out of the busiest places, and hides how much animals differ. No resampling
    reveals that. So a resampled run is also made unsmoothed, and intervals span both.
    """
    if number < plan.steady:
        fits = [fitted.model for fitted in plan.models]
    else:
        fits = [fitted.resampled(plan.study.seed, number - plan.steady) for fitted in plan.models]
    for scenario in plan.scenarios.values():
        colonies = run_colonies(plan, scenario, fits[scenario.model], number)
        summary = _summary(plan, scenario, colonies, steady=number < plan.steady)
        summary["unsmoothed_figures"] = summary["figures"]
        if number >= plan.steady and fits[scenario.model].grounds:
            colonies = run_colonies(plan, scenario, fits[scenario.model], number, smoothed=False)
            summary["unsmoothed_figures"] = _summary(plan, scenario, colonies, steady=False)["figures"]
        yield summary


def run_colonies(
    plan: Plan, scenario: ScenarioPlan, fit: Model, number: int, tracks: int = 0, *, smoothed: bool = True
) -> dict[str, ColonyRun]:
    """Move each colony's seals. Their random numbers depend on the run and the colony, but not on the scenario."""
    study = plan.study
    stream = f"steady {number}" if number < plan.steady else f"resample {number - plan.steady}"
    model = scenario.stated.applied_to(fit)
    seals = study.seals if smoothed else min(study.seals, UNSMOOTHED_SEALS)
    runs = {}
    for colony, planned in scenario.simulators.items():
        simulator = planned.with_fit(model)
        if not smoothed:
            simulator = simulator.unsmoothed(_blurring(plan, scenario, number))
        run = run_seals(simulator, seals, study.seed, stream=f"{stream} {colony}", tracks=tracks, threads=1)
        runs[colony] = ColonyRun(simulator, run, weight=scenario.sizes[colony] / seals)
    return runs


def _blurring(plan: Plan, scenario: ScenarioPlan, number: int) -> np.random.Generator | None:
    """What blurs each trip once in an unsmoothed run. Half of the runs have nothing, unless habitat must move trips."""
    rng = np.random.default_rng([plan.study.seed, number - plan.steady, UNSMOOTHED_STREAM])
    return rng if rng.random() < 0.5 or scenario.stated.layers else None


def _summary(plan: Plan, scenario: ScenarioPlan, colonies: dict[str, ColonyRun], *, steady: bool) -> Columns:
    """What is stored of one scenario. Maps list only the cells in use, and only a steady run's are split up."""
    runs = list(colonies.values())
    zones = len(plan.zones)
    daily = _daily(plan, runs)
    weekly = daily.reshape(zones, daily.shape[1] // WEEK, WEEK).mean(axis=2)
    last_week = np.flatnonzero(weekly.any(axis=0)).max(initial=0)
    # Adding whole columns is several times quicker than reducing each short row.
    tallies = [run.records.tallies.steps_by_state for run in runs]
    cells = np.flatnonzero(sum(column for steps in tallies for column in steps.reshape(len(steps), -1).T))
    state_days = _animal_days(runs, [steps[cells, 0] + steps[cells, 1] for steps in tallies])

    # Each figure has a value for every zone and then for the whole ocean, with NaN where it has no meaning.
    by_zone = zone_figures(runs, zones) | shortest_season(daily, plan.study.season_share, plan.days.start)
    overall = population_figures(runs, plan.grid.lat[cells // plan.grid.nx], runs[0].foraging(state_days))
    figures = {
        **{name: np.append(values, np.nan) for name, values in by_zone.items()},
        **exposure_figures(runs, zones, scenario.parts),
        **{name: np.append(np.full(zones, np.nan), value) for name, value in overall.items()},
    }
    summary = {
        "names": np.array(list(figures)),
        "figures": np.array(list(figures.values())),
        "steps": np.array(sum(run.records.trips["steps"].sum() for run in runs)),
        "weekly": weekly[:, : last_week + 1].astype("f4"),
        "cells": cells.astype(np.int32),
        "state_days": (state_days if steady else state_days.sum(axis=1, keepdims=True)).astype("f4"),
        "overlap": overlaps(colonies, list(itertools.combinations(plan.colonies, 2))),
    }
    summary["flow_pairs"], summary["flows"] = flows(runs, zones)
    if steady:
        month_days = _animal_days(runs, [run.records.tallies.steps_by_month[cells] for run in runs])
        summary["month_days"] = month_days.astype("f4")
        summary["season_days"] = season_days(runs)
    return summary


def _daily(plan: Plan, runs: list[ColonyRun]) -> np.ndarray:
    """Animals by (zone, day), over whole weeks from the plan's first day."""
    zones = len(plan.zones)
    days = plan.days
    daily = np.zeros((zones, WEEK * math.ceil(len(days) / WEEK)))
    for run in runs:
        area = run.simulator.area
        first = int(area.first_day) - days.start
        daily[:, first : first + len(area.months)] += run.daily[:zones]
    return daily


def _animal_days(runs: list[ColonyRun], steps: list[np.ndarray]) -> np.ndarray:
    """Each colony's counts of steps, added up as the days of the animals that its seals stand for."""
    return np.sum(
        [counts * (run.weight * run.simulator.model.step) for counts, run in zip(steps, runs, strict=True)], axis=0
    )
