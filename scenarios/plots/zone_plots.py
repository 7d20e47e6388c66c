"""Figures of timing in zones, of their ranking, and of validation."""

import numpy as np
from matplotlib.axes import Axes

from haulout.scenarios.plots.canvas import COLOURS, Into, date_axis, label, legend, panels
from haulout.scenarios.study.findings import RANKED
from haulout.scenarios.study.results import Answers
from haulout.scenarios.study.study_file import BASELINE
from haulout.scenarios.validation.held_out import KERNEL, Validation
from haulout.simulator.results.simulation import Simulation

MOST_ZONES, MOST_RANKED = 6, 15


def arrivals(simulation: Simulation, *, into: Into = None) -> np.ndarray:
    """The share of all seals that have arrived in, and last left, the most used zones and the colony.

    A curve that stops short of 100% shows the seals that never come.
    """
    zones, timing = simulation.zones, simulation.timing
    places = [*zones[zones["visit_share"] >= 0.01].nlargest(MOST_ZONES, "time_share")["zone"], "colony"]
    titles = {"arrival_date": "First arrival", "departure_date": "Last departure", "residence_days": "Residence"}
    titles |= {"arrival_days": "First arrival", "departure_days": "Last departure"}
    axes = panels(into, 6)
    factor, unit = (24, "Hours") if simulation.model.observed["duration_days"].median() < 2 else (1, "Days")
    for place, colour in zip(places, [*COLOURS[: len(places) - 1], "k"], strict=True):
        rows = timing.iloc[-100:-1] if colour == "k" else timing.iloc[:-100][timing["place"][:-100] == place]
        for ax, column in zip(axes, titles, strict=False):
            ax.plot(
                rows[column] if "date" in column else factor * rows[column], 100 * rows["share"], color=colour, lw=1.3
            )
        axes[-1].plot(
            [], [], color=colour, label=" " + ("colony (leaving and return)" if colour == "k" else place[:30])
        )
    for ax, (column, title) in zip(axes, titles.items(), strict=False):
        label(
            ax,
            title,
            "" if "date" in column else unit + " since leaving" * ("residence" not in column),
            "% of all seals",
        )
        ax.set_ylim(0, 100)
        if "date" in column:
            date_axis(ax)
    axes[-1].set_axis_off()
    legend(axes[-1], "center left")
    return axes


def ranking(answers: Answers, *, scenario: str = BASELINE, into: Into = None) -> Axes:
    """The leading zones with their intervals, beside the baseline and the observed tracks."""
    answers.plan.number(scenario)
    rank_by, table = answers.plan.study.rank_by, answers.ranking[answers.ranking["scenario"] == scenario]
    table, scale = (
        table[(table["estimate"] > 0) | (len(table) <= MOST_RANKED)].head(MOST_RANKED),
        1e6 if "km2" in rank_by else 100,
    )
    (ax,), y = panels(into, 1, height=1.6 + 0.25 * len(table), left=2.0), -np.arange(len(table))
    baseline = (
        answers.comparison.query("scenario == @BASELINE and figure == @rank_by").set_index("zone").loc[table["zone"]]
    )
    ax.hlines(y, scale * table["low"], scale * table["high"], color=COLOURS[0], lw=2.5, alpha=0.45)
    ax.plot(scale * table["estimate"], y, "o", color=COLOURS[0], label="simulated")
    other, name = ("observed", "tracks") if scenario == BASELINE else ("estimate", BASELINE)
    if baseline[other].notna().any():
        ax.plot(scale * baseline[other], y, "|", ms=10, color="k", label=name)
    ax.set_yticks(y, [zone[:30] for zone in table["zone"]], parse_math=False)
    ax.set(xlim=(0, None), ylim=(0.4 - len(table), 0.6))
    label(
        ax, x=f"% {RANKED[rank_by]}" + f", with {answers.plan.study.level:.0%} intervals" * bool(answers.plan.resampled)
    )
    legend(ax, "lower right")
    return ax


def occupancy(answers: Answers, *, scenario: str = BASELINE, into: Into = None) -> np.ndarray:
    """Weekly occupancy of the leading zones, with its interval. In a scenario, the baseline is dashed."""
    answers.plan.number(scenario)
    leading = answers.ranking[answers.ranking["scenario"] == scenario].head(MOST_ZONES)["zone"]
    weekly, scale = answers.weekly, 1 if answers.plan.sized else 100
    weekly = weekly[weekly["week"] <= weekly["week"][weekly["estimate"] >= 0.002 * weekly["estimate"].max()].max()]
    axes = panels(into, len(leading), height=2.4, left=0.8)
    for ax, zone in zip(axes, leading, strict=True):
        own, baseline = (
            weekly[(weekly["zone"] == zone) & (weekly["scenario"] == name)] for name in (scenario, BASELINE)
        )
        ax.fill_between(own["week"], scale * own["low"], scale * own["high"], color=COLOURS[0], alpha=0.2, lw=0)
        ax.plot(own["week"], scale * own["estimate"], color=COLOURS[0])
        if scenario != BASELINE:
            ax.plot(baseline["week"], scale * baseline["estimate"], "k--", lw=0.8)
        label(
            ax,
            zone[:34],
            y=("Animals" if answers.plan.sized else "% of animals") * (ax.get_subplotspec().is_first_col()),
        )
        date_axis(ax)
    return axes


def scores(validation: Validation, *, into: Into = None) -> Axes:
    """Each held-out animal's gain over the kernel map, and the mean with two standard errors."""
    table = validation.scores[validation.scores["map"] != KERNEL]
    (ax,), own = panels(into, 1, left=1.3), validation.animals.pivot(index="animal_id", columns="map", values="score")
    for y, row in enumerate(table.to_dict("records")):
        ax.plot(own[row["map"]] - own[KERNEL], np.full(len(own), 0.2 - y), "|", color="0.5")
        ax.errorbar(row["gain"], -y, xerr=2 * row["gain_se"], fmt="o", color=COLOURS[0])
    ax.axvline(0, color="k", lw=0.8)
    ax.set_yticks(-np.arange(len(table)), table["map"], parse_math=False)
    label(ax, x="Mean log density, less the kernel map's (higher is better)")
    return ax
