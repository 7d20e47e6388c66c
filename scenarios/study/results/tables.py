"""A study's runs as tidy tables, with intervals and with paired differences from the baseline."""

import itertools
import warnings
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from haulout.scenarios.study.plan import OCEAN, Plan
from haulout.scenarios.study.replicate import WEEK
from haulout.scenarios.study.store import Store
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.results.visits import is_date
from haulout.support.times import from_days

Figures = dict[str, np.ndarray]  # by name, each by (run, scenario, zone), with the whole ocean as the last zone


def stacked(plan: Plan, read: Callable[[int, int], np.ndarray]) -> np.ndarray:
    """What `read` gives for each run and scenario, by (run, scenario, ...)."""
    return np.array([[read(run, scenario) for scenario in range(len(plan.scenarios))] for run in plan.runs])


def figures_by_run(plan: Plan, store: Store, stored_as: str = "figures") -> Figures:
    """The stored figures, and those that follow from them. A scenario that lacks one has NaN."""
    stored_names = [store.get_one(0, scenario, "names").tolist() for scenario in range(len(plan.scenarios))]
    names = list(dict.fromkeys(itertools.chain(*stored_names)))
    places = [[names.index(name) for name in stored] for stored in stored_names]

    def read(run: int, scenario: int) -> np.ndarray:
        values = np.full((len(names), len(plan.zones) + 1), np.nan)
        values[places[scenario]] = store.get_one(run, scenario, stored_as)
        return values

    figures = dict(zip(names, np.moveaxis(stacked(plan, read), 2, 0), strict=True))
    for name in ("time_share", "forage_share"):
        figures[f"{name}_per_km2"] = figures[name] / np.append(plan.zones.areas_km2, np.nan)
    if "exposure" in figures:
        baseline = figures["exposure"][:, :1]
        figures["exposure_change_share"] = figures["exposure"] / np.where(baseline > 0, baseline, np.nan) - 1
    if plan.sized:
        animals = np.array([sum(scenario.sizes.values()) for scenario in plan.scenarios.values()])
        figures["animals_visiting"] = figures["visit_share"] * animals[:, None]
    return figures


def comparison_table(plan: Plan, figures: Figures, unsmoothed: Figures, observed: pd.DataFrame) -> pd.DataFrame:
    """Every figure by scenario and zone. `observed` holds the tracks' own, by zone and figure."""
    values, unsmoothed_values = (np.stack(list(kind.values()), axis=-1) for kind in (figures, unsmoothed))
    table = _summarised(plan, values, unsmoothed_values, zone=[*plan.zones.names, OCEAN], figure=figures).reset_index()
    # An empty row stays only for a zone's own figure, such as the arrival date in a zone that nobody reaches.
    has_value = table["estimate"].notna()
    is_ocean = table["zone"] == OCEAN
    table = table[has_value | ~(is_ocean | table["figure"].isin(table["figure"][has_value & is_ocean]))]

    seen = observed.stack().astype(float).rename("observed").rename_axis(["zone", "figure"]).reset_index()
    table = table.merge(seen.assign(scenario=BASELINE), how="left", on=["scenario", "zone", "figure"])
    dated = table["figure"].map(is_date)
    for column in ("estimate", "low", "high", "observed"):
        table[f"{column}_date"] = from_days(table[column].where(dated)).floor("D")
    return table


def ranking_table(plan: Plan, figures: Figures, unsmoothed: Figures) -> pd.DataFrame:
    """Each scenario's zones in order."""
    values, unsmoothed_values = (kind[plan.study.rank_by][:, :, :-1] for kind in (figures, unsmoothed))
    table = _summarised(plan, values, unsmoothed_values, zone=plan.zones.names)
    table = table[["estimate", "low", "high", "monte_carlo_error"]].assign(chance_first=np.nan, behind_first=pd.NA)
    if plan.resampled and len(plan.zones):
        drawn = np.concatenate([values[plan.steady :], unsmoothed_values[plan.steady :]])
        is_first = drawn == drawn.max(axis=2, keepdims=True)
        shared_first = is_first / np.maximum(is_first.sum(axis=2, keepdims=True), 1)
        table["chance_first"] = shared_first.mean(axis=0).ravel()
        leader = table["estimate"].to_numpy().reshape(values.shape[1:]).argmax(axis=1)
        lead = drawn[:, np.arange(len(leader)), leader, None] - drawn
        table["behind_first"] = (np.quantile(lead, plan.tail, axis=0) > 0).ravel()
    rank = table["estimate"].fillna(0).groupby("scenario").rank(method="min", ascending=False).astype(int)
    table.insert(0, "rank", rank)
    scenario = np.repeat(np.arange(len(plan.scenarios)), len(plan.zones))
    return table.iloc[np.lexsort((rank, scenario))].reset_index()


