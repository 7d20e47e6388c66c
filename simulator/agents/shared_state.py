"""The parts of a Mesa model that its seals share."""

from dataclasses import dataclass, field
from typing import Any

from haulout.simulator.agents.herd import Herd
from haulout.simulator.agents.layers import Layers
from haulout.simulator.agents.steering import Steering


@dataclass(frozen=True, eq=False)
class SharedState:
    """`members` are the seals' agents, by row."""

    herd: Herd
    steering: Steering
    layers: Layers
    members: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, herd: Herd) -> "SharedState":
        return cls(herd, Steering(herd.roster, herd.simulator.model, herd.simulator.ocean), Layers(herd))

    def reserve(self, count: int) -> None:
        """Make sure that there are rows for so many more agents."""
        if (lacking := len(self.members) + count - self.herd.roster.count) > 0:
            self.herd.add(lacking)

    def enter(self, agent: object, *, has_rule: bool) -> int:
        """Give an agent the next row."""
        row = len(self.members)
        if row == self.herd.roster.count:
            self.herd.add(1)
        self.members.append(agent)
        self.herd.roster.has_rule[row] = has_rule
        return row
