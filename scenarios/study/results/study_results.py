"""The results of a study."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import pandas as pd

from haulout.inference.fitting.fit import Fit
from haulout.inference.model.fitted import FEWEST_ANIMALS
from haulout.scenarios.study.plan import OCEAN, Plan
from haulout.scenarios.study.results import tables
from haulout.scenarios.study.results.apportioning import apportioning_table, overlap_table
from haulout.scenarios.study.results.conclusions import Conclusions
from haulout.scenarios.study.results.findings import (
    FewAnimalsAt,
    FewReplicates,
    NoInterval,
    RunsReused,
    ScenarioChanges,
)
from haulout.scenarios.study.results.intervals import stacked
from haulout.scenarios.study.results.maps import scenario_areas, scenario_maps
from haulout.scenarios.study.results.observed import observed_figures, observed_visits
from haulout.scenarios.study.runs.replicate import run_colonies
from haulout.scenarios.study.runs.store import Store
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.results.simulation import Simulation
from haulout.support.findings import Finding, Result, Summary, sentences

if TYPE_CHECKING:
    import geopandas
    import xarray

KEPT_TRACKS = 100
KEPT_MAPS = 4  # scenarios' maps held in memory at once
PRINTED_SCENARIOS = 8
FEWEST_REPLICATES = 40  # With fewer, each end of a 95% interval rests on less than one of them.


@dataclass(frozen=True, repr=False, eq=False)
class StudyResults(Result):
    """A study's tables, maps and findings.

    In every table, `estimate` is the mean of the steady runs, which use the fit to all animals; `monte_carlo_error`
    is its standard error; and `low` and `high` are percentiles over the replicates that resample animals.
    """

    plan: Plan
    store: Store
    fits: dict[int, Fit]
    resumed: int

    @property
    def scenarios(self) -> list[str]:
        return list(self.plan.scenarios)

    @property
    def fit(self) -> Fit | None:
        """That of the baseline's model, or of the first if several were fitted."""
        return next(iter(self.fits.values()), None)

    @property
    def figures_by_run(self) -> tables.Figures:
        return self.everyone.figures

    @cached_property
    def everyone(self) -> tables.Subset:
        """The figures of all the animals, by run."""
        return tables.Subset(self.plan, self.store)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """Every figure by scenario and zone. Dates are days since 1970, and are spelt out in the `_date` columns."""
        return tables.comparison_table(self.everyone, self._observed())

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The zones in order. `chance_first` is over resampled animals; `behind_first` says that the gap is clear."""
        return tables.ranking_table(self.everyone, self.comparison)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The comparison of each group, with its weight among all the animals. Empty unless there are several."""
        return tables.groups_table(self.plan, self.store)

    @cached_property
    def apportioning(self) -> pd.DataFrame:
        """By zone and month: each colony's share of the animals there, and the share of its own time spent there."""
        return apportioning_table(self.plan, self.store)

    @cached_property
    def weekly(self) -> pd.DataFrame:
        """Mean occupancy of each zone by week: animals if the colonies have sizes, and otherwise a share of them."""
        return tables.weekly_table(self.plan, self.store)

    @cached_property
    def flows(self) -> pd.DataFrame:
        """The share of animals that are in `to_zone` at some time after first reaching `from_zone`."""
        return tables.flows_table(self.plan, self.store)

    @cached_property
    def overlap(self) -> pd.DataFrame:
        """For each pair of colonies, the share of their maps that they have in common."""
        return overlap_table(self.plan, self.store)

    def maps(self, scenario: str = BASELINE) -> "xarray.Dataset":
        """A scenario's utilisation, its uncertainty and its change from the baseline."""
        return self._maps(self.plan.number(scenario))

    def areas(self, scenario: str = BASELINE) -> "geopandas.GeoDataFrame":
        """A scenario's 50% and 95% areas."""
        return self._areas(self.plan.number(scenario)).copy()

    @cached_property
    def _areas(self) -> Callable[[int], "geopandas.GeoDataFrame"]:
        return cache(partial(scenario_areas, self.plan, self.store))

    @cached_property
    def _maps(self) -> Callable[[int], "xarray.Dataset"]:
        return lru_cache(KEPT_MAPS)(partial(scenario_maps, self.plan, self.store))

    def simulations(self, scenario: str = BASELINE) -> dict[str, Simulation]:
        """By colony, the seals of a scenario's first steady run, with their trips, visits and tracks."""
        return {run.name: Simulation([run], self.plan.study.seed) for run in self.simulation(scenario).runs}

    def simulation(self, scenario: str = BASELINE) -> Simulation:
        """The same, with all the colonies together."""
        return self._baseline_simulation if scenario == BASELINE else self._simulated(scenario)

    @cached_property
    def _baseline_simulation(self) -> Simulation:
        return self._simulated(BASELINE)

    def _simulated(self, scenario: str) -> Simulation:
        plan = self.plan
        plan.check_scenario(scenario)
        planned = plan.scenarios[scenario]
        if any(planned.parts):  # These extra zones only measure exposure.
            edges = plan.zones.index(plan.grid)
            simulators = {name: one.with_zones(plan.zones, edges) for name, one in planned.simulators.items()}
            planned = replace(planned, simulators=simulators)
        tracks = math.ceil(KEPT_TRACKS / len(planned.simulators))
        runs = run_colonies(plan, planned, plan.fits_in(0), 0, tracks)
        return Simulation(list(runs), plan.study.seed)

    def figures_of(self, scenario: str) -> pd.DataFrame:
        """A scenario's rows of the comparison, by zone and figure."""
        self.plan.check_scenario(scenario)
        return self.comparison[self.comparison["scenario"] == scenario].set_index(["zone", "figure"])

    def ranking_of(self, scenario: str) -> pd.DataFrame:
        self.plan.check_scenario(scenario)
        return self.ranking[self.ranking["scenario"] == scenario]

    def changes(self, scenario: str) -> list[Finding]:
        """How a scenario differs from the baseline."""
        return list(self._changes(scenario))

    @cached_property
    def _changes(self) -> Callable[[str], list[Finding]]:
        return cache(lambda scenario: self._conclusions(scenario).changes())

    def conclusions(self, scenario: str = BASELINE) -> list[Finding]:
        """All that is found of a scenario: its changes, and then its leading zone."""
        return self.changes(scenario) + self._conclusions(scenario).standing()

    def _conclusions(self, scenario: str) -> Conclusions:
        tables = self.figures_of(scenario), self.ranking_of(scenario), self.apportioning
        return Conclusions(self.plan, scenario, *tables, self.effects(scenario))

    @abstractmethod
    def effects(self, scenario: str) -> list[Finding]:
        """What a scenario's closure and avoidance do."""

    def findings(self, scenario: str = BASELINE) -> list[str]:
        """A scenario's answer in plain words."""
        return sentences(self.conclusions(scenario))

    @property
    def interval_cautions(self) -> list[Finding]:
        if not self.plan.resampled:
            return [NoInterval(min(len(fitted.model.animals) for fitted in self.plan.models))]
        found: list[Finding] = [FewReplicates(self.plan.resampled)] if self.plan.resampled < FEWEST_REPLICATES else []
        tagged = [
            simulator for simulator in self.plan.scenarios[BASELINE].simulators.values() if not simulator.untagged
        ]
        if few := [simulator.colony.name for simulator in tagged if len(simulator.model.animals) < FEWEST_ANIMALS]:
            found.append(FewAnimalsAt(few))
        return found

    @cached_property
    def model_cautions(self) -> list[Finding]:
        """A fit that did not converge, and simulated trips that are unlike the real ones."""
        found: list[Finding] = [fit.convergence for fit in self.fits.values() if not fit.convergence.converged]
        return found + [finding for finding in self.simulation().likeness if finding.caution]

    @property
    def headline(self) -> list[Finding]:
        found = self.conclusions() + self.interval_cautions + self.model_cautions
        found += [ScenarioChanges(name, self.changes(name)) for name in self.scenarios[1:][:PRINTED_SCENARIOS]]
        if self.resumed or self.store.stale:
            found.append(RunsReused(self.resumed))
        return found

    @property
    def summary(self) -> Summary:
        steps = stacked(self.plan, lambda run, scenario: self.store.get_one(run, scenario, "steps"))
        summary: Summary = {
            "title": self.plan.study.title,
            "scenarios": self.scenarios,
            "replicates": self.plan.resampled,
            "steady_runs": self.plan.steady,
            "replicates_reused": self.resumed,
            "seal_steps": int(steps.sum()),
            "findings": {name: self.findings(name) for name in self.scenarios},
        }
        if self.fit:
            summary["log_likelihood"] = self.fit.log_likelihood
            summary["n_parameters"] = self.fit.n_parameters
            summary["verdict"] = self.fit.verdict
        return summary

    @property
    def main_table(self) -> pd.DataFrame:
        return self.ranking

    def _observed(self) -> pd.DataFrame | None:
        """The tracks' own figures, by zone. They stand only beside a population that is one tagged colony."""
        plan = self.plan
        simulator, *others = plan.scenarios[BASELINE].simulators.values()
        if others or simulator.untagged:
            return None
        trips = simulator.model.observed.query("complete")
        medians = {"trip_days_median": trips["duration_days"].median(), "range_km_median": trips["range_km"].median()}
        overall = pd.DataFrame(medians, [OCEAN])
        if not (self.fit and self.fit.prepared and len(plan.zones) and len(self.fit.model.tagged) == 1):
            return overall
        model = self.fit.model
        foraging = (self.fit.states["state"] == model.spec.forage).to_numpy()
        visits = observed_visits(self.fit.prepared, model, plan.zones, plan.study.departures.year, foraging)
        by_zone = observed_figures(visits, model.step)
        if simulator.departures.repeat:  # A tagged trip's visits cannot stand beside a whole season's.
            by_zone = by_zone[["time_share", "forage_share"]]
        return pd.concat([by_zone, overall])
