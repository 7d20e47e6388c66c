"""What seals do in zones, from the runs of one or more colonies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from haulout.simulator.engine.arrays import TICKS
from haulout.simulator.engine.population import Columns, Run
from haulout.simulator.engine.simulator import World

EVENTS = ("arrival_days", "departure_days", "residence_days", "arrival_date", "departure_date")
QUANTILES = {"p05": 0.05, "median": 0.5, "p95": 0.95}


@dataclass(frozen=True, eq=False)
class Outing:
    """One colony's run, in which each seal stands for `weight` animals."""

    world: World
    run: Run
    weight: float = 1

    @cached_property
    def leaving(self) -> np.ndarray:
        """The day on which each seal first left."""
        return self.run.trips["departure"][self.run.trips["trip"] == 0]

    @cached_property
    def stays(self) -> Columns:
        """For each seal and zone that it visits: days from its first departure to first arrival and to last leaving."""
        visits = self.run.visits
        if not self.run.trips["trip"].any():
            return visits
        key = visits["seal"].astype(np.int64) * len(self.world.zones) + visits["zone"]
        order = np.argsort(key, kind="stable")
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        ways = {"departure_days": np.maximum, "residence_days": np.add}
        return {name: ways.get(name, np.minimum).reduceat(values[order], starts) for name, values in visits.items()}

    def event(self, name: str) -> np.ndarray:
        """One of EVENTS for each stay. Dates are days since 1970."""
        days = self.stays[name.replace("_date", "_days")]
        return self.leaving[self.stays["seal"]] + days if name.endswith("_date") else days

    @property
    def zone_days(self) -> np.ndarray:
        """Animal-days by (zone, state), with the whole ocean last."""
        steps = np.vstack([self.run.tallies.zone_clocks[:, :-2] / TICKS, self.run.trips["state_steps"].sum(axis=0)])
        return steps * self.world.model.step * self.weight

    @property
    def foraging(self) -> np.ndarray:
        """Animal-days of foraging by zone, with the whole ocean last."""
        model = self.world.model
        return (
            self.zone_days[:, model.states.index(model.spec.forage)]
            if model.spec.forage
            else self.zone_days[:, 0] * np.nan
        )

    @property
    def daily(self) -> np.ndarray:
        """The mean number of animals in each zone on each day from the world's first."""
        arrivals, shortfall = np.moveaxis(self.run.tallies.occupancy, -1, 0)
        return (np.cumsum(arrivals, axis=1) + shortfall / 86400) * self.weight


def zone_figures(outings: list[Outing], zones: int) -> Columns:
    """Shares, and quantiles of timing among visitors, for the first `zones` zones."""
    days: Any = sum(np.append(own[:zones], own[-1]) for own in (outing.zone_days.sum(axis=1) for outing in outings))
    foraging: Any = sum(np.append(outing.foraging[:zones], outing.foraging[-1]) for outing in outings)
    zone = np.concatenate([outing.stays["zone"] for outing in outings])
    weight = np.concatenate([np.full(len(outing.stays["zone"]), outing.weight) for outing in outings])
    visitors = np.bincount(zone, weight, zones)[:zones]
    with np.errstate(invalid="ignore"):
        figures = {
            "time_share": days[:-1] / days[-1],
            "forage_share": foraging[:-1] / foraging[-1],
            "visit_share": visitors / sum(outing.weight * len(outing.leaving) for outing in outings),
        }
    for name in EVENTS:
        values = np.concatenate([outing.event(name) for outing in outings])
        found = zone_quantiles(zone, values, weight, visitors[:, None] * list(QUANTILES.values()))
        figures |= {f"{name}_{label}": found[:, i] for i, label in enumerate(QUANTILES)}
    return figures


def zone_quantiles(zone: np.ndarray, values: np.ndarray, weight: np.ndarray, reached: np.ndarray) -> np.ndarray:
    """By (zone, level): the value at which the zone's rows add up to the weight `reached`. NaN if they never do."""
    if not len(values):
        return np.full(reached.shape, np.nan)
    order = np.argsort(values)
    order = order[np.argsort(zone[order], kind="stable")]
    running = np.append(0, np.cumsum(weight[order]))
    edges = np.searchsorted(zone[order], np.arange(len(reached) + 1))
    rows = np.searchsorted(running[1:], running[edges[:-1], None] + reached * (1 - 1e-9) + 1e-9 * weight.min(initial=1))
    return np.where(
        (rows < edges[1:, None]) & (reached > 0), values[order[np.minimum(rows, len(order) - 1)]], np.nan
    ).astype(float)
