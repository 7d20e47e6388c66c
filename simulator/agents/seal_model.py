"""Seals as Mesa agents. Their state stays in arrays, and they move through the same compiled function as always."""

from typing import Any

import mesa
import numpy as np
import pandas as pd

from haulout.errors import HauloutError, unknown
from haulout.landscapes.sphere import distance_km, wrap
from haulout.simulator.engine import arrays
from haulout.simulator.engine.building import make_world
from haulout.simulator.engine.population import check_size, gather, records, seal_keys
from haulout.simulator.engine.schedule import advance
from haulout.simulator.results.simulation import Simulation
from haulout.simulator.results.visits import Outing
from haulout.support.threads import in_threads, thread_count
from haulout.support.times import from_days

SEALS_FOR_A_THREAD = 2000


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
        self.model._advance(self._row, self._row + 1, self.model._until)

    def _read(self, field: str) -> Any:
        return self.model._seals.now[field][self._row]

    @property
    def lon(self) -> float:
        return float(wrap(self._read("lon")))

    @property
    def lat(self) -> float:
        return float(self._read("lat"))

    @property
    def distance_km(self) -> float:
        """From the colony."""
        return float(distance_km(*self.model.world.ocean.colony, self.lon, self.lat))

    @property
    def days_at_sea(self) -> float:
        return float(self._read("days"))

    @property
    def at_sea(self) -> bool:
        """Whether it has left the colony, and its trip has not ended."""
        return bool(self._read("outcome") == arrays.AT_SEA and self._read("departure") < self.model._until)

    @property
    def outcome(self) -> str | None:
        """How its trip ended; None until it has."""
        return arrays.OUTCOMES[self._read("outcome")] if self._read("outcome") else None

    @property
    def state(self) -> str:
        """The state of its last step. Setting it sets the state from which the next switch is drawn."""
        return self.model.world.model.states[self._read("state")]

    @state.setter
    def state(self, name: str) -> None:
        if name not in (states := self.model.world.model.states):
            raise unknown("state", name, states)
        self.model._seals.now["state"][self._row] = states.index(name)

    def move_to(self, lon: float, lat: float) -> None:
        """Put it somewhere else at sea, in no time."""
        world, now = self.model.world, self.model._seals.now[self._row : self._row + 1]
        if self.outcome:
            raise HauloutError("This seal's trip has ended.")
        if world.ocean.grid.cells(np.array(lon), np.array(lat)) < 0 or world.ocean.on_land(
            np.array(lon), np.array(lat)
        ):
            raise HauloutError(f"{lon},{lat} is on land or outside the grid.")
        world.put(
            now, lon, lat, np.arctan2(now["east"], now["north"]), np.arctan2(now["sin_bearing"], now["cos_bearing"])
        )

    def remove(self) -> None:
        """Take it out of the model. An unfinished trip gets the outcome "removed"."""
        if self.outcome is None:
            self.model._seals.now[["outcome", "placed"]][self._row] = arrays.REMOVED, 1
            self.model._advance(self._row, self._row + 1, -np.inf)
        super().remove()


class SealModel(mesa.Model):
    """A population on one calendar: each `step` moves the seals that are at sea by one step of the fitted model.

    Parameters
    ----------
    model, seals, seed, tracks, threads, **options
        As for `simulate`, except that trips cannot repeat.
    agent
        `Seal` or a subclass. If its `step` is not overridden, all seals move in one compiled call.
    """

    def __init__(
        self,
        model: Any,
        seals: int = 1000,
        *,
        seed: int = 1,
        agent: type[Seal] = Seal,
        tracks: int = 100,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        if options.get("repeat"):
            raise HauloutError("A SealModel gives each seal one trip. Use simulate(repeat=True) for a season of them.")
        self.world = world = make_world(model, threads=threads, **options)
        check_size(world, seals, tracks)
        keys = seal_keys(seed, "", np.arange(seals))
        super().__init__(rng=seed)
        self._source, day = world.schedule.first_trips(keys)
        self._seals = world.launch(keys, self._source, day, min(tracks, seals))
        self._tallies = [
            world.new_tallies() for _ in range(min(thread_count(threads), -(-seals // SEALS_FOR_A_THREAD)))
        ]
        # Ticks fall between steps, so that rounding never gives a seal two steps in one tick.
        self._start, self._given_seed = day.min() - 0.4999 * world.model.step, seed
        self._compiled = agent.step is Seal.step
        self._members: list[Seal] = []
        for _ in range(seals):
            agent(self)

    @property
    def running(self) -> bool:
        """True until every trip has ended, or it is set to False."""
        return self._running and bool((self._seals.now["outcome"] == arrays.AT_SEA).any())

    @running.setter
    def running(self, value: bool) -> None:
        self._running = value

    @property
    def _until(self) -> float:
        return self._start + self.steps * self.world.model.step

    @property
    def date(self) -> pd.Timestamp:
        """The time reached, in UTC. Seals leave at different times of day, so each is within a step of it."""
        return from_days([self._until + 0.4999 * self.world.model.step])[0]

    def step(self) -> None:
        """Advance the calendar by one step, and collect data if the model has a `datacollector`."""
        now = self._seals.now
        if self._compiled:
            self._advance_all(self._until)
        else:
            for row in np.flatnonzero((now["outcome"] == arrays.AT_SEA) & (now["departure"] < self._until)):
                self._members[row].step()
        if hasattr(self, "datacollector"):
            self.datacollector.collect(self)

    def run_model(self) -> None:
        """Step until every trip has ended. With nothing to do between steps, that is one compiled call."""
        if self._compiled and type(self).step is SealModel.step and not hasattr(self, "datacollector"):
            self._advance_all(np.inf)
            self.steps = int((self._seals.now["day"].max() - self._start) / self.world.model.step)
        while self.running:
            self.step()

    def results(self) -> Simulation:
        """The maps and tables, once every trip has ended."""
        if left := (self._seals.now["outcome"] == arrays.AT_SEA).sum():
            raise HauloutError(f"{left} trips have not ended. Call run_model(), or remove() those seals.")
        kept = records(
            self.world, self._seals, np.arange(len(self._members)), 0, self._source, self._seals.now["departure"]
        )
        return Simulation(
            Outing(self.world, gather([kept], [self.world.new_tallies(), *self._tallies])), self._given_seed
        )

    def _advance(self, first: int, stop: int, until: float, thread: int = 0) -> None:
        advance(self.world.rules, self.world.sea, self._seals, self._tallies[thread], first, stop, until)

    def _advance_all(self, until: float) -> None:
        threads = len(self._tallies)
        edges = np.linspace(0, len(self._members), threads + 1).astype(int).tolist()
        in_threads(lambda t: self._advance(edges[t], edges[t + 1], until, t), range(threads), threads)
