"""The tables of one scenario in a study's report."""

from dataclasses import replace

import pandas as pd

from haulout.scenarios.reports.page.tables import Column, Figures, Table
from haulout.scenarios.study.plan import OCEAN
from haulout.scenarios.study.results.apportioning import ALL_YEAR
from haulout.scenarios.study.results.intervals import ESTIMATE
from haulout.scenarios.study.results.study_results import StudyResults
from haulout.scenarios.study.results.tables import UNTAGGED
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.results.findings import OneTripEach
from haulout.simulator.results.visits import is_date

SHARES = {
    "time_share": "% of time",
    "forage_share": "% of foraging",
    "visit_share": "% of animals visiting",
    "exposure_share": "% of exposure",
}
TIMES = {
    "arrival_date_median": "median arrival",
    "departure_date_median": "median departure",
    "residence_days_median": "median residence (days)",
    "season_start_date": "season starts",
    "season_end_date": "season ends",
}
DIFFERENCE = ["difference", "difference_low", "difference_high"]
POPULATION = {
    "trip_days_median": "median trip length (days)",
    "range_km_median": "median trip range (km)",
    "returned_share": "share of trips that return",
    "forage_latitude": "mean latitude of foraging",
    "exposure": "exposure to the pressure",
    "exposure_removed": "exposure that the closure removes",
    "exposure_added": "exposure that its displaced effort adds",
}
LEAST_SHOWN = 0.01  # of a zone's animals


def scenario_tables(results: StudyResults, scenario: str) -> list[Table]:
    figures = results.figures_of(scenario)
    ranking = results.ranking_of(scenario).set_index("zone")
    visits = figures["estimate"].reindex([(zone, "visit_share") for zone in ranking.index])
    reached = list(ranking.index[visits.to_numpy() > 0])
    tables = []
    if reached:
        omits_trips = results.plan.scenarios[scenario].omits_trips
        use = _use_table(figures, ranking, reached, scenario)
        tables += [
            replace(use, caption=f"{use.caption} {OneTripEach()}") if omits_trips else use,
            _timing_table(results, figures, reached, scenario),
        ]
    if reached and len(results.plan.scenarios[scenario].simulators) > 1:
        tables.append(_apportioning_table(results, scenario, reached))
    if reached and len(results.groups):
        tables.append(_groups_table(results, scenario, reached))
    overlap = results.overlap[results.overlap["scenario"] == scenario].sort_values("estimate", ascending=False)
    if len(overlap):
        caption = "The share of their maps that two colonies have in common."
        tables.append(Table.of(overlap.filter(["colony", "other_colony", *ESTIMATE, UNTAGGED]), caption))
    return [*tables, _population_table(figures.loc[OCEAN])]


def _population_table(figures: pd.DataFrame) -> Table:
    """comparison.csv has these and some that only check the simulation."""
    rows = figures.reindex(list(POPULATION)).dropna(subset="estimate")
    rows = rows[rows["estimate"].ne(0) | ~rows.index.str.startswith("exposure")]
    columns: dict[str, Column] = {
        "figure": rows.index.map(POPULATION),
        "simulated": Figures(rows[ESTIMATE]),
        "tracks": rows["observed"],
    }
    return Table(columns | _from_untagged(rows, "it"), "The whole population.")


def _use_table(figures: pd.DataFrame, ranking: pd.DataFrame, reached: list[str], scenario: str) -> Table:
    columns: dict[str, Column] = {"zone": reached}
    for figure in _present(figures, SHARES):
        columns[SHARES[figure]] = Figures(100 * _rows(figures, figure, reached)[ESTIMATE], "{:.1f}")
    time = _rows(figures, "time_share", reached)
    if scenario == BASELINE:
        columns["tracks' % of time"] = Figures(100 * time["observed"], "{:.1f}")
    else:
        columns["change in % of time"] = Figures(100 * time[DIFFERENCE], "{:+.1f}")
    columns |= _from_untagged(time, "time")
    columns["% chance first"] = Figures(100 * ranking["chance_first"][reached], "{:.0f}")
    error = 100 * figures.xs("time_share", level="figure")["monte_carlo_error"].max()
    caption = (
        f"Use of the zones, with any intervals in brackets. Monte Carlo error in the % of time is at most {error:.2f}."
    )
    if len(reached) < len(ranking):
        caption += f" No animal reaches the other {len(ranking) - len(reached)}."
    return Table(columns, caption)


def _timing_table(results: StudyResults, figures: pd.DataFrame, reached: list[str], scenario: str) -> Table:
    columns: dict[str, Column] = {"zone": reached}
    if scenario != BASELINE:
        arrivals = _rows(figures, "arrival_date_median", reached)
        columns["change in arrival (days)"] = Figures(arrivals[DIFFERENCE], "{:+.1f}")
    for figure in _present(figures, TIMES):
        names = [f"{column}_date" for column in ESTIMATE] if is_date(figure) else ESTIMATE
        columns[TIMES[figure]] = Figures(_rows(figures, figure, reached)[names])
    columns |= _from_untagged(_rows(figures, "visit_share", reached), "visitors")
    share = results.plan.study.season_share
    return Table(columns, f"Timing among visitors. The season is the shortest that holds {share:.0%} of a zone's use.")


def _apportioning_table(results: StudyResults, scenario: str, reached: list[str]) -> Table:
    rows = results.apportioning
    rows = rows[(rows["scenario"] == scenario) & (rows["month"] == ALL_YEAR) & (rows["estimate"] >= LEAST_SHOWN)]
    rows = rows.sort_values("estimate", ascending=False).set_index("zone")
    rows = rows.loc[[zone for zone in reached if zone in rows.index]].reset_index()
    own_time = rows[["colony_time_share", "colony_time_low", "colony_time_high"]]
    columns: dict[str, Column] = {
        "zone": rows["zone"],
        "colony": rows["colony"],
        "tagged animals": rows["tagged_animals"],
        "% of the zone's animals": Figures(100 * rows[ESTIMATE], "{:.1f}"),
        "% by the usual rule": Figures(100 * rows["usual_rule"], "{:.1f}"),
        "% of the colony's time": Figures(100 * own_time, "{:.1f}"),
    }
    return Table(columns, f"Whose animals are in each zone over the year. Shares under {LEAST_SHOWN:.0%} are left out.")


def _groups_table(results: StudyResults, scenario: str, reached: list[str]) -> Table:
    rows = results.groups
    rows = rows[(rows["scenario"] == scenario) & (rows["figure"] == "time_share") & rows["zone"].isin(reached)]
    columns: dict[str, Column] = {
        "group": rows["group"],
        "zone": rows["zone"],
        "% of all animals": Figures(100 * rows["weight"], "{:.1f}"),
        "% of time": Figures(100 * rows[ESTIMATE], "{:.1f}"),
    }
    return Table(columns | _from_untagged(rows, "time"), "Each group by itself.")


def _from_untagged(rows: pd.DataFrame, amount: str) -> dict[str, Column]:
    """A column, if the study has untagged colonies."""
    return {f"% of {amount} from untagged": Figures(100 * rows[UNTAGGED], "{:.0f}")} if UNTAGGED in rows else {}


def _present(figures: pd.DataFrame, wanted: dict[str, str]) -> list[str]:
    """Those of the wanted figures that are not all zero or empty."""
    has_values = figures["estimate"].groupby("figure").any()
    return [figure for figure in wanted if has_values.get(figure, False)]


def _rows(figures: pd.DataFrame, figure: str, zones: list[str]) -> pd.DataFrame:
    return figures.xs(figure, level="figure").reindex(zones)
