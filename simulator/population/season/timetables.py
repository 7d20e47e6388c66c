"""Choosing a tagged stay or trip to take after, by the time of day."""

from dataclasses import dataclass

import numpy as np

from haulout.inference.model.grounds.itinerary import evenly
from haulout.inference.model.parts.life import closeness

SLOTS = 48  # in a day
BALANCINGS = 60  # rounds, after which each choice has its due share to within about a percent
LEAST_WEIGHT = 1e-12  # It keeps a group that has no weight from dividing by zero.


@dataclass(frozen=True, eq=False)
class Timetable:
    """Chances for each time of day. Over a day, the members of a group are still chosen as often as their weights say.

    `groups` has each member's group. `members` are in the order of those, each of which begins at one of the `bounds`.
    `running` adds up their chances, slot after slot.
    """

    groups: np.ndarray
    members: np.ndarray
    bounds: np.ndarray
    running: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, groups: np.ndarray, weights: np.ndarray, rhythm: float) -> "Timetable":
        """Groups are numbered from 0. Choices are expected at the same times of day as the members have."""
        members = np.argsort(groups, kind="stable")
        sizes = np.bincount(groups)
        bounds = np.append(0, np.cumsum(sizes))

        def within_groups(values: np.ndarray) -> np.ndarray:
            return values / np.add.reduceat(values, bounds[:-1], axis=-1).repeat(sizes, axis=-1)

        shares = within_groups(weights[members] + LEAST_WEIGHT)
        demand = np.bincount(_slots(times), weights, SLOTS) / weights.sum()
        chances = within_groups(closeness(evenly(SLOTS), times[members], rhythm) * shares)
        for _ in range(BALANCINGS if rhythm else 0):
            chances = within_groups(chances * shares / (demand @ chances))
        return cls(groups, members, bounds, np.cumsum(chances))

    def choose(self, times: np.ndarray, groups: np.ndarray | int, uniforms: np.ndarray) -> np.ndarray:
        """A member of each of some groups."""
        slots = _slots(times)
        found = np.searchsorted(self.running, slots * (len(self.bounds) - 1) + groups + uniforms)
        found -= slots * len(self.members)
        return self.members[np.clip(found, self.bounds[groups], self.bounds[groups + 1] - 1)]  # The sum is rounded.


def _slots(times: np.ndarray) -> np.ndarray:
    return (times * SLOTS).astype(int) % SLOTS
