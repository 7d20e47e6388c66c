"""A study's figures as sentences."""

from typing import TYPE_CHECKING, Any

import numpy as np

from haulout.landscapes.sphere import KM_PER_DEGREE
from haulout.scenarios.study.study_file import BASELINE
from haulout.support.times import from_days

if TYPE_CHECKING:
    from haulout.scenarios.study.results import Answers

OCEAN = "whole ocean"
RANKED = {
    "forage_share": "of foraging time",
    "time_share": "of time at sea",
    "visit_share": "of the animals",
    "forage_share_per_km2": "of foraging time per 10,000 km²",
    "time_share_per_km2": "of time at sea per 10,000 km²",
}
NAMED_ZONES = 5


def findings(answers: "Answers", scenario: str) -> tuple[list[str], list[str]]:
    """What a scenario changes; and its leading zone and that zone's season."""
    study, case = answers.plan.study, answers.plan.cases[scenario]
    figures = answers.comparison[answers.comparison["scenario"] == scenario].set_index(["zone", "figure"])
    ranking = answers.ranking[answers.ranking["scenario"] == scenario]
    scale, what = 1e6 if "km2" in study.rank_by else 100, RANKED[study.rank_by]

    def amount(row: Any, factor: float, form: str, unit: str, prefix: str = "") -> str:
        value, low, high = (factor * row[key] for key in (prefix[:-1] or "estimate", f"{prefix}low", f"{prefix}high"))
        return f"{value:{form}}{unit}" + (
            f" ({study.level:.0%} interval {low:{form}} to {high:{form}}{unit})" if np.isfinite(low) else ""
        )

    lines = []
    if case.closed:
        lines.append(
            f"The closure removes {amount(figures.loc[(OCEAN, 'exposure_removed_share')], 100, '.1f', '%')} of the "
            "exposure to the pressure."
        )
    elif abs((change := figures.reindex([(OCEAN, "exposure_change_share")]).iloc[0])["estimate"]) > 0:
        lines.append(f"Exposure to the pressure changes by {amount(change, 100, '+.1f', '%')}.")
    if scenario != BASELINE:
        changes = figures.xs(study.rank_by, level="figure") if len(ranking) else figures[:0]
        clear = changes[(changes["difference_low"] > 0) | (changes["difference_high"] < 0)]
        if changes["difference"].abs().max() > 0:
            zone = (clear if len(clear) else changes)["difference"].abs().idxmax()
            doubt = (
                " No zone's change is clear of the uncertainty." if answers.plan.resampled and not len(clear) else ""
            )
            size = amount(changes.loc[zone], scale, "+.1f", " points", "difference_")
            lines.append(
                f"The largest {'clear ' * bool(len(clear))}change from the baseline is in {zone}: {size} {what}.{doubt}"
            )
        moved = figures.reindex([(OCEAN, "forage_latitude")]).iloc[0]
        if abs(moved["difference"]) * KM_PER_DEGREE >= 1:
            lines.append(f"Foraging moves {amount(moved, KM_PER_DEGREE, '+.0f', ' km', 'difference_')} northward.")
        elif not lines:
            lines.append("No zone's share differs from the baseline.")
    if (returned := figures.loc[(OCEAN, "returned_share"), "estimate"]) < 0.999:
        lines.append(f"Only {returned:.1%} of simulated trips return; the time of the others is still counted.")
    if (missing := figures.loc[(OCEAN, "covariate_missing_share"), "estimate"]) > 0.01:
        lines.append(
            f"Take care: a layer has no value at {missing:.0%} of its readings, where its last value stands in."
        )
    if (held := figures.loc[(OCEAN, "covariate_held_share"), "estimate"]) > 0.05:
        lines.append(
            f"Take care: a covariate is outside its fitted range, and held at its edge, in {held:.0%} of readings."
        )
    if study.scenarios[scenario].barred is not None:
        lines.append("Barred animals keep their goals, so they gather along the barrier; real ones might go elsewhere.")
    changed, lines = lines, []
    if len(ranking) and ranking["estimate"].iloc[0] > 0:
        best, others = ranking.iloc[0], ranking.iloc[1:]
        seen = figures.loc[(best["zone"], study.rank_by), "observed"]
        lines.append(
            f"{best['zone']} {'ranks first, with' if len(others) else 'has'} {amount(best, scale, '.1f', '%')} {what}."
            + (f" The tracks themselves give {scale * seen:.1f}%." if np.isfinite(seen) else "")
        )
        if answers.plan.resampled and len(others):
            close = list(others.loc[~others["behind_first"].astype(bool), "zone"])
            rivals = ", ".join(close[:NAMED_ZONES]) + (
                f" and {len(close) - NAMED_ZONES} more" if len(close) > NAMED_ZONES else ""
            )
            verdict = (
                f"The data cannot separate it from {rivals}." if close else "It is clearly ahead of every other zone."
            )
            lines.append(f"It comes first in {best['chance_first']:.0%} of replicates. {verdict}")
        start, end = (figures.loc[(best["zone"], f"season_{edge}_date"), "estimate_date"] for edge in ("start", "end"))
        lines.append(
            f"{study.season_share:.0%} of its use falls between {start.day} {start:%B} and {end.day} {end:%B}."
        )
    else:
        lines.append(f"No zone has any share {what}." if len(ranking) else "The study has no zones to rank.")
    if len(ranking) and len(off := _unlike_the_tracks(figures, study.rank_by)):
        lines.append(
            f"Take care: the model does not reproduce the tracks in {', '.join(off[:NAMED_ZONES])}, where their own "
            "share lies far outside its interval. Check it with haulout validate before relying on it."
        )
    if len((schedule := next(iter(case.worlds.values())).schedule).ashore):
        first, last = from_days(schedule.season)
        lines.append(
            f"All this assumes that animals repeat their trips from {first.day} {first:%B} to {last.day} {last:%B}."
        )
    return changed, lines


def _unlike_the_tracks(figures: Any, rank_by: str) -> list[str]:
    """Zones whose observed share differs from the estimate by over 5 points and by over the interval's whole width."""
    shares = figures.xs("forage_share" if "forage" in rank_by else "time_share", level="figure")
    gap = (shares["observed"] - shares["estimate"]).abs()
    return list(gap[(gap > 0.05) & (gap > shares["high"] - shares["low"])].sort_values(ascending=False).index)
