"""The model as a Mesa modeller uses it."""

import copy
import gc
import pickle
import weakref

import mesa
import numpy as np
import pandas as pd
import pytest
from builders import simulate
from seasons import (
    OPTIONS,
    SEASON,
    TOGETHER,
    WESTWARDS,
    WITH_GROUNDS,
    WITHOUT_GROUNDS,
    Plain,
    finished,
    identical,
    stepped,
    westwards,
)

from haulout import HauloutError, Seal, SealModel

needs_events = pytest.mark.skipif(not hasattr(mesa.Model, "schedule_event"), reason="Events came with Mesa 3.5.")


class Counter(mesa.Agent):
    count = 0

    def step(self):
        self.count += 1


class Collected(SealModel):
    def __init__(self, **options):
        super().__init__(WITH_GROUNDS, 5, cell_km=14, extent_km=700, **options)
        self.datacollector = mesa.DataCollector({"km": lambda model: model.seals.distance_km.sum()})


def test_threads_change_nothing():
    identical(*(simulate(WITHOUT_GROUNDS, 5000, threads=threads, **OPTIONS) for threads in (1, 2)))


def test_a_seal_does_not_depend_on_the_size_of_the_run():
    few, many = (simulate(WITHOUT_GROUNDS, seals, tracks=10, **OPTIONS) for seals in (10, 1000))
    pd.testing.assert_frame_equal(few.tracks, many.tracks, check_exact=True)
    assert not few.tracks.equals(simulate(WITHOUT_GROUNDS, 10, **OPTIONS | {"seed": 4}).tracks)


@pytest.mark.parametrize(
    ("fitted", "options"),
    [
        (WITHOUT_GROUNDS, {}),
        (WITHOUT_GROUNDS, SEASON),
        (WITH_GROUNDS, SEASON),
        (WITH_GROUNDS, SEASON | {"ashore_days": 0, "extent_km": 190}),
        (WITH_GROUNDS, SEASON | {"colony": (8.5, -21)}),
    ],
    ids=["one trip", "a season", "grounds", "lost trips and no stays", "an untagged colony"],
)
def test_every_way_of_running_gives_the_same_bytes(fitted, options):
    options = OPTIONS | options
    expected = simulate(fitted, 4100, **options)
    assert expected.trips["trip"].max() >= (3 if "repeat" in options else 1)
    at_once, stepwise = (SealModel(fitted, 4100, threads=2, **options) for _ in range(2))
    while stepwise.running:
        stepwise.step()
    identical(finished(at_once), expected)
    identical(stepwise.results(), expected)
    assert (at_once.steps, at_once.date) == (stepwise.steps, stepwise.date)
    identical(finished(SealModel(fitted, 40, agent=Plain, **options)), simulate(fitted, 40, **options))


@pytest.mark.parametrize("fitted", [WITHOUT_GROUNDS, WITH_GROUNDS])
@pytest.mark.parametrize("first", [1, 10], ids=["before it leaves", "at sea"])
def test_a_seal_that_skips_its_steps_has_waited(fitted, first):
    class Waiting(Seal):
        def step(self):
            if not first <= self.model.steps < first + 400:
                super().step()

    model = stepped(SealModel(fitted, 30, agent=Waiting, max_days=500, **OPTIONS | TOGETHER), first - 1)
    before = model.seals.lon, model.seals.lat
    assert not stepped(model, 400).seals.distance_to(*before).any()
    moved_km = stepped(model, 1).seals.distance_to(*before)
    assert 0 < moved_km.min() <= moved_km.max() < 30

    trips = finished(model).trips
    usual = simulate(fitted, 30, max_days=500, **OPTIONS | TOGETHER).trips
    assert set(trips["outcome"]) == {"returned"}
    if first == 1:
        assert set(trips["departure"] - usual["departure"]) == {pd.Timedelta(days=100)}
        assert trips["duration_days"].equals(usual["duration_days"])
    elif fitted.grounds:
        assert (trips["duration_days"] - usual["duration_days"]).mean() == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize("agent", [Seal, Plain])
