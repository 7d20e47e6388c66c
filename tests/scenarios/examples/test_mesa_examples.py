import inspect

import numpy as np
import pytest

from haulout.landscapes.sphere import distance_km
from haulout.scenarios.examples import depletion, energy, noise

SEASON = {"seed": 1, "departure": "2024-07-01", "until": "2024-07-07"}


def run(kind, **options):
    model = kind(**SEASON | options)
    model.run_model()
    return model


@pytest.mark.parametrize("example", [depletion, energy, noise])
def test_each_is_short(example):
    assert len(inspect.getsourcelines(example)[0]) < 80


def test_more_food_shortens_trips_and_none_starves():
    none, usual, rich = (run(energy.EnergyModel, seals=60, food=food) for food in (0, 1, 2))
    hours = [24 * model.results().trips["duration_days"].mean() for model in (usual, rich)]
    assert hours[1] < 0.9 * hours[0]
    assert (none.share_alive, usual.share_alive) == (0, 1)
    assert (none.results().trips["outcome"] == "removed").sum() == 60


def test_range_grows_with_colony_size_only_if_prey_is_depleted():
    def range_km(model):
        return model.results().trips["range_km"].mean()

    small, middling, large = (run(depletion.DepletionModel, seals=seals) for seals in (200, 1000, 5000))
    assert 1.3 * range_km(small) < 1.15 * range_km(middling) < range_km(large)
    few, many = (range_km(run(depletion.DepletionModel, seals=seals, appetite=0)) for seals in (200, 5000))
    assert many == pytest.approx(few, rel=0.03)

    prey = large.prey
    km = distance_km(*large.ocean.colony, prey.x, prey.y[:, None])
    seawards = prey.x < large.ocean.colony[0]
    assert prey.values[seawards & (km > 20) & (km < 40)].mean() < 0.7 < 0.95 < prey.values[seawards & (km > 110)].mean()


def test_noise_empties_its_surroundings_until_it_ends():
    model = run(noise.NoiseModel, seals=1500, after_days=2, noisy_days=2)
    foraging = model.datacollector.get_model_vars_dataframe().iloc[:, 0]
    by_day = foraging.groupby(np.floor(foraging.index * model.fitted.step)).mean()
    assert by_day[3] < 0.05 * by_day[1]
    assert by_day[5] == pytest.approx(by_day[1], rel=0.3)
    assert noise.NoiseSource not in {type(agent) for agent in model.agents}
    assert (model.seals.speed_factor == 1).all()
