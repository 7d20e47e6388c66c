"""The seals of a Mesa model on their one calendar, apart from Mesa itself.

Seals leave at different times of day, so each keeps a clock of its own. A step of the calendar moves every seal whose
next step begins before the `horizon`.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from haulout.simulator.agents.neighbours import Neighbours
from haulout.simulator.agents.roster import Roster, Rows
from haulout.simulator.engine.arrays import LANDED_ELSEWHERE, RETURNED
from haulout.simulator.engine.schedule import Engine
from haulout.simulator.population.lives import Lives
from haulout.simulator.population.records import Records
from haulout.simulator.population.running import check_size
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.population.study_area import lengthened, lengthened_tallies
from haulout.support.threads import in_threads, thread_count

SEALS_FOR_A_THREAD = 2000  # Fewer would not repay starting a thread for each step.
HALF_STEP = 0.4999  # The calendar stops between steps, so that rounding never gives a seal two steps at once.


class Herd:
    """Each step of the calendar is `begin_step`, any calls of `move_one`, and then `finish_step`."""

    def __init__(self, simulator: Simulator, seals: int, seed: int, tracks: int, threads: int | None) -> None:
        self.simulator = simulator
        self.lives = Lives(simulator, seed)
        self.roster = Roster.empty(simulator, self.lives.first_trips(np.arange(1)), tracks)
        self.states = simulator.model.states
        self.step_days = simulator.model.step
        self.tallies = [simulator.new_tallies()]  # for each thread
        self.earlier_trips: list[Records] = []
        self.horizon = math.inf
        self._start = math.inf
        self._steps = 0
        self._is_mid_step = False
        self.threads = thread_count(threads)
        self._neighbours: Neighbours | None = None
        self._one_row = np.zeros(1, np.intp)  # It is reused, since a rule moves its seal at every step.
        self.add(seals)

    @property
    def day(self) -> float:
        """The time reached. Each seal at sea is within a step of it."""
        return self.horizon + HALF_STEP * self.step_days

    @property
    def has_trips_left(self) -> bool:
        return bool(self.roster.seals.next_days.min() < np.inf)

    @property
    def can_run_ahead(self) -> bool:
        """Whether every seal can be left to make its trips, with no rule or hold in its way."""
        roster = self.roster
        is_still = roster.is_held | (roster.seals.speeds == 0)
        return not ((roster.has_rule | is_still) & self.has_trip(slice(None))).any()

    def has_trip(self, rows: Rows) -> np.ndarray:
        """Whether each has a trip that is under way, or still to leave."""
        return self.roster.seals.next_days[rows] < np.inf

    def at_sea(self, rows: Rows) -> np.ndarray:
        return self.has_trip(rows) & (self.roster.starts.days[rows] < self.horizon)

    def is_ashore(self, rows: Rows) -> np.ndarray:
        """Whether each is alive on land: waiting for a trip, or back from its last."""
        roster = self.roster
        is_waiting = self.has_trip(rows) & (roster.starts.days[rows] >= self.horizon)
        outcomes = self.outcomes(rows)
        return is_waiting | roster.is_alive[rows] & ((outcomes == RETURNED) | (outcomes == LANDED_ELSEWHERE))

    def ruled_rows(self) -> np.ndarray:
        """The seals that have rules of their own, from their first departures to the ends of their last trips."""
        roster = self.roster
        if not roster.has_rule.any():
            return np.zeros(0, int)
        return np.flatnonzero(roster.has_rule & (roster.first_due_days < self.horizon) & self.has_trip(slice(None)))

    def outcomes(self, rows: Rows) -> np.ndarray:
        """Those of their latest trips."""
        return self.simulator.outcomes(self.roster.seals.now["outcome"][rows], self.roster.starts.tagged[rows])

    def neighbours(self, *, current: bool = False) -> Neighbours:
        """Unless they must be `current`, they are kept while seals move one by one."""
        if self._neighbours is None or (current and not self._neighbours.is_current):
            self._neighbours = Neighbours(self.roster, np.flatnonzero(self.at_sea(slice(None))))
        return self._neighbours

    # Time

    def begin_step(self) -> None:
        self._steps += 1
        self.horizon = self._start + self._steps * self.step_days
        self._is_mid_step = True
        self._neighbours = None

    def move_one(self, row: int) -> None:
        """Move a seal, if its step is due and it is not held."""
        seals = self.roster.seals
        if seals.next_days[row] < self.horizon and seals.speeds[row] and not self.roster.is_held[row]:
            simulator = self.simulator
            self._one_row[0] = row
            self._advance(simulator.movement, simulator.area, seals, self.tallies[0], self._one_row, self.horizon)
            if self._neighbours:
                self._neighbours.note_move(row)

    def finish_step(self, waiting: np.ndarray | bool) -> None:
        """Move the seals whose steps are still due, though those that are `waiting` or held only pass the time."""
        if not self._is_mid_step:
            return
        self._is_mid_step = False
        roster = self.roster
        is_due = roster.seals.next_days < self.horizon
        if is_due.any():
            self._move_all_but(np.flatnonzero(is_due & (waiting | roster.is_held | (roster.seals.speeds == 0))))
        self._turn_all_round()

    def _move_all_but(self, still: np.ndarray) -> None:
        """Those rows that are at sea take a step of no length, so that their time is counted."""
        seals = self.roster.seals
        self.roster.is_held[still] = False
        self._keep_ashore(still[seals.now["steps"][still] == 0], self.horizon)
        speeds = seals.speeds[still]
        seals.speeds[still] = 0
        self._move_all(self.horizon)
        seals.speeds[still] = speeds

    def run_ahead(self) -> float:
        """Make every remaining trip at once, without the calendar. Returns the day on which the last step began."""
        while self.has_trips_left:
            self._move_all(np.inf)
            self._turn_all_round()
        now = self.roster.seals.now
        return float(now["time"][now["steps"] > 0].max(initial=-np.inf) - self.step_days)

    def _move_all(self, until: float) -> None:
        seals = self.roster.seals
        due = int(np.count_nonzero(seals.next_days < until))
        threads = min(self.threads, 1 + due // SEALS_FOR_A_THREAD)
        self.tallies += [self.simulator.new_tallies() for _ in range(len(self.tallies), threads)]
        bounds = np.linspace(0, self.roster.count, threads + 1).astype(int).tolist()

        def move(thread: int) -> None:
            self.simulator.advance(seals, self.tallies[thread], range(bounds[thread], bounds[thread + 1]), until)

        in_threads(move, range(threads), threads)
        self._neighbours = None

    def _turn_all_round(self) -> None:
        if self.simulator.departures.repeat:
            self.turn_round(np.flatnonzero(self.roster.may_repeat & ~self.has_trip(slice(None))))

    def turn_round(self, rows: np.ndarray) -> None:
        """Give any of some seals whose trips have just ended their stays ashore, and their next trips.

        It is quickest for all seals at the end of a step, so it is done sooner only if a rule needs that next trip.
        """
        roster = self.roster
        rows = np.unique(rows[roster.may_repeat[rows] & ~self.has_trip(rows)])
        if not len(rows):
            return
        outcomes = self.outcomes(rows)
        end_days = roster.seals.now["time"][rows]
        again, starts = self.lives.next_trips(rows, roster.trips[rows], roster.starts.take(rows), outcomes, end_days)
        roster.may_repeat[rows] = again
        rows = rows[again]
        if len(rows):
            self.earlier_trips.append(roster.records(self.simulator, rows, roster.copy_of(rows)))
            roster.first_days[rows] = roster.first_departures(rows)
            roster.last_outcomes[rows] = outcomes[again]
            roster.earlier_km[rows] += roster.seals.now["path_km"][rows]
            roster.trips[rows] += 1
            roster.launch(self.simulator, rows, starts)

    # Control

    def add(self, count: int) -> None:
        """New seals leave on the days that they draw or, if those have passed, with the next step."""
        check_size(self.simulator, self.roster.count + count, self.roster.kept_tracks)
        starts = self.lives.first_trips(self.roster.count + np.arange(count))
        if self._steps:
            starts = starts._replace(days=np.where(starts.days < self.horizon, self.day, starts.days))
            self._lengthen_calendar(starts.days.max())
        else:  # The calendar begins with the first departure.
            self._start = self.horizon = min(self._start, float(starts.days.min()) - HALF_STEP * self.step_days)
        self.roster.add(self.simulator, starts, self.horizon if self._steps else -math.inf)

    def hold(self, rows: np.ndarray) -> None:
        """Those at sea sit out their next steps. Those ashore do not leave in this step of the calendar or the next."""
        self.turn_round(rows)
        rows = rows[self.has_trip(rows)]
        at_sea = self.at_sea(rows)
        self.roster.is_held[rows[at_sea]] = True
        self._keep_ashore(rows[~at_sea], self.horizon + self.step_days)

    def put(self, rows: np.ndarray, lon: np.ndarray, lat: np.ndarray) -> None:
        now = self.roster.seals.now[rows]
        self.simulator.put(now, lon, lat)
        self.roster.seals.now[rows] = now
        self._neighbours = None

    def remove(self, rows: np.ndarray) -> None:
        """A seal that is ashore gets a last trip of no length, which records when it was removed."""
        roster = self.roster
        self.turn_round(rows)
        roster.is_alive[rows] = False
        roster.may_repeat[rows] = False
        rows = rows[self.has_trip(rows)]
        ashore = rows[~self.at_sea(rows)]
        self._set_departures(ashore, np.minimum(roster.starts.days[ashore], self.horizon + self.step_days))
        self.simulator.cut_short(roster.seals, self.tallies[0], rows)
        if self._neighbours:
            self._neighbours.is_current = False

    def _keep_ashore(self, rows: np.ndarray, day: float) -> None:
        """Put off the departures that come before a day, by whole steps."""
        days = self.roster.starts.days[rows]
        early = days < day
        if early.any():
            later = days[early] + self.step_days * (np.floor((day - days[early]) / self.step_days) + 1)
            self._lengthen_calendar(later.max())
            self._set_departures(rows[early], later)

    def _set_departures(self, rows: np.ndarray, days: np.ndarray) -> None:
        seals = self.roster.seals
        self.simulator.set_departures(seals.now, rows, days)
        seals.next_days[rows] = days
        self.roster.starts.days[rows] = days

    def _lengthen_calendar(self, departure: float) -> None:
        """Make room for a trip that leaves after the season. Doubling the calendar keeps this rare."""
        area = self.simulator.area
        if departure >= self.simulator.last_departure:
            more_days = math.ceil(departure - self.simulator.last_departure) + len(area.months)
            self.simulator = replace(self.simulator, area=lengthened(area, more_days))
            self.tallies = [lengthened_tallies(tallies, more_days) for tallies in self.tallies]

    @cached_property
    def _advance(self) -> Engine:
        return self.simulator.engine(self.roster.seals, self.tallies[0])

    def __getstate__(self) -> dict[str, object]:
        """Machine code cannot be copied."""
        return {name: value for name, value in vars(self).items() if name != "_advance"}
