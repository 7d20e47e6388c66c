"""What rules and senses cost in a Mesa model: python benchmarks/agents.py. It needs no real data."""

import math

import mesa
from peers import best, show

import haulout
from haulout.options.groups import PopulationOptions
from haulout.simulator.population.building import make_simulator
from haulout.simulator.population.running import run_seals

MANY = 100_000
SEASON = {"repeat": True, "departure": "2024-07-01", "until": "2024-07-06"}


class Homesick(haulout.SealModel):
    """An array rule that reads every seal on every step, and sends the slowest few home."""

    def step(self):
        self.seals[self.seals.days_at_sea > self.longest_days].go_home()
        super().step()


class HomesickSeal(haulout.Seal):
    """It is sent home on every step of the last part of most trips."""

    calls = 0

    def step(self):
        self.calls += 1
        if self.days_at_sea > self.model.longest_days:
            self.go_home()
        super().step()


class Walker(mesa.Agent):
    """A bare Mesa agent, which takes a gamma step with a von Mises turn."""

    x = y = heading = 0.0

    def step(self):
        km = self.model.rng.gamma(4, 2)
        self.heading += self.model.rng.vonmises(0, 3)
        self.x += km * math.sin(self.heading)
        self.y += km * math.cos(self.heading)


def stepping_seconds(model):
    seconds = best(lambda: [model.step() for _ in iter(lambda: model.running, False)], 1)
    return seconds, model.results().summary["seal_steps"]


def array_rule(name, **options):
    """The time of making the model is left out, as is that of building the kernel's ocean."""
    simulator = make_simulator(name, PopulationOptions(**options))
    kernel_steps = run_seals(simulator, MANY, seed=1).trips["steps"].sum()
    kernel, ruled = [], []
    for _ in range(2):
        kernel.append(best(lambda: run_seals(simulator, MANY, seed=1, threads=1), 2) / kernel_steps)
        model = Homesick(name, MANY, seed=1, threads=1, **options)
        model.longest_days = model.fitted.observed["duration_days"].max()
        seconds, steps = stepping_seconds(model)
        ruled.append(seconds / steps)
    each = f"{min(ruled) * 1e9:.0f} against {min(kernel) * 1e9:.0f} ns a step"
    show(f"{MANY:,} of `{name}` with an array rule", min(ruled) / min(kernel), f"× the bare kernel ({each})", "3")


def python_rule(name, seals=500, **options):
    """Over whole trips, so that the rule's work counts too. A step ashore counts as a step of an agent."""
    bare = mesa.Model()
    Walker.create_agents(bare, seals)
    theirs, ours = [], []
    for _ in range(3):
        theirs.append(best(lambda: bare.agents.do("step"), 200) / seals)
        model = haulout.SealModel(name, seals, agent=HomesickSeal, seed=1, **options)
        model.longest_days = 0.8 * model.fitted.observed["duration_days"].median()
        ours.append(best(model.run_model, 1) / sum(model.agents.get("calls")))
    each = f"{min(ours) * 1e6:.1f} against {min(theirs) * 1e6:.1f} µs a step"
    show(f"A seal of `{name}` with a Python rule", min(ours) / min(theirs), f"× a bare Mesa agent ({each})", "3")


def neighbour_seconds(seals, km):
    model = haulout.SealModel("kerguelen", seals, seed=1, departure="2015-02-01")
    for _ in range(150):
        model.step()

    def search():
        model.step()
        return best(lambda: model.seals.count_neighbours(km), 1)

    return min(search() for _ in range(5)), model.seals.count_neighbours(km).mean()


def neighbours():
    few, near = neighbour_seconds(MANY // 10, 50)
    for words, km in (("as many neighbours each", 50 / math.sqrt(10)), ("the same distance", 50)):
        many, nearer = neighbour_seconds(MANY, km)
        counts = f"{near:.0f} and {nearer:.0f} neighbours each"
        show(f"Neighbours of {MANY:,} seals, at {words}", many / few, f"× the time of a tenth ({counts})", "about 10")


if __name__ == "__main__":
    array_rule("kerguelen")
    array_rule("seabird", **SEASON)
    python_rule("kerguelen")
    python_rule("seabird", **SEASON)
    neighbours()
