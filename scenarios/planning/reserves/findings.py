"""What is found of a reserve and of the sites that many animals use, and how each finding is put."""

from dataclasses import dataclass

from haulout.scenarios.study.results.findings import Estimate
from haulout.support.findings import Caution, Finding, counted, spelt_km2

GAP_ROUNDING = 1e-6
FEWEST_FOR_A_SITE = 10  # tagged animals


@dataclass(frozen=True)
class ReserveDrawn(Finding):
    """`share` is the least that it holds of `each` colony or group, which is None if there is only one."""

    area_km2: float
    patches: int
    share: float
    each: str | None
    gap: float

    def __str__(self) -> str:
        held = f"at least {self.share:.1%} of each {self.each}'s" if self.each else f"{self.share:.1%} of the"
        return (
            f"A reserve of {spelt_km2(self.area_km2)}, in {counted(self.patches, 'piece')}, holds {held} mapped "
            f"foraging. Counting its boundary as a cost too, no other is cheaper by more than {self.gap:.1%}."
        )


@dataclass(frozen=True)
class GapLeft(Caution):
    gap: float
    seconds: float

    def __str__(self) -> str:
        return f"The search stopped after {self.seconds:g} s, short of its gap. Allow more seconds, or larger units."


@dataclass(frozen=True)
class ChanceMet(Finding):
    """`target` is the colony or group with the least chance, if there are several."""

    goal: float
    chance: float
    expected: Estimate
    target: str | None

    def __str__(self) -> str:
        whose = f"For {self.target}, which fares worst, expect" if self.target else "For the whole population, expect"
        return (
            f"{whose} it to hold {self.expected.spell(100, '.0f', '%')}: the chance that it meets its target of "
            f"{100 * self.goal:g}% is {self.chance:.0%}."
        )


@dataclass(frozen=True)
class ShareToAsk(Finding):
    """The `share` of the map that a reserve should hold, if real animals are to get the `goal`."""

    goal: float
    share: float

    def __str__(self) -> str:
        return f"For a reserve that is expected to hold {100 * self.goal:g}%, ask for a share of about {self.share:g}."


@dataclass(frozen=True)
class LeftOutHeld(Finding):
    share: Estimate
    animals: int

    def __str__(self) -> str:
        return (
            f"Drawn in turn without each of {counted(self.animals, 'tagged animal')} that foraged, it holds "
            f"{self.share.spell(100, '.0f', '%')} of the foraging of those left out."
        )


@dataclass(frozen=True)
class PotentialSite(Finding):
    """The waters that are in the core areas of at least so many of a colony's `tagged` animals.

    `users` counts animals if the colony has a size, and is otherwise a share. `colony` is None if there is only one.
    """

    colony: str | None
    area_km2: float
    least: int
    tagged: int
    users: Estimate
    is_counted: bool
    representativeness: float

    @property
    def caution(self) -> bool:
        return self.tagged < FEWEST_FOR_A_SITE

    def __str__(self) -> str:
        doubt = f" A proposal should rest on at least {FEWEST_FOR_A_SITE} tagged animals." if self.caution else ""
        users = self.users.spell(1, ",.0f", " animals") if self.is_counted else self.users.spell(100, ".0f", "%")
        return (
            f"{_sample(self.colony, self.representativeness)} A potential site of {spelt_km2(self.area_km2)} is in the "
            f"core areas of at least {self.least} of the {self.tagged} tagged, which stand for {users} of the "
            f"colony.{doubt}"
        )


@dataclass(frozen=True)
class NoSite(Finding):
    colony: str | None
    most: int
    tagged: int
    threshold: float
    representativeness: float

    def __str__(self) -> str:
        return (
            f"{_sample(self.colony, self.representativeness)} No place is used by the {self.threshold:.1%} of the "
            f"colony that a site then needs: the core areas of at most {self.most} of the {self.tagged} tagged overlap."
        )


def _sample(colony: str | None, representativeness: float) -> str:
    return f"The tagged animals{f' of {colony}' if colony else ''} are {representativeness:.0%} representative."
