"""A study that is ready to run: all that a replicate needs."""

from dataclasses import dataclass

from haulout.errors import check_names
from haulout.landscapes.grid import Grid
from haulout.landscapes.vectors.zones import Zones
from haulout.scenarios.study.models import StudyModel
from haulout.scenarios.study.pressures import ZoneParts
from haulout.scenarios.study.study_file import Scenario, Study
from haulout.simulator.population.simulator import Simulator
from haulout.support.intervals import bootstrap_tail
from haulout.support.settings import listed

OCEAN = "whole ocean"  # It follows the zones in every table.


@dataclass(frozen=True, eq=False)
class ScenarioPlan:
    """One scenario.

    Attributes
    ----------
    stated
        What the study says of it.
    model
        Its place among the plan's models.
    simulators, sizes
        By colony.
    parts
        What the simulators' zones stand for, after the study's own.
    """

    stated: Scenario
    model: int
    simulators: dict[str, Simulator]
    sizes: dict[str, float]
    parts: ZoneParts

    @property
    def first_simulator(self) -> Simulator:
        return next(iter(self.simulators.values()))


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

    @property
    def tail(self) -> float:
        """The share of the resampled runs that an interval leaves off each end."""
        return bootstrap_tail(self.study.level, min(len(fitted.model.animals) for fitted in self.models))

    @property
    def runs(self) -> range:
        return range(self.steady + self.resampled)

    @property
    def simulators(self) -> list[Simulator]:
        return [simulator for scenario in self.scenarios.values() for simulator in scenario.simulators.values()]

    @property
    def grid(self) -> Grid:
        return self.simulators[0].ocean.grid

    @property
    def colonies(self) -> list[str]:
        return list(dict.fromkeys(name for scenario in self.scenarios.values() for name in scenario.simulators))

    @property
    def days(self) -> range:
        """Every day, counted from 1970, on which a seal can be at sea."""
        areas = [simulator.area for simulator in self.simulators]
        first = min(int(area.first_day) for area in areas)
        return range(first, max(int(area.first_day) + len(area.months) for area in areas))

    @property
    def inputs(self) -> list[object]:
        """The models, pressures, barriers and layers of all the scenarios, some of which name files."""
        scenarios = self.study.scenarios.values()
        stated = [
            source for scenario in scenarios for source in (scenario.model, scenario.pressure, *listed(scenario.barred))
        ]
        return [*stated, *(layer for simulator in self.simulators for layer in simulator.model.layers.values())]

    @property
    def sized(self) -> bool:
        """Whether the colonies have sizes, so that results can count animals."""
        return any(colony.size for colony in self.study.colonies.values())
