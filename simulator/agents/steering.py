"""Changing where seals are bound, by rewriting the legs of their trips."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from haulout.errors import HauloutError
from haulout.inference.model.fitted import Model
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import course, distance_km, whole_degrees
from haulout.simulator.agents.roster import FEWEST_LEGS, Roster, Rows
from haulout.simulator.engine.arrays import HOMEWARD, LEG, ONWARD
from haulout.simulator.population.grounds.legs import TaggedLegs

# The legs of a trip to a new ground. The engine sets a leg's time as it moves on to it, so a blank one comes first.
BLANK, JOURNEY, STAY, HOME = range(FEWEST_LEGS)
TIME_LEFT = -1  # in place of the days of a stay: as long as was left at the seal's own grounds


@dataclass(frozen=True, eq=False)
class Steering:
    """It changes only the rows that it is given, whose trips must not have ended."""

    roster: Roster
    model: Model
    ocean: Ocean

    def is_in_state(self, rows: Rows, state: str) -> np.ndarray:
        """Whether setting a state would change nothing. In the last state, a seal must have no grounds left."""
        seals = self.roster.seals
        is_in_state = seals.now["state"][rows] == self.model.states.index(state)
        if not (self.model.grounds and state == self.model.spec.end):
            return is_in_state
        return is_in_state & (seals.legs["ending"][seals.now["leg"][rows]] == HOMEWARD)

    def set_state(self, rows: np.ndarray, state: str) -> None:
        """A seal that is put into the last state gives up any grounds that it has left, and goes home."""
        now = self.roster.seals.now
        now["state"][rows] = self.model.states.index(state)
        if self.model.grounds and state == self.model.spec.end:
            self.roster.seals.legs[now["leg"][rows]] = self._legs(1, state, self._landings[:, 0], ending=HOMEWARD)
            now["due"][rows] = 0
            now["next_look"][rows] = 0

    def send(self, rows: np.ndarray, orders: np.ndarray) -> None:
        """To one ground in place of any that they have left, and then home. An order under way is not begun anew.

        Each order is a longitude, a latitude and the days of the stay, or TIME_LEFT.
        """
        self._check_grounds()
        is_under_way = (self.roster.orders[rows] == orders).all(axis=1) & self._legs_ahead(rows)[1].any(axis=1)
        self.roster.orders[rows] = orders
        self._write_legs(rows[~is_under_way], *orders[~is_under_way].T)

    def _write_legs(self, rows: np.ndarray, lon: np.ndarray, lat: np.ndarray, days: np.ndarray) -> None:
        now = self.roster.seals.now
        spec = self.model.spec
        pace_km = self.model.site.travel_step_km
        ground = self.ocean.at_sea(lon, lat)
        bearings = course(*self.ocean.colony, *ground)[1]
        landing = self._landings[:, whole_degrees(bearings)]
        stay_steps, lingering = self._stays_ahead(rows)

        legs = np.zeros((len(rows), FEWEST_LEGS), LEG)
        legs[:, BLANK] = self._legs(len(rows), str(spec.start), ground)
        legs[:, JOURNEY] = legs[:, BLANK]
        legs[:, STAY] = self._legs(len(rows), self._staying_state, ground)
        legs[:, HOME] = self._legs(len(rows), str(spec.end), landing, ending=HOMEWARD)
        legs["steps"][:, JOURNEY] = distance_km(now["lon"][rows], now["lat"][rows], *ground) / pace_km
        legs["steps"][:, STAY] = np.where(days == TIME_LEFT, stay_steps, days / self.model.step)
        legs["steps"][:, HOME] = distance_km(*ground, *landing) / pace_km
        legs["lingering"][:, STAY] = lingering

        firsts = rows * self.roster.legs_each
        self.roster.seals.legs[firsts[:, None] + np.arange(FEWEST_LEGS)] = legs
        now["leg"][rows] = firsts + np.where(now["steps"][rows], BLANK, JOURNEY)
        now["state"][rows] = legs["state"][:, JOURNEY]
        now["due"][rows] = now["steps"][rows]
        now["next_look"][rows] = 0
        now["sin_bearing"][rows] = np.sin(bearings)
        now["cos_bearing"][rows] = np.cos(bearings)

    def next_grounds(self, rows: np.ndarray) -> np.ndarray:
        """The longitudes and the latitudes of where each is staying, or will next stay. NaN if it has no stay left."""
        lon, lat, is_stay = self.grounds_ahead(rows)
        first = np.arange(len(rows)), is_stay.argmax(axis=1)
        return np.where(is_stay[first], [lon[first], lat[first]], np.nan)

    def grounds_ahead(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By (row, leg from the present one on): where the leg ends, and whether it is a stay and not a journey."""
        self._check_grounds()
        legs, is_stay = self._legs_ahead(rows)
        return *self.ocean.grid.positions(legs["x"].astype(float), legs["y"].astype(float)), is_stay

    def _legs_ahead(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        legs, is_ahead = self.roster.legs_ahead(rows)
        return legs, is_ahead & ~np.isin(legs["state"], self.model.journey_states)

    def _stays_ahead(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps that they would still have spent at grounds, and how they would have lingered at the first."""
        now = self.roster.seals.now.take(rows)
        legs, is_stay = self._legs_ahead(rows)
        legs["steps"][:, 0] = np.where(now["steps"], np.maximum(now["due"] - now["steps"], 0), legs["steps"][:, 0])
        has_stay = is_stay.any(axis=1)
        steps = np.where(has_stay, (legs["steps"] * is_stay).sum(axis=1), self._usual_stay_steps)
        return steps, np.where(has_stay, legs["lingering"][np.arange(len(rows)), is_stay.argmax(axis=1)], 1)

    def _legs(
        self, count: int, state: str, ends: tuple[np.ndarray, ...] | np.ndarray, ending: int = ONWARD
    ) -> np.ndarray:
        """Legs of no duration, at the usual pace."""
        legs = np.zeros(count, LEG)
        legs["x"], legs["y"] = self.ocean.grid.in_cells(*ends)
        legs["pace_km"] = self.model.site.travel_step_km
        legs["lingering"] = 1
        legs["state"] = self.model.states.index(state)
        legs["ending"] = ending
        return legs

    def _check_grounds(self) -> None:
        if self.model.grounds is None:
            raise HauloutError(f"The model '{self.model.spec.name}' has no grounds. Fit the default model.")

    @cached_property
    def _landings(self) -> np.ndarray:
        """By (longitude or latitude, whole degree of bearing)."""
        return self.ocean.landings(self.model.grounds.landing_km if self.model.grounds else 0).T

    @cached_property
    def _staying_state(self) -> str:
        others = (state for number, state in enumerate(self.model.states) if number not in self.model.journey_states)
        return next(others, str(self.model.spec.start))

    @cached_property
    def _usual_stay_steps(self) -> float:
        """The mean over the tagged trips of their time at grounds."""
        assert self.model.grounds is not None
        itineraries = self.model.grounds.itineraries
        return float(TaggedLegs.of(self.model, itineraries).legs["steps"].sum() / len(itineraries))