@pytest.mark.parametrize("copied", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_goes_on_as_the_original_does(copied, agent):
    model = SealModel(WITH_GROUNDS, 20, agent=agent, **OPTIONS | SEASON)
    model.layers.add("prey", 1)
    Counter(model)
    stepped(model, 100).agents_by_type[agent].do("neighbours", 50)
    model.results()
    twin = copied(model)
    for one in (twin, model):
        assert agent(one).unique_id == 22
        one.seals.take("prey", 0.01)
    assert stepped(twin, 1).seals.distance_to(model.seals.lon, model.seals.lat).any()
    identical(finished(twin), finished(model))
    assert (twin.layers["prey"].values == model.layers["prey"].values).all()
    assert twin.steps == model.steps == next(iter(twin.agents_by_type[Counter])).count


def test_seeds_are_fresh_or_given_as_in_mesa():
    def run(**randomness):
        model = stepped(Collected(**randomness), 60)
        return model.seals.distance_km.sum(), model.random.random(), model.rng.random()

    assert len({run(), run(), run(seed=None), run(rng=None), run(seed=1), run(rng=np.random.default_rng(1))}) == 6
    assert run(seed=7) == run(rng=7) == run(rng=np.int64(7))
    assert run(rng=np.random.default_rng(1)) == run(rng=np.random.SeedSequence(1))
    fresh = finished(Collected())
    identical(fresh, finished(Collected(seed=fresh.seed)))
    with pytest.raises(HauloutError, match="either seed or rng"):
        Collected(seed=1, rng=2)


@pytest.mark.filterwarnings("ignore:The `iterations`")
def test_a_batch_run_makes_different_runs():
    rows = mesa.batch_run(Collected, {"shift_days": [0]}, iterations=3, max_steps=40, display_progress=False)
    assert len({row["km"] for row in rows}) == 3


def test_run_model_stops_when_told_to():
    model = westwards()
    model.running = False
    model.run_model()
    assert (model.steps, model.seals.path_km.max()) == (0, 0)

    class Stopper(mesa.Agent):
        def step(self):
            self.model.running = self.model.steps < 7

    model = westwards()
    Stopper(model)
    model.run_model()
    assert (model.steps, model.seals.days_at_sea.max()) == (7, 7 / 4)


@needs_events
def test_scheduled_events_are_honoured():
    from mesa.time import Schedule

    model = westwards()
    seen = []

    def look():
        seen.append(model.seals.days_at_sea.max())

    def recall():
        model.seals.go_home()

    model.schedule_recurring(look, Schedule(interval=4))
    model.schedule_event(recall, at=10)
    assert finished(model).trips["duration_days"].max() < 7
    assert seen[:3] == [1, 2, 3]

    model = westwards()
    model.run_for(8)
    assert model.seals.days_at_sea.max() == 2
    identical(finished(model), simulate(WESTWARDS, 20, **OPTIONS | TOGETHER))
    assert model.time == model.steps


@needs_events
def test_a_scenario_gives_its_seed():
    from mesa.experimental.scenarios import Scenario

    model = Collected(scenario=Scenario(rng=5, food=2))
    assert (model.scenario.food, finished(model).seed) == (2, 5)


def test_other_agents_are_stepped_and_come_and_go():
    model = westwards()
    early = Counter(model)
    late = Counter(stepped(model, 5))
    stepped(model, 5)
    early.remove()
    identical(finished(model), simulate(WESTWARDS, 20, **OPTIONS | TOGETHER))
    assert (early.count, late.count) == (10, model.steps - 5)


def test_mesa_can_select_and_collect():
    model = SealModel(WITHOUT_GROUNDS, 40, **OPTIONS)
    model.datacollector = mesa.DataCollector(
        {"out": lambda m: len(m.agents.select(lambda seal: seal.at_sea))}, {"lat": "lat", "state": "state"}
    )
    model.run_model()
    out = model.datacollector.get_model_vars_dataframe()["out"]
    lat = model.datacollector.get_agent_vars_dataframe()["lat"]
    assert (out.iloc[-1], out.max(), len(out)) == (0, pytest.approx(40, abs=5), model.steps)
    assert np.isin(model.results().tracks.query("animal_id == 1")["lat"][1:], lat.xs(1, level="AgentID")).all()


def test_the_usual_mesa_step_moves_seals_through_a_season():
    class Shuffled(SealModel):
        def step(self):
            self.agents.shuffle_do("step")

    options = OPTIONS | SEASON
    identical(finished(Shuffled(WITH_GROUNDS, 10, **options)), simulate(WITH_GROUNDS, 10, **options))


def test_a_rule_runs_from_the_first_departure_to_the_last_return():
    class Diarist(Seal):
        def step(self):
            super().step()
            self.states = [*getattr(self, "states", []), self.state]

    model = westwards(5, agent=Diarist, **SEASON)
    trips = finished(model).trips.groupby("seal_id")
    for seal, (_, own) in zip(model.agents, trips, strict=True):
        assert len(seal.states) == (own["return"].max() - own["departure"].min()) / pd.Timedelta(hours=6)
        assert seal.states.count("colony") == 20 * (len(own) - 1) + len(own)  # Stays last five days.
        assert (seal.trip_number, seal.outcome) == (len(own), "returned")


def test_a_subclass_may_keep_a_simulator_of_its_own_as_mesas_examples_do():
    model = westwards()
    model.simulator = object()
    identical(finished(model), simulate(WESTWARDS, 20, **OPTIONS | TOGETHER))


def test_a_model_that_is_no_longer_used_is_freed():
    model = weakref.ref(westwards(steps=3))
    gc.collect()
    assert model() is None
