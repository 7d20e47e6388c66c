"""The arrays that compiled code reads and writes."""

from typing import NamedTuple

import numpy as np

from haulout.inference.model.terms import POSE_FIELDS, TERM, Surroundings
from haulout.landscapes.vectors.edges import EdgeIndex

TICKS = 1 << 16  # in a step. Whole numbers add up the same in any order, and so on any number of threads.
OUTCOMES = ("at sea", "returned", "left the grid", "stuck", "time limit", "removed")
AT_SEA, RETURNED, LEFT_GRID, STUCK, TIME_LIMIT, REMOVED = range(len(OUTCOMES))
EXPOSURE, EXPOSURE_IN_WINDOW = -2, -1  # the clocks that follow those of the states

SEAL = np.dtype(
    [
        *POSE_FIELDS,
        ("key", "u8"),
        ("departure", "f8"),  # days since 1970
        ("farthest", "f8"),  # the cosine of the greatest angle from the colony so far
        ("state", "u8"),
        ("steps", "i8"),
        ("outcome", "i8"),
        ("placed", "i8"),  # It was put where it is, so its zones must be looked up.
        ("away", "i8"),  # It has left the colony's waters.
        ("slides", "i8"),
        ("waits", "i8"),
        ("blocked", "i8"),  # slides and waits in a row
    ]
)
VISIT = np.dtype([("first", "i8"), ("last", "i8"), ("time", "i8"), ("inside", "i4"), ("seen", "i4")])  # in ticks
POSITION = np.dtype([("lon", "f8"), ("lat", "f8"), ("state", "i1")])

STATE = np.dtype(
    [
        *[(name, "u8") for name in ("pulls", "pulls_end", "switches", "switches_end")],
        ("weights", "f8", (5,)),  # of persistence, turn, away, bearing and reach; `pulls` lists its other directions
        ("attentive", "i8"),  # It has such other directions, or covariates on its step.
        ("zero", "f8"),
        ("ends", "i8"),
        (
            "restless",
            "i8",
        ),  # The most that the chance of leaving it can be, out of 2³². Higher draws need no covariates.
        ("sampled", "i8"),  # how many steps, in ticks, each look at those covariates stands for
    ]
)
NEVER, ONCE_AWAY, ALWAYS = range(3)  # when a state's step into the colony's waters ends the trip
PREDICTOR = np.dtype([("links", "u8"), ("links_end", "u8"), ("base", "f8"), ("target", "u8")])
LINK = np.dtype([*TERM.descr, ("term", "u8"), ("weight", "f8"), ("centre", "f8")])
PULL = np.dtype([("kind", "i8"), ("field", "i8"), ("weight", "f8"), ("term", "u8")])
READ, HELD, MISSING = range(3)


class Rules(NamedTuple):
    """A fitted model. Predictors are each state's mean step and then each switch's odds: `base` times exp(links)."""

    states: np.ndarray
    predictors: np.ndarray
    links: np.ndarray
    pulls: np.ndarray
    gamma: np.ndarray
    von_mises: np.ndarray
    step_days: float
    most_steps: int
    rests: bool  # whether a step can have length zero


class Sea(NamedTuple):
    """The ocean, the zones, the calendar and any pressure."""

    around: Surroundings
    surface: np.ndarray
    clearance_km: np.ndarray  # A shorter step meets no land, and is small enough for series.
    wraps: bool
    zones: EdgeIndex
    first_day: float
    months: np.ndarray  # of each day from the first
    pressure: int  # a field, or -1
    pressure_ticks: float  # for one unit
    window: np.ndarray  # whether each day from the first lies in a closure


class Seals(NamedTuple):
    """One row for each seal. `tracks` has rows only for the first few."""

    now: np.ndarray
    words: np.ndarray  # the same memory, as 64-bit words
    covariates: np.ndarray  # its own values of track columns, and the last value it read of anything else
    clocks: np.ndarray  # ticks in each state, then exposure
    visits: np.ndarray
    tracks: np.ndarray


class Tallies(NamedTuple):
    """What a thread's seals add up to."""

    use: np.ndarray  # steps by (cell, month and then state)
    zone_clocks: np.ndarray
    occupancy: np.ndarray  # by (zone, day): net arrivals, and the seconds by which that day falls short of them
    reads: np.ndarray  # by term, with the pressure last: READ, HELD, MISSING
    odds: np.ndarray  # working space
