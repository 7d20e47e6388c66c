"""An energy budget that decides when to go home, as a rule for one seal at a time.

Energy is counted in days of resting. The figures are made up, and are scaled to whichever model is fitted.
"""

from typing import Any

import mesa

from haulout.simulator.agents.seal import Seal
from haulout.simulator.agents.seal_model import SealModel

SEA_COST = 2  # A day at sea costs this many days of resting,
TRAVEL_COST = 2  # and a day at the travelling pace this many more.
INTAKE = 30  # from a day of foraging, when food is 1
FULL_IN_TRIPS = 10  # A full seal holds as much as it would burn by resting for this many mean trips and stays.


class HungrySeal(Seal):
    """It goes home when it is full, and dies if its energy runs out."""

    model: "EnergyModel"

    def __init__(self, model: "EnergyModel") -> None:
        super().__init__(model)
        self.energy = 0.8 * model.full

    def step(self) -> None:
        model = self.model
        days = model.fitted.step
        was_at_sea = self.at_sea
        path_km = self.path_km
        super().step()

        travel_days = (self.path_km - path_km) / model.fitted.travel_km_per_day
        self.energy -= SEA_COST * days + TRAVEL_COST * travel_days if was_at_sea else days
        if self.at_sea and self.state == "forage":
            self.energy += model.food * INTAKE * days

        if self.energy >= model.full:
            self.go_home()
        elif self.energy <= 0:
            self.remove()


class EnergyModel(SealModel):
    """With more `food`, seals are full sooner and their trips are shorter. With too little they starve."""

    sliders = {"food": (0, 2, 0.1)}

    def __init__(self, model: Any = "seabird", seals: int = 200, food: float = 1, **options: Any) -> None:
        self.food = food
        options.setdefault("repeat", True)
        super().__init__(model, seals, agent=HungrySeal, **options)
        self.datacollector = mesa.DataCollector({"share alive": "share_alive", "share of full energy": "fullness"})

    @property
    def full(self) -> float:
        return FULL_IN_TRIPS * self.cycle_days

    @property
    def share_alive(self) -> float:
        return len(self.agents) / len(self.seals)

    @property
    def fullness(self) -> float:
        return sum(self.agents.get("energy")) / self.full / max(len(self.agents), 1)
