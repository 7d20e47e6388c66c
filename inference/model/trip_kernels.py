"""How widely to blur the observed trips' bearings and reaches, so that they stand for animals that were not tagged."""

import numpy as np
import pandas as pd
from scipy import special

from haulout.inference.model.fitted import Model

CONCENTRATIONS = 2.0 ** np.arange(10)
SPREADS = 0.05 * 2 ** np.arange(0, 4.5, 0.5)  # of the logarithm of reach
MOST_TRIPS = 300


def plan_spreads(model: Model) -> dict[str, float]:
    """The von Mises and log-normal kernels that best predict each animal's trips from those of the others.

    The trips of a lone animal are predicted from each other; a lone trip gets a blur of about 20° and 20%.
    """
    weight = model.trip_weights
    rows = np.flatnonzero(weight)
    rows = rows[:: -(-len(rows) // MOST_TRIPS)]
    if len(rows) == 1:
        return {"bearing_concentration": 8.0, "reach_spread": 0.2}
    trips, weight = [model.trips[row] for row in rows], weight[rows]
    animal = pd.factorize(np.array([trip.animal for trip in trips]))[0]
    unit = animal if animal.any() else np.arange(len(trips))
    others = (unit[:, None] != unit) * weight
    others /= others.sum(axis=1, keepdims=True)
    bearing, reach = np.radians([trip.bearing for trip in trips]), np.log([trip.reach_km for trip in trips])
    turned, stretched = np.cos(bearing[:, None] - bearing) - 1, (reach[:, None] - reach) ** 2

    def best(candidates: np.ndarray, kernel: np.ndarray, floor: float) -> float:
        return float(candidates[(np.log((kernel * others).sum(axis=2) + floor) * weight).sum(axis=1).argmax()])

    kappa, spread = CONCENTRATIONS[:, None, None], SPREADS[:, None, None]
    return {
        "bearing_concentration": best(CONCENTRATIONS, np.exp(kappa * turned) / special.i0e(kappa), 0.01),
        "reach_spread": best(SPREADS, np.exp(-stretched / (2 * spread**2)) / spread, 0.005),
    }
