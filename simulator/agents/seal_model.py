"""Seals as Mesa agents. Their state stays in arrays, and they move through the same compiled function as always."""

import math
from itertools import pairwise

import mesa
import numpy as np
import pandas as pd

from haulout.errors import HauloutError, check_names
from haulout.landscapes.sphere import distance_km, wrap
from haulout.options.commands import SealModelOptions
from haulout.options.sources import ModelSource
from haulout.simulator.engine.arrays import AT_SEA, OUTCOMES, REMOVED
from haulout.simulator.population.building import make_simulator
from haulout.simulator.population.records import gather, records_of
from haulout.simulator.population.running import check_size, first_trips
from haulout.simulator.results.simulation import Simulation
from haulout.simulator.results.visits import ColonyRun
from haulout.support.threads import in_threads, thread_count
from haulout.support.times import from_days

SEALS_FOR_A_THREAD = 2000  # Fewer would not repay starting a thread for each step.
HALF_STEP = 0.4999  # The calendar stops between steps, so that rounding never gives a seal two steps at once.


class Seal(mesa.Agent):
    """One seal on one trip. Subclass it and override `step` to add a rule."""

    model: "SealModel"

    def __init__(self, model: "SealModel") -> None:
        if len(model._members) == len(model._seals.now):
            raise HauloutError("A SealModel makes all its seals itself. Ask it for more with `seals`.")
        super().__init__(model)
        self._row = len(model._members)
        model._members.append(self)

    def step(self) -> None:
        """Switch state and move, if it is at sea."""
        self.model._advance(range(self._row, self._row + 1), self.model._until)

    @property
    def _now(self) -> np.void:
        """Its record, which can be written to."""
        return self.model._seals.now[self._row]

    @property
    def lon(self) -> float:
        return float(wrap(self._now["lon"]))

    @property
    def lat(self) -> float:
        return float(self._now["lat"])

    @property
    def distance_km(self) -> float:
        """From the colony."""
        return float(distance_km(*self.model._simulator.ocean.colony, self.lon, self.lat))

    @property
    def days_at_sea(self) -> float:
        return float(self._now["days_at_sea"])

    @property
    def at_sea(self) -> bool:
        """Whether it has left the colony, and its trip has not ended."""
        return bool(self._now["outcome"] == AT_SEA and self._now["departure"] < self.model._until)

    @property
    def outcome(self) -> str | None:
        """How its trip ended; None until it has."""
        return None if self._now["outcome"] == AT_SEA else OUTCOMES[self._now["outcome"]]

    @property
    def state(self) -> str:
        """The state of its last step. Setting it sets the state from which the next switch is drawn."""
        return self.model._simulator.model.states[self._now["state"]]

    @state.setter
    def state(self, name: str) -> None:
        check_names("state", [name], self.model._simulator.model.states)
        self.model._simulator.set_state(self.model._seals, self._row, name)

    def move_to(self, lon: float, lat: float) -> None:
        """Put it somewhere else at sea, in no time."""
        if self.outcome:
            raise HauloutError("This seal's trip has ended.")
        simulator = self.model._simulator
        position = np.array(lon), np.array(lat)
        if simulator.ocean.grid.cells(*position) < 0 or simulator.ocean.on_land(*position):
            raise HauloutError(f"{lon},{lat} is on land or outside the grid.")
        simulator.put(self.model._seals.now[self._row : self._row + 1], lon, lat)

    def remove(self) -> None:
        """Take it out of the model. An unfinished trip gets the outcome "removed"."""
        if self.outcome is None:
            self._now["outcome"] = REMOVED
            self._now["placed"] = 1  # The engine then takes it out of its zones.
            self.model._advance(range(self._row, self._row + 1), -np.inf)
        super().remove()


class SealModel(mesa.Model):
    """A population on one calendar: each `step` moves the seals that are at sea by one step of the fitted model.

    Parameters
    ----------
    model, seals, **options
        As for `simulate`, except that there is one colony, trips cannot repeat and nothing is saved.
    agent
        `Seal` or a subclass. If its `step` is not overridden, all seals move in one compiled call.
    """

    def __init__(self, model: ModelSource, seals: int = 1000, *, agent: type[Seal] = Seal, **options: object) -> None:
        checked = SealModelOptions.from_keywords({"seals": seals, "agent": agent, **options})
        self._simulator = make_simulator(model, checked)
        check_size(self._simulator, checked.seals, checked.tracks)
        super().__init__(rng=checked.seed)
        self._given_seed = checked.seed
        self._stock_seals = agent.step is Seal.step

        starts = first_trips(self._simulator.departures, checked.seed, "", np.arange(checked.seals))
        self._tagged = starts.tagged
        self._start = starts.days.min() - HALF_STEP * self._simulator.model.step
        self._seals = self._simulator.launch(starts, min(checked.tracks, checked.seals))
        threads = min(thread_count(checked.threads), math.ceil(checked.seals / SEALS_FOR_A_THREAD))
        self._tallies = [self._simulator.new_tallies() for _ in range(threads)]
        self._members: list[Seal] = []
        for _ in range(checked.seals):
            agent(self)

    @property
    def running(self) -> bool:
        """True until every trip has ended, or it is set to False."""
        return self._running and bool((self._seals.now["outcome"] == AT_SEA).any())

    @running.setter
    def running(self, value: bool) -> None:
        self._running = value

    @property
    def _until(self) -> float:
        return self._start + self.steps * self._simulator.model.step

    @property
    def date(self) -> pd.Timestamp:
        """The time reached, in UTC. Seals leave at different times of day, so each is within a step of it."""
        return from_days([self._until + HALF_STEP * self._simulator.model.step])[0]

    def step(self) -> None:
        """Advance the calendar by one step, and collect data if the model has a `datacollector`."""
        now = self._seals.now
        if self._stock_seals:
            self._advance_all(self._until)
        else:
            for row in np.flatnonzero((now["outcome"] == AT_SEA) & (now["departure"] < self._until)):
                self._members[row].step()
        if hasattr(self, "datacollector"):
            self.datacollector.collect(self)

    def run_model(self) -> None:
        """Step until every trip has ended. With nothing to do between steps, that is one compiled call."""
        if self._stock_seals and type(self).step is SealModel.step and not hasattr(self, "datacollector"):
            self._advance_all(np.inf)
            self.steps = int((self._seals.now["time"].max() - self._start) / self._simulator.model.step)
        while self.running:
            self.step()

    def results(self) -> Simulation:
        """The maps and tables, once every trip has ended."""
        now = self._seals.now
        if unfinished := (now["outcome"] == AT_SEA).sum():
            raise HauloutError(f"{unfinished} trips have not ended. Call run_model(), or remove() those seals.")
        records = records_of(self._simulator, self._seals, np.arange(len(now)), 0, self._tagged, now["departure"])
        run = gather([records], [self._simulator.new_tallies(), *self._tallies])  # Only the fresh ones are added to.
        return Simulation([ColonyRun(self._simulator, run)], self._given_seed)

    def _advance(self, rows: range, until: float, thread: int = 0) -> None:
        self._simulator.advance(self._seals, self._tallies[thread], rows, until)

    def _advance_all(self, until: float) -> None:
        threads = len(self._tallies)
        bounds = np.linspace(0, len(self._members), threads + 1).astype(int).tolist()
        shares = [range(first, stop) for first, stop in pairwise(bounds)]
        in_threads(lambda thread: self._advance(shares[thread], until, thread), range(threads), threads)
