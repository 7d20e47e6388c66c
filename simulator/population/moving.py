"""Moving one round of trips.

An animal that avoids an area first makes its trip on trial, in the open sea and counted nowhere. Only a trip that would
have entered the area is made afresh, round it. So every other trip stays exactly as it was, and the trial is the
baseline against which a detour is costed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from haulout.simulator.engine.arrays import NO_PRESSURE, TICKS, Corners, Seals, Tallies
from haulout.simulator.population.barriers import Barrier
from haulout.simulator.population.grounds.displacing import displaced
from haulout.simulator.population.grounds.legs import Plans
from haulout.simulator.population.records import Columns
from haulout.simulator.population.season.departures import Starts
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.population.study_area import behind_barrier, calendar_days


class Party(NamedTuple):
    """Some `rows` of a round, as the seals that have made those trips. `costs` are further columns of their records."""

    rows: np.ndarray
    seals: Seals
    costs: Columns


class _Trips(NamedTuple):
    starts: Starts
    plans: Plans
    is_kept: np.ndarray

    def take(self, rows: np.ndarray) -> "_Trips":
        return _Trips(self.starts.take(rows), self.plans.take(rows), self.is_kept[rows])

    def made(self, simulator: Simulator, tallies: Tallies) -> Seals:
        seals = simulator.launch(self.starts, int(self.is_kept.sum()), self.plans)
        simulator.advance(seals, tallies, range(len(seals.now)))
        return seals


@dataclass(frozen=True, eq=False)
class Mover:
    """Moves seals, whose time is added to `tallies`."""

    simulator: Simulator
    tallies: Tallies

    def move(self, starts: Starts, boldness: np.ndarray, is_kept: np.ndarray) -> Iterator[Party]:
        """An animal avoids an area if its `boldness`, from 0 to 1, is below the share that does.

        `is_kept` marks the first few trips, whose tracks are kept.
        """
        simulator = self.simulator
        trips = _Trips(starts, simulator.plans(starts), is_kept)
        rows = np.arange(len(boldness))
        for barrier in simulator.barriers:
            wary = rows[boldness[rows] < barrier.avoidance.share]
            if len(wary) and (party := self._rerouted(barrier, trips, wary)):
                yield party
                rows = np.setdiff1d(rows, party.rows)
        if not simulator.barriers:
            yield Party(rows, trips.made(simulator, self.tallies), {})
        elif len(rows):
            seals = trips.take(rows).made(simulator, self.tallies)
            no_km = np.zeros(len(rows))
            yield Party(rows, seals, _costs(False, no_km, np.zeros_like(seals.state_ticks), no_km))

    def _rerouted(self, barrier: Barrier, trips: _Trips, wary: np.ndarray) -> Party | None:
        """Those of the wary animals' trips that would enter a barrier, made round it."""
        simulator = self.simulator
        trial, ticks_inside = self._trial(barrier, trips.take(wary))
        enters = self._enters(barrier, trial)
        if not enters.any():
            return None
        trips = trips.take(wary[enters])
        if trial.visits["seen"][~enters].any():  # Those enter on other dates, so their time is not displaced.
            _, ticks_inside = self._trial(barrier, trips)
        self.tallies.displaced_ticks[:] += ticks_inside

        plans, moved_km = displaced(trips.plans, trips.starts.ground_keys, simulator.model, barrier)
        corners = barrier.corners if simulator.model.grounds else Corners()  # Without grounds there is no way to find.
        behind = replace(simulator, area=behind_barrier(simulator.area, barrier.barred, corners))
        seals = trips._replace(plans=plans).made(behind, self.tallies)
        extra_km = seals.now["path_km"] - trial.now["path_km"][enters]
        costs = _costs(True, extra_km, seals.state_ticks - trial.state_ticks[enters], moved_km)
        return Party(wary[enters], seals, costs)

    def _enters(self, barrier: Barrier, trial: Seals) -> np.ndarray:
        """Whether any day from each trip's first entry into the area to its last exit is one of those avoided."""
        visits = trial.visits[:, 0]
        days = calendar_days(self.simulator.area)
        avoided_before = np.append(0, np.cumsum(barrier.avoidance.covers(days)))
        tick_days = self.simulator.model.step / TICKS
        departures = trial.now["departure"] - days[0]
        first, last = ((departures + visits[end] * tick_days).astype(int) for end in ("first", "last"))
        return (visits["seen"] > 0) & (avoided_before[last + 1] > avoided_before[first])

    def _trial(self, barrier: Barrier, trips: _Trips) -> tuple[Seals, np.ndarray]:
        """Trips in the open sea, whose one zone is the area; and the time that they spend there, by state."""
        scout = self.simulator.with_zones(barrier.avoidance.zones, barrier.edges)
        scout = replace(scout, area=scout.area._replace(pressure_field=NO_PRESSURE))
        tallies = scout.new_tallies(self._scratch)
        return trips._replace(is_kept=np.zeros_like(trips.is_kept)).made(scout, tallies), tallies.zone_ticks[0]

    @cached_property
    def _scratch(self) -> Tallies:
        """The maps of the trials, which nothing reads."""
        return self.simulator.new_tallies()


def _costs(rerouted: bool, extra_km: np.ndarray, extra_ticks: np.ndarray, moved_km: np.ndarray) -> Columns:
    return {
        "rerouted": np.full(len(extra_km), rerouted),
        "extra_km": extra_km.astype("f4"),
        "extra_state_steps": (extra_ticks // TICKS).astype(np.int32),
        "grounds_moved_km": moved_km.astype("f4"),
    }
