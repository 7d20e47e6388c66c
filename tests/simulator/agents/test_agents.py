import mesa
import numpy as np
import pandas as pd
import pytest
from builders import simulate, toy_model, zones_of

from haulout import HauloutError, Seal, SealModel

MODEL = toy_model(land=zones_of(island=(10.5, -20.5, 11, -19.5)))
OPTIONS = {
    "zones": zones_of(west=(8, -22, 9.5, -19), all=(0, -30, 20, -10)),
    "cell_km": 14,
    "extent_km": 700,
    "seed": 3,
}


class Plain(Seal):
    def step(self):
        super().step()


def identical(a, b):
    for table in ("trips", "visits", "zones", "tracks"):
        pd.testing.assert_frame_equal(getattr(a, table), getattr(b, table), check_exact=True)
    assert a.utilisation.identical(b.utilisation)


def test_threads_change_nothing():
    identical(*(simulate(MODEL, 5000, threads=threads, **OPTIONS) for threads in (1, 2)))


def test_a_seal_does_not_depend_on_the_size_of_the_run():
    few, many = (simulate(MODEL, seals, tracks=10, **OPTIONS) for seals in (10, 1000))
    pd.testing.assert_frame_equal(few.tracks, many.tracks, check_exact=True)
    assert not few.tracks.equals(simulate(MODEL, 10, **OPTIONS | {"seed": 4}).tracks)


@pytest.mark.parametrize(("agent", "stepwise", "seals"), [(Seal, False, 4100), (Seal, True, 4100), (Plain, False, 70)])
def test_every_way_of_running_gives_the_same_bytes(agent, stepwise, seals):
    model = SealModel(MODEL, seals, agent=agent, threads=2, **OPTIONS)
    while stepwise and model.running:
        model.step()
    model.run_model()
    identical(model.results(), simulate(MODEL, seals, **OPTIONS))


def test_mesa_can_select_and_collect():
    model = SealModel(MODEL, 40, **OPTIONS)
    model.datacollector = mesa.DataCollector(
        {"out": lambda m: len(m.agents.select(lambda seal: seal.at_sea))}, {"lat": "lat", "state": "state"}
    )
    model.run_model()
    out = model.datacollector.get_model_vars_dataframe()["out"]
    lat = model.datacollector.get_agent_vars_dataframe()["lat"]
    assert (out.iloc[-1], out.max(), len(out)) == (0, pytest.approx(40, abs=5), model.steps)
    assert np.isin(model.results().tracks.query("animal_id == 1")["lat"][1:], lat.xs(1, level="AgentID")).all()


def test_the_usual_mesa_step_moves_seals_and_no_more_can_be_added():
    class Shuffled(SealModel):
        def step(self):
            self.agents.shuffle_do("step")

    model = Shuffled(MODEL, 10, **OPTIONS)
    model.run_model()
    identical(model.results(), simulate(MODEL, 10, **OPTIONS))
    with pytest.raises(HauloutError, match="makes all its seals"):
        Seal(model)


def test_rules_can_set_a_state_move_a_seal_or_remove_it():
    class Ruled(Seal):
        def step(self):
            if self.days_at_sea == 1:
                self.move_to(9, -20)
            if self.days_at_sea == 2:
                self.state = "inbound"
            if self.days_at_sea == 3 and self.unique_id == 1:
                self.remove()
            super().step()

    model = SealModel(MODEL, 20, agent=Ruled, **OPTIONS)
    with pytest.raises(HauloutError, match="not ended"):
        model.results()
    with pytest.raises(HauloutError, match="on land"):
        model.agents[0].move_to(10.7, -20)
    model.run_model()
    results = model.results()
    assert results.trips["outcome"].tolist() == ["removed"] + ["returned"] * 19
    assert results.trips["duration_days"].max() < 8
    assert results.zones[["time_share", "visit_share"]].to_numpy()[[0, 1], [1, 0]].tolist() == [1, 1]


def test_a_subclass_may_keep_a_simulator_of_its_own_as_mesas_examples_do():
    model = SealModel(MODEL, 20, **OPTIONS)
    model.simulator = object()
    model.run_model()
    identical(model.results(), simulate(MODEL, 20, **OPTIONS))
