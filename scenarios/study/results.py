"""A study's answers: figures with their intervals, differences from the baseline, and the ranking of zones."""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from haulout.inference.fitting.fit import Fit
from haulout.inference.model.fitted import FEWEST_ANIMALS
from haulout.scenarios.study.batch import Store
from haulout.scenarios.study.findings import OCEAN, findings
from haulout.scenarios.study.maps import scenario_maps
from haulout.scenarios.study.observed import observed_figures, observed_visits
from haulout.scenarios.study.plan import Plan
from haulout.scenarios.study.replicate import outings
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.results.simulation import Simulation
from haulout.support.findings import Result, counted
from haulout.support.times import from_days

if TYPE_CHECKING:
    import xarray

VALUES = ["estimate", "low", "high", "observed"]


@dataclass(frozen=True, repr=False, eq=False)
class Answers(Result):
    """The results of a study.

    In every table, `estimate` is the mean of the steady runs, which use the fit to all animals; `monte_carlo_error`
    is its standard error; and `low` and `high` are percentiles over the replicates that resample animals.
    """

    plan: Plan
    store: Store
    fit: Fit | None
    resumed: int

    @property
    def scenarios(self) -> list[str]:
        return list(self.plan.cases)

    def maps(self, scenario: str = BASELINE) -> "xarray.Dataset":
        """A scenario's utilisation, its uncertainty and its change from the baseline."""
        return self._maps(self.plan.number(scenario))

    @cached_property
    def _maps(self) -> Callable[[int], "xarray.Dataset"]:
        return lru_cache(4)(partial(scenario_maps, self.plan, self.store))

    def simulations(self, scenario: str = BASELINE) -> dict[str, Simulation]:
        """By colony, the seals of a scenario's first steady run, with their trips, visits and tracks."""
        (colonies,) = outings(self.plan, 0, tracks=100, only=scenario)
        return {name: Simulation(outing, self.plan.study.seed) for name, outing in colonies.items()}

    def _stacked(self, read: Callable[[int, int], np.ndarray]) -> np.ndarray:
        return np.array(
            [
                [read(number, s) for s in range(len(self.scenarios))]
                for number in range(self.plan.steady + self.plan.resampled)
            ]
        )

    @cached_property
    def replicates(self) -> tuple[list[str], np.ndarray]:
        """The figures' names, and values by (replicate, scenario, zone, figure). The whole ocean is the last zone."""
        zones = len(self.plan.zones)
        listed = [self.store.get(0, s, "names")["names"].tolist() for s in range(len(self.scenarios))]
        names = list(dict.fromkeys(itertools.chain(*listed)))

        def read(number: int, s: int) -> np.ndarray:
            values = np.full((zones + 1, len(names)), np.nan)
            values[:, [names.index(name) for name in listed[s]]] = self.store.get(number, s, "figures")["figures"].T
            return values

        values = self._stacked(read)
        derived = {
            f"{name}_per_km2": values[..., names.index(name)] / np.append(self.plan.zones.areas_km2, np.nan)
            for name in ("time_share", "forage_share")
        }
        if "exposure" in names:
            exposure = values[..., names.index("exposure")]
            derived["exposure_change_share"] = exposure / np.where(exposure[:, :1] > 0, exposure[:, :1], np.nan) - 1
        if self.plan.sized:
            sizes = np.array([sum(case.sizes.values()) for case in self.plan.cases.values()])
            derived["animals_visiting"] = values[..., names.index("visit_share")] * sizes[:, None]
        return names + list(derived), np.concatenate([values, np.stack(list(derived.values()), axis=-1)], axis=-1)

    def _summarised(self, values: np.ndarray, **labels: Any) -> pd.DataFrame:
        """A tidy table from values by (replicate, scenario, ...), with their paired differences from the baseline."""
        steady, tail = self.plan.steady, (1 - self.plan.study.level) / 2
        columns: dict[str, np.ndarray] = {}
        with warnings.catch_warnings(
            action="ignore", category=RuntimeWarning
        ):  # A zone that nobody reaches has no dates.
            for prefix, own in (("", values), ("difference_", values - values[:, :1])):
                low, high = _quantiles(own[steady:], [tail, 1 - tail])
                error = np.nanstd(own[:steady], axis=0, ddof=1) / np.sqrt(np.isfinite(own[:steady]).sum(axis=0))
                columns |= {
                    prefix[:-1] or "estimate": np.nanmean(own[:steady], axis=0),
                    f"{prefix}low": low,
                    f"{prefix}high": high,
                    f"{prefix}monte_carlo_error": error,
                }
        index = pd.MultiIndex.from_product([self.scenarios, *labels.values()], names=["scenario", *labels])
        return pd.DataFrame({name: own.ravel() for name, own in columns.items()}, index)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """Every figure by scenario and zone. Dates are days since 1970, and are spelt out in the `_date` columns."""
        names, values = self.replicates
        table = self._summarised(values, zone=[*self.plan.zones.names, OCEAN], figure=names).reset_index()
        table = table[
            table["estimate"].notna()
            | (
                (table["zone"] != OCEAN)
                & ~table["figure"].isin(table.loc[table["estimate"].notna() & (table["zone"] == OCEAN), "figure"])
            )
        ]
        seen = (
            self._observed.stack()
            .rename("observed")
            .rename_axis(["zone", "figure"])
            .reset_index()
            .assign(scenario=BASELINE)
        )
        table = table.merge(seen.astype({"observed": float}), how="left", on=["scenario", "zone", "figure"])
        dated = table["figure"].str.contains("_date")
        return table.assign(**{f"{name}_date": from_days(table[name].where(dated)).floor("D") for name in VALUES})

    @property
    def _observed(self) -> pd.DataFrame:
        trips = self.plan.sources[0].model.observed.query("complete")
        ocean = pd.DataFrame(
            {"trip_days_median": trips["duration_days"].median(), "range_km_median": trips["range_km"].median()},
            [OCEAN],
        )
        if not (self.fit and self.fit.prepared and len(self.plan.zones)):
            return ocean
        model = self.fit.model
        foraging = (self.fit.states["state"] == model.spec.forage).to_numpy()
        visits = observed_visits(self.fit.prepared, model, self.plan.zones, self.plan.study.departures.year, foraging)
        figures = observed_figures(visits, model.step)
        if len(self.plan.worlds[0].schedule.ashore):  # A tagged trip's visits cannot stand beside a whole season's.
            figures = figures[["time_share", "forage_share"]]
        return pd.concat([figures, ocean])

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The zones in order. `chance_first` is over resampled animals; `behind_first` says that the gap is clear."""
        names, values = self.replicates
        values = values[:, :, :-1, names.index(self.plan.study.rank_by)]
        table = self._summarised(values, zone=self.plan.zones.names)[["estimate", "low", "high", "monte_carlo_error"]]
        table = table.assign(chance_first=np.nan, behind_first=pd.NA)
        if self.plan.resampled and len(self.plan.zones):
            drawn, estimate = values[self.plan.steady :], table["estimate"].to_numpy().reshape(values.shape[1:])
            first = drawn == drawn.max(axis=2, keepdims=True)
            lead = drawn[:, np.arange(len(estimate)), estimate.argmax(axis=1), None] - drawn
            table["chance_first"] = (first / np.maximum(first.sum(axis=2, keepdims=True), 1)).mean(axis=0).ravel()
            table["behind_first"] = (np.quantile(lead, (1 - self.plan.study.level) / 2, axis=0) > 0).ravel()
        table.insert(
            0, "rank", table["estimate"].fillna(0).groupby("scenario").rank(method="min", ascending=False).astype(int)
        )
        return table.iloc[
            np.lexsort((table["rank"], np.arange(len(table)) // max(len(self.plan.zones), 1)))
        ].reset_index()

    @cached_property
    def weekly(self) -> pd.DataFrame:
        """Mean occupancy of each zone by week: animals if the colonies have sizes, and otherwise a share of them."""
        weeks = int(
            self._stacked(lambda number, s: np.array(self.store.get(number, s, "weekly")["weekly"].shape[1])).max()
        )

        def read(number: int, s: int) -> np.ndarray:
            own = self.store.get(number, s, "weekly")["weekly"]
            return np.pad(own, ((0, 0), (0, weeks - own.shape[1])))

        return self._summarised(
            self._stacked(read), zone=self.plan.zones.names, week=from_days(self.plan.days.start + 7 * np.arange(weeks))
        ).reset_index()

    @cached_property
    def flows(self) -> pd.DataFrame:
        """The share of animals that are in `to_zone` at some time after first reaching `from_zone`."""
        runs = itertools.product(range(self.plan.steady + self.plan.resampled), range(len(self.scenarios)))
        stored = {key: self.store.get(*key, "flow_pairs", "flows") for key in runs}
        pairs = np.unique(np.concatenate([own["flow_pairs"] for own in stored.values()]))

        def read(number: int, s: int) -> np.ndarray:
            return np.bincount(
                np.searchsorted(pairs, stored[number, s]["flow_pairs"]), stored[number, s]["flows"], len(pairs)
            ).astype("f4")

        names = self.plan.zones.names
        return self._paired(
            self._stacked(read),
            [(names[p // len(names)], names[p % len(names)]) for p in pairs],
            "from_zone",
            "to_zone",
        )

    @cached_property
    def overlap(self) -> pd.DataFrame:
        """For each pair of colonies, the share of their maps that they have in common."""
        values = self._stacked(lambda number, s: self.store.get(number, s, "overlap")["overlap"])
        return self._paired(
            values, list(itertools.combinations(self.plan.colonies, 2)), "colony", "other_colony"
        ).dropna(subset="estimate")

    def _paired(self, values: np.ndarray, pairs: list[tuple[str, str]], *columns: str) -> pd.DataFrame:
        table = self._summarised(values, pair=range(len(pairs))).reset_index()
        for i, column in enumerate(columns):
            table.insert(i + 1, column, [pairs[pair][i] for pair in table["pair"]])
        return table.drop(columns="pair")

    def findings(self, scenario: str = BASELINE) -> list[str]:
        """A scenario's answer in plain words."""
        self.plan.number(scenario)
        return list(itertools.chain(*findings(self, scenario)))

    def changes(self, scenario: str) -> list[str]:
        """The part of that answer which compares it with the baseline."""
        return findings(self, scenario)[0]

    @property
    def interval_cautions(self) -> list[str]:
        animals = min(len(source.model.animals) for source in self.plan.sources)
        return [
            f"There is no population interval: {counted(animals, 'tagged animal')} cannot show how animals differ, "
            f"which takes at least {FEWEST_ANIMALS}. The figures describe those animals only."
        ] * (not self.plan.resampled) + [
            f"With only {self.plan.resampled} replicates, the intervals are rough and too narrow. Use 200."
        ] * (0 < self.plan.resampled < 40)

    @property
    def headline(self) -> list[str]:
        lines = [*self.findings(), *self.interval_cautions]
        for name in self.scenarios[1:9]:
            lines.append(f"Scenario '{name}': {' '.join(self.changes(name))}")
        lines += [f"{self.resumed} finished replicates were reused."] * bool(self.resumed)
        return lines + ["The inputs or settings had changed, so no earlier replicate was reused."] * bool(
            self.store.stale and not self.resumed
        )

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "title": self.plan.study.title,
            "scenarios": self.scenarios,
            "replicates": self.plan.resampled,
            "steady_runs": self.plan.steady,
            "replicates_reused": self.resumed,
            "seal_steps": int(self._stacked(lambda number, s: self.store.get(number, s, "steps")["steps"]).sum()),
            "findings": {name: self.findings(name) for name in self.scenarios},
            **(
                {
                    "log_likelihood": self.fit.log_likelihood,
                    "n_parameters": self.fit.n_parameters,
                    "verdict": self.fit.verdict,
                }
                if self.fit
                else {}
            ),
        }

    @property
    def main_table(self) -> pd.DataFrame:
        return self.ranking


def _quantiles(values: np.ndarray, levels: list[float]) -> list[np.ndarray]:
    """Quantiles along the first axis, of the values that are not NaN. NumPy's own goes column by column."""
    if not len(values):
        return [np.full(values.shape[1:], np.nan)] * len(levels)
    ordered, last = np.sort(values, axis=0), np.maximum(np.isfinite(values).sum(axis=0, keepdims=True) - 1, 0)
    out = []
    for rank in (level * last for level in levels):
        below, above = (np.take_along_axis(ordered, step(rank).astype(int), axis=0) for step in (np.floor, np.ceil))
        out.append((below + (above - below) * (rank % 1))[0])
    return out
