"""The arrays of a Mesa model, which have a row for every seal that it has ever had.

A row holds its seal's latest trip, whether that is still to leave, under way or over.
"""

from dataclasses import dataclass, fields

import numpy as np

from haulout.simulator.engine.arrays import AT_SEA, ONWARD, Seals
from haulout.simulator.population.records import Records, records_of
from haulout.simulator.population.season.departures import Starts
from haulout.simulator.population.simulator import Simulator

Rows = int | slice | np.ndarray
FEWEST_LEGS = 4  # A row has room for this many at least, which a trip to a new ground needs.
BY_ROW = ("now", "next_days", "covariates", "state_ticks", "exposure", "visits")  # the arrays that each trip renews


@dataclass(eq=False)
class Roster:
    """The arrays have spare rows beyond the first `count`. Each row has `legs_each` places among the legs.

    Attributes
    ----------
    trips, last_outcomes
        How many trips each seal has made before this one, and how the last of those ended.
    earlier_km
        The path of its earlier trips.
    orders
        The longitude, latitude and days of the ground that a rule last gave it on this trip, or NaN.
    joined_days, first_due_days, first_days
        When it was added, when it was first due to leave, and when it did. That is known from its second trip on.
    is_alive, may_repeat, is_held
        Whether it is still in the model, may have another trip after this one, and will sit out its next step.
    has_rule
        Whether it has a `step` of its own.
    """

    count: int
    legs_each: int
    kept_tracks: int
    seals: Seals
    starts: Starts
    trips: np.ndarray
    last_outcomes: np.ndarray
    earlier_km: np.ndarray
    orders: np.ndarray
    joined_days: np.ndarray
    first_due_days: np.ndarray
    first_days: np.ndarray
    is_alive: np.ndarray
    may_repeat: np.ndarray
    is_held: np.ndarray
    has_rule: np.ndarray

    @classmethod
    def empty(cls, simulator: Simulator, sample: Starts, kept_tracks: int) -> "Roster":
        """The `sample` shows what shapes the arrays have."""
        grounds = simulator.model.grounds
        legs_each = max(FEWEST_LEGS, *(len(trip.grounds) + 1 for trip in grounds.itineraries)) if grounds else 0
        return cls(
            count=0,
            legs_each=legs_each,
            kept_tracks=kept_tracks,
            seals=Seals(*(values[:0] for values in simulator.launch(sample, 0))),
            starts=sample.take(np.arange(0)),
            orders=np.zeros((0, 3)),
            **{name: np.zeros(0, int) for name in ("trips", "last_outcomes")},
            **{name: np.zeros(0) for name in ("earlier_km", "joined_days", "first_due_days", "first_days")},
            **{name: np.zeros(0, bool) for name in ("is_alive", "may_repeat", "is_held", "has_rule")},
        )

    def add(self, simulator: Simulator, starts: Starts, day: float) -> None:
        """Enter new seals on some day, with their first trips."""
        rows = self.count + np.arange(len(starts.days))
        self.count += len(rows)
        if self.count > len(self.trips):
            self._make_room(max(self.count, 2 * len(self.trips)))
        self.last_outcomes[rows] = AT_SEA
        self.joined_days[rows] = day
        self.first_due_days[rows] = starts.days
        self.is_alive[rows] = True
        self.may_repeat[rows] = simulator.departures.repeat
        self.seals.speeds[rows] = 1
        self.launch(simulator, rows, starts)

    def launch(self, simulator: Simulator, rows: np.ndarray, starts: Starts) -> None:
        """Put trips that are still to leave into some rows."""
        plans = simulator.plans(starts)
        fresh = simulator.launch(starts, 0, plans)
        fresh.now["leg"] = rows * self.legs_each
        places = np.arange(len(plans.legs)) + np.repeat(fresh.now["leg"] - plans.first_legs, plans.leg_counts)
        self.seals.legs.put(places, plans.legs)
        for name in BY_ROW:
            _as_bytes(getattr(self.seals, name))[rows] = _as_bytes(getattr(fresh, name))
        for own, values in zip(self.starts, starts, strict=True):
            own[rows] = values
        self.is_held[rows] = False
        self.orders[rows] = np.nan

    def copy_of(self, rows: np.ndarray) -> Seals:
        """The seals of some rows, which must be in order. They share the legs."""
        return self.seals._replace(
            **{name: getattr(self.seals, name).take(rows, axis=0) for name in (*BY_ROW, "speeds")},
            tracks=self.seals.tracks[rows[rows < self.kept_tracks]],
        )

    def first_departures(self, rows: np.ndarray) -> np.ndarray:
        return np.where(self.trips[rows], self.first_days[rows], self.starts.days[rows])

    def records(self, simulator: Simulator, rows: np.ndarray, seals: Seals) -> Records:
        """Those of the latest trips in some rows, of which `seals` is a copy."""
        tagged = self.starts.tagged[rows]
        return records_of(simulator, seals, rows, self.trips[rows], tagged, self.first_departures(rows))

    def legs_ahead(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By (row, place), LEG records from the present one on, and whether each is part of the trip."""
        places = self.seals.now["leg"][rows, None] + np.arange(self.legs_each)
        legs = self.seals.legs.take(places, mode="clip")
        ends = legs["ending"] != ONWARD
        return legs, ends.cumsum(axis=1) == ends

    def _make_room(self, rows: int) -> None:
        lengths = {"tracks": min(rows, self.kept_tracks), "legs": rows * self.legs_each}
        spare = slice(len(self.trips), None)
        self.seals = Seals(*(_lengthened(a, lengths.get(name, rows)) for name, a in self.seals._asdict().items()))
        self.seals.next_days[spare] = np.inf
        self.starts = Starts(*(_lengthened(values, rows) for values in self.starts))
        for field in fields(self):
            if field.type is np.ndarray:
                setattr(self, field.name, _lengthened(getattr(self, field.name), rows))


def _as_bytes(values: np.ndarray) -> np.ndarray:
    """NumPy copies records field by field, which is several times slower."""
    return values.view(f"V{values.itemsize}")


def _lengthened(values: np.ndarray, rows: int) -> np.ndarray:
    longer = np.zeros((rows, *values.shape[1:]), values.dtype)
    longer[: len(values)] = values
    return longer
