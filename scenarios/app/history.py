"""What the plots show, recorded at every step and kept apart from the model's own `datacollector`."""

import math
from collections import defaultdict
from numbers import Real

import numpy as np
from matplotlib.dates import date2num

from haulout.simulator.agents.seal_model import SealModel

Series = dict[str, list[float]]


class History:
    """Each list has a value for the start and one for each step.

    Attributes
    ----------
    dates
        As Matplotlib's numbers.
    states, zones, at_colony
        Numbers of seals.
    variables
        The latest value of each model variable in the model's `datacollector`; NaN where that is not a number.
    """

    def __init__(self, model: SealModel) -> None:
        self._model = model
        self.dates: list[float] = []
        self.states: Series = {state: [] for state in model.fitted.states}
        self.zones: Series = {zone: [] for zone in model.zones.names}
        self.at_colony: list[float] = []
        self.variables: Series = defaultdict(lambda: [math.nan] * len(self.dates))
        self.record()

    def record(self) -> None:
        seals = self._model.seals
        in_state = seals.state.value_counts()
        for state, counts in self.states.items():
            counts.append(in_state[state])
        self.at_colony.append(in_state["colony"])
        for zone, counts in self.zones.items():
            counts.append(int(np.count_nonzero(seals.in_zone(zone))))
        if collector := getattr(self._model, "datacollector", None):
            for name, values in collector.model_vars.items():
                self.variables[name].append(float(values[-1]) if values and isinstance(values[-1], Real) else math.nan)
        self.dates.append(date2num(self._model.date))
