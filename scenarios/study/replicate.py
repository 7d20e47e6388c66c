"""One replicate of a study: refit, move the seals of every scenario on the same random numbers, and summarise."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from haulout.landscapes.grid import Grid
from haulout.scenarios.study.plan import Case, Plan
from haulout.simulator.engine import arrays
from haulout.simulator.engine.population import Columns, run
from haulout.simulator.results.visits import Outing, zone_figures

MOST_FLOW_ZONES = 300


def outings(plan: Plan, number: int, *, tracks: int = 0, only: str | None = None) -> Iterator[dict[str, Outing]]:
    """Each scenario's colonies in one replicate. The first `plan.steady` replicates do not resample the animals.

    With `only`, just that scenario is run, for users to see: without the extra zones that measure its closure.
    """
    study, resample = plan.study, number - plan.steady
    fits = [source.model if resample < 0 else source.refit(study.seed, resample) for source in plan.sources]
    stream = f"steady {number}" if resample < 0 else f"resample {resample}"

    def go(case: Case, colony: str) -> Outing:
        world = case.worlds[colony].with_fit(fits[case.source].with_coefficients(case.coefficients))
        world = world.with_zones(plan.zones) if only and case.closed else world
        moved = run(world, study.seals, study.seed, stream=f"{stream} {colony}", tracks=tracks, threads=1)
        return Outing(world, moved, case.sizes[colony] / study.seals)

    return (
        {colony: go(case, colony) for colony in case.worlds}
        for name, case in plan.cases.items()
        if only in (None, name)
    )


def replicate(plan: Plan, number: int) -> Iterator[Columns]:
    """Each scenario's summary. Maps and flows list only their entries that are not zero."""
    for case, colonies in zip(plan.cases.values(), outings(plan, number), strict=True):
        own, zones, start, weeks = list(colonies.values()), len(plan.zones), plan.days.start, -(-len(plan.days) // 7)
        daily = np.zeros((zones, weeks * 7))
        for outing in own:
            daily[:, int(outing.world.sea.first_day) - start :][:, : len(outing.world.sea.months)] += outing.daily[
                :zones
            ]
        cells, time, forage = _maps(own, monthly=number < plan.steady)
        by_zone = zone_figures(own, zones) | shortest_season(daily, plan.study.season_share, start)
        figures = {name: np.append(values, np.nan) for name, values in by_zone.items()} | _exposure(case, own, zones)
        figures |= {
            name: np.append(np.full(zones, np.nan), value)
            for name, value in _population(own, plan.grid, cells, forage).items()
        }
        weekly = daily.reshape(zones, weeks, 7).mean(axis=2)
        yield {
            "names": np.array(list(figures)),
            "figures": np.array(list(figures.values())),
            "steps": np.array(sum(outing.run.trips["steps"].sum() for outing in own)),
            "weekly": weekly[:, : np.flatnonzero(weekly.any(axis=0)).max(initial=0) + 1].astype("f4"),
            "cells": cells.astype(np.int32),
            "time": time.astype("f4"),
            "overlap": _overlap(colonies, plan.colonies),
            **_flows(own, zones),
        }


def _maps(own: list[Outing], monthly: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells in use; their animal-days, in all or by month and state; and their foraging days."""
    uses = [outing.run.tallies.use for outing in own]
    cells = np.flatnonzero(sum(use[:, column] for use in uses for column in range(12, use.shape[1])))
    days: Any = sum(
        use[cells] * (outing.weight * outing.world.model.step) for use, outing in zip(uses, own, strict=True)
    )
    model = own[0].world.model
    forage = days[:, 12 + model.states.index(model.spec.forage)] if model.spec.forage else days[:, 0] * 0
    return cells, days if monthly else days[:, 12:].sum(axis=1), forage


def shortest_season(daily: np.ndarray, share: float, start: int) -> Columns:
    """For each zone, the shortest run of days that holds a share of its use."""
    found = np.full((2, len(daily)), np.nan)
    for z in np.flatnonzero(daily.any(axis=1)):
        running = np.append(0, np.cumsum(np.maximum(daily[z, : np.flatnonzero(daily[z])[-1] + 1], 0)))
        ends = np.searchsorted(running, running + share * running[-1] * (1 - 1e-9))
        first = np.where(ends < len(running), ends - np.arange(len(ends)), len(ends)).argmin()
        found[:, z] = first, ends[first] - 1
    return {
        "season_start_date": start + found[0],
        "season_end_date": start + found[1],
        "season_days": found[1] - found[0] + 1,
    }


def _exposure(case: Case, own: list[Outing], zones: int) -> Columns:
    """Pressure times animal-days, left after any closure and removed by it, for each zone and then the whole ocean."""
    if own[0].world.sea.pressure < 0:
        return {}
    met, removed = np.zeros((2, zones + 1))
    for outing in own:
        clocks = outing.run.tallies.zone_clocks * (
            outing.weight * outing.world.model.step / outing.world.sea.pressure_ticks
        )
        met += np.append(clocks[:zones, arrays.EXPOSURE], outing.weight * outing.run.trips["exposure"].sum())
        removed[case.closed] += clocks[zones:, arrays.EXPOSURE_IN_WINDOW]
    share = np.divide(removed, met, out=np.zeros(zones + 1), where=met > 0)
    return {"exposure": np.maximum(met - removed, 0), "exposure_removed": removed, "exposure_removed_share": share}


def _population(own: list[Outing], grid: Grid, cells: np.ndarray, forage: np.ndarray) -> dict[str, float]:
    trips = {
        name: np.concatenate([outing.run.trips[name] for outing in own]) for name in ("steps", "range_km", "outcome")
    }
    weight = np.concatenate([np.full(len(outing.run.trips["steps"]), outing.weight) for outing in own])
    steps, km = (
        float(np.quantile(trips[name], 0.5, weights=weight, method="inverted_cdf")) for name in ("steps", "range_km")
    )
    reads: Any = sum(outing.run.tallies.reads[:-1] for outing in own)
    _, held, missing = (reads / np.maximum(reads[:, :1], 1)).max(axis=0, initial=0)
    return {
        "covariate_held_share": held,
        "covariate_missing_share": missing,
        "returned_share": np.average(trips["outcome"] == arrays.RETURNED, weights=weight),
        "trip_days_median": steps * own[0].world.model.step,
        "range_km_median": km,
        "forage_latitude": np.average(grid.lat[cells // grid.nx], weights=forage) if forage.any() else np.nan,
    }


def _overlap(colonies: dict[str, Outing], names: list[str]) -> np.ndarray:
    """For each pair of colonies, the share of their maps that they have in common."""
    pairs = list(itertools.combinations(names, 2))
    time = {name: outing.run.tallies.use[:, 12:].sum(axis=1) for name, outing in colonies.items()} if pairs else {}
    return np.array(
        [
            np.minimum(time[a] / time[a].sum(), time[b] / time[b].sum()).sum() if {a, b} <= time.keys() else np.nan
            for a, b in pairs
        ]
    )


def _flows(own: list[Outing], zones: int) -> Columns:
    """For each pair of zones, the share of animals that are in the second after first reaching the first."""
    total = np.zeros(zones * zones * (zones <= MOST_FLOW_ZONES))
    for outing in own if len(total) else ():
        stays = {name: values[outing.stays["zone"] < zones] for name, values in outing.stays.items()}
        seal, zone = stays["seal"], stays["zone"].astype(int)
        arrival, leaving = stays["arrival_days"], stays["departure_days"]
        for lag in range(1, np.bincount(seal).max(initial=0)):
            a = np.flatnonzero(seal[lag:] == seal[:-lag])
            for first, second in ((a, a + lag), (a + lag, a)):
                onward = leaving[second] > arrival[first] + 1e-4 * outing.world.model.step
                np.add.at(total, (zone[first] * zones + zone[second])[onward], outing.weight)
    pairs = np.flatnonzero(total)
    return {"flow_pairs": pairs, "flows": total[pairs] / sum(outing.weight * len(outing.leaving) for outing in own)}
