"""Simulated seasons beside the tagged animals', and the depletion example: python benchmarks/seasons.py."""

import numpy as np
from real_sets import TWELVE_SETS

import haulout
from haulout.inference.model.parts.life import fidelity_of
from haulout.scenarios.examples.depletion import DepletionModel
from haulout.simulator.results.findings import Attendance

SEASON = {"repeat": True, "departure": "2015-01-01", "until": "2015-01-31"}
BOOBIES = "Masked boobies, St Helena"


def fidelity(trips, animal):
    """With each trip at its range, which the tagged and the simulated tables both have."""
    places = trips["range_km"].to_numpy() * np.exp(1j * np.radians(trips["bearing"].to_numpy()))
    animals = trips[animal].factorize()[0]
    return float(fidelity_of(places, animals, np.zeros(len(trips)), 1 / np.bincount(animals)[animals]))


def seasons(models):
    for name, model in models.items():
        simulation = haulout.simulate(model, 1000, **SEASON)
        (found,) = (finding for finding in simulation.likeness if isinstance(finding, Attendance))
        cells = [
            f"{found.trips_a_day:.2f} ({found.observed_trips_a_day:.2f})",
            f"{24 * found.stay_days:.1f} ({24 * found.observed_stay_days:.1f})",
            f"{fidelity(simulation.trips, 'seal_id'):.2f} ({fidelity(model.observed, 'animal'):.2f})",
        ]
        print(f"| {name} | {' | '.join(cells)} | {model.life.rhythm:g} |", flush=True)


def depletion(name, fitted):
    for words, options in (("with", {}), ("without", {"appetite": 0})):
        ranges_km = []
        for seals in (300, 3000, 30_000):
            model = DepletionModel(fitted, seals, seed=1, **SEASON | {"until": "2015-01-11"} | options)
            model.run_model()
            ranges_km.append(f"{model.results().trips['range_km'].mean():.0f} km")
        print(f"| {name}, {words} depletion | {' | '.join(ranges_km)} |", flush=True)


if __name__ == "__main__":
    fitted = {name: haulout.fit(**real.keywords, bootstrap=0).model for name, real in TWELVE_SETS.items()}
    seasons({name: model for name, model in fitted.items() if model.life.fidelity is not None})
    depletion("`seabird`", "seabird")
    depletion(BOOBIES, fitted[BOOBIES])