def weekly_table(plan: Plan, store: Store) -> pd.DataFrame:
    weeks = stacked(plan, lambda run, scenario: np.array(store.get_one(run, scenario, "weekly").shape[1])).max()

    def read(run: int, scenario: int) -> np.ndarray:
        weekly = store.get_one(run, scenario, "weekly")
        return np.pad(weekly, ((0, 0), (0, weeks - weekly.shape[1])))

    starts = from_days(plan.days.start + WEEK * np.arange(weeks))
    return _summarised(plan, stacked(plan, read), zone=plan.zones.names, week=starts).reset_index()


def flows_table(plan: Plan, store: Store) -> pd.DataFrame:
    keys = itertools.product(plan.runs, range(len(plan.scenarios)))
    stored = {key: store.get(*key, "flow_pairs", "flows") for key in keys}
    pairs = np.unique(np.concatenate([arrays["flow_pairs"] for arrays in stored.values()]))

    def read(run: int, scenario: int) -> np.ndarray:
        arrays = stored[run, scenario]
        return np.bincount(np.searchsorted(pairs, arrays["flow_pairs"]), arrays["flows"], len(pairs)).astype("f4")

    names = plan.zones.names
    named = [(names[pair // len(names)], names[pair % len(names)]) for pair in pairs]
    return _by_pair(plan, stacked(plan, read), named, ("from_zone", "to_zone"))


def overlap_table(plan: Plan, store: Store) -> pd.DataFrame:
    values = stacked(plan, lambda run, scenario: store.get_one(run, scenario, "overlap"))
    pairs = list(itertools.combinations(plan.colonies, 2))
    return _by_pair(plan, values, pairs, ("colony", "other_colony")).dropna(subset="estimate")


def _by_pair(plan: Plan, values: np.ndarray, pairs: list[tuple[str, str]], columns: tuple[str, str]) -> pd.DataFrame:
    table = _summarised(plan, values, pair=range(len(pairs))).reset_index()
    numbers = table.pop("pair")
    for side, column in enumerate(columns):
        table.insert(1 + side, column, [pairs[number][side] for number in numbers])
    return table


def _summarised(
    plan: Plan, values: np.ndarray, unsmoothed: np.ndarray | None = None, **labels: Iterable[object]
) -> pd.DataFrame:
    """A table from values by (run, scenario, ...), whose further axes are named by `labels`.

    Intervals also span those of any `unsmoothed` values. Differences do not: habitat cannot move such grounds.
    """
    unpaired = _estimates(plan, values)
    if unsmoothed is not None:
        other = _estimates(plan, unsmoothed)
        unpaired |= {"low": np.fmin(unpaired["low"], other["low"]), "high": np.fmax(unpaired["high"], other["high"])}
    paired = _estimates(plan, values - values[:, :1])
    columns = (
        unpaired | {"difference": paired.pop("estimate")} | {f"difference_{name}": paired[name] for name in paired}
    )
    levels = [list(plan.scenarios), *(list(level) for level in labels.values())]
    return pd.DataFrame(columns, pd.MultiIndex.from_product(levels, names=["scenario", *labels]))


def _estimates(plan: Plan, values: np.ndarray) -> dict[str, np.ndarray]:
    steady = values[: plan.steady]
    low, high = _quantiles(values[plan.steady :], [plan.tail, 1 - plan.tail])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A zone that nobody reaches has no dates.
        mean = np.nanmean(steady, axis=0)
        error = np.nanstd(steady, axis=0, ddof=1) / np.sqrt(np.isfinite(steady).sum(axis=0))
    return {"estimate": mean.ravel(), "low": low.ravel(), "high": high.ravel(), "monte_carlo_error": error.ravel()}


def _quantiles(values: np.ndarray, levels: list[float]) -> list[np.ndarray]:
    """Quantiles along the first axis, of the values that are not NaN. NumPy's own goes slowly, column by column."""
    if not len(values):
        return [np.full(values.shape[1:], np.nan) for _ in levels]
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.isfinite(values).sum(axis=0, keepdims=True) - 1, 0)
    quantiles = []
    for level in levels:
        rank = level * last
        below = np.take_along_axis(ordered, np.floor(rank).astype(int), axis=0)
        above = np.take_along_axis(ordered, np.ceil(rank).astype(int), axis=0)
        quantiles.append((below + (above - below) * (rank % 1))[0])
    return quantiles
