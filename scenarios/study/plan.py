"""A study that is ready to run: all that a replicate needs."""

from dataclasses import dataclass
from functools import cached_property

from haulout.errors import check_names
from haulout.inference.model.fitted import Model
from haulout.landscapes.grid import Grid
from haulout.landscapes.vectors.zones import Zones
from haulout.scenarios.study.effort import Effort
from haulout.scenarios.study.models import StudyModel
from haulout.scenarios.study.shapes import Shapes, ZoneParts
from haulout.scenarios.study.study_file import Scenario, Study
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.population.study_area import calendar_days
from haulout.support.intervals import bootstrap_tail
from haulout.support.settings import listed

OCEAN = "whole ocean"  # It follows the zones in every table.
SEALS = 1000  # for each colony in each run, by default.
UNTAGGED_SEALS = 10_000  # Many untagged colonies share this many,
FEWEST_SEALS = 50  # but each has these.
MOST_COMPARED = 50  # colonies, since their pairs grow as the square


@dataclass(frozen=True, eq=False)
class ScenarioPlan:
    """One scenario.

    Attributes
    ----------
    stated
        What the study says of it.
    simulators, sizes, groups, models
        By colony. A model is a number among the plan's. Without stated sizes, they are shares of all the animals.
    parts
        What the simulators' zones stand for, after the study's own.
    effort
        The pressure inside and outside any closure.
    """

    stated: Scenario
    simulators: dict[str, Simulator]
    sizes: dict[str, float]
    groups: dict[str, str]
    models: dict[str, int]
    shapes: Shapes
    parts: ZoneParts
    effort: Effort | None

    @property
    def first_simulator(self) -> Simulator:
        return next(iter(self.simulators.values()))

    @property
    def omits_trips(self) -> bool:
        """Whether any colony's simulated animals make one trip each, where its tagged ones made several."""
        return any(simulator.omits_trips for simulator in self.simulators.values())


@dataclass(frozen=True, eq=False)
class Plan:
    """The first `steady` runs use the fit to all animals, and the `resampled` ones follow them."""

    study: Study
    models: list[StudyModel]
    scenarios: dict[str, ScenarioPlan]
    zones: Zones
    steady: int
    resampled: int

    def check_scenario(self, name: str) -> None:
        check_names("scenario", [name], self.scenarios)

    def number(self, scenario: str) -> int:
        self.check_scenario(scenario)
        return list(self.scenarios).index(scenario)

    def fits_in(self, run: int) -> list[Model]:
        """Each model as a run has it."""
        seed = self.study.seed
        return [one.model if run < self.steady else one.resampled(seed, run - self.steady) for one in self.models]

    def seals_for(self, simulator: Simulator) -> int:
        """How many seals a colony has in each run."""
        shared = UNTAGGED_SEALS // self._most_untagged if simulator.untagged else SEALS
        return self.study.seals or min(max(shared, FEWEST_SEALS), SEALS)

    @cached_property
    def tail(self) -> float:
        """The share of the resampled runs that an interval leaves off each end."""
        return min(
            bootstrap_tail(self.study.level, len(one.model.animals), len(one.model.tagged)) for one in self.models
        )

    @property
    def runs(self) -> range:
        return range(self.steady + self.resampled)

    @cached_property
    def simulators(self) -> list[Simulator]:
        return [simulator for scenario in self.scenarios.values() for simulator in scenario.simulators.values()]

    @property
    def grid(self) -> Grid:
        return self.simulators[0].ocean.grid

    @cached_property
    def colonies(self) -> list[str]:
        """Those of all the scenarios, with the tagged ones first."""
        tagged_first = sorted(self.simulators, key=lambda simulator: simulator.untagged is not None)
        return list(dict.fromkeys(simulator.colony.name for simulator in tagged_first))

    @cached_property
    def compared(self) -> list[str]:
        """The colonies whose overlaps are measured, which are the largest."""
        sizes = {name: size for scenario in self.scenarios.values() for name, size in scenario.sizes.items()}
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_COMPARED]
        return [name for name in sizes if name in largest]

    @cached_property
    def subsets(self) -> list[str | None]:
        """The animals that have figures of their own: None for all of them, and then each of several groups."""
        groups = dict.fromkeys(group for scenario in self.scenarios.values() for group in scenario.groups.values())
        return [None, *groups] if len(groups) > 1 else [None]

    @property
    def has_untagged(self) -> bool:
        return self._most_untagged > 0

    @property
    def has_avoidance(self) -> bool:
        return any(scenario.shapes.avoided for scenario in self.scenarios.values())

    @cached_property
    def _most_untagged(self) -> int:
        scenarios = self.scenarios.values()
        return max(sum(bool(simulator.untagged) for simulator in one.simulators.values()) for one in scenarios)

    @cached_property
    def days(self) -> range:
        """Every day, counted from 1970, on which a seal can be at sea."""
        return days_at_sea(self.simulators)

    @property
    def inputs(self) -> list[object]:
        """The tracks, models, pressures, areas and layers of all the scenarios, some of which name files."""
        scenarios = self.study.scenarios.values()
        stated = [
            source for scenario in scenarios for source in (scenario.model, scenario.pressure, *listed(scenario.barred))
        ]
        measures = [measure for scenario in scenarios for measure in (scenario.avoid, scenario.closure) if measure]
        stated += [source for measure in measures for source in measure.zones]
        if reserve := self.study.reserve:
            stated += [reserve.cost, *reserve.locked_in, *reserve.locked_out]
        own = [
            source
            for scenario in scenarios
            for colony in scenario.colonies.values()
            for source in (colony.model, *listed(colony.tracks))
        ]
        layers = {id(layer): layer for simulator in self.simulators for layer in simulator.model.layers.values()}
        return [*stated, *own, *layers.values()]

    @property
    def sized(self) -> bool:
        """Whether the colonies have sizes, so that results can count animals."""
        return self.simulators[0].colony.size is not None


def days_at_sea(simulators: list[Simulator]) -> range:
    """The span of all their calendars."""
    calendars = [calendar_days(simulator.area) for simulator in simulators]
    return range(min(days[0] for days in calendars), max(days[-1] for days in calendars) + 1)
