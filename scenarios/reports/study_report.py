"""The report of a study."""

import numpy as np
import pandas as pd

from haulout.scenarios.plots import zone_plots
from haulout.scenarios.plots.atlas import View
from haulout.scenarios.plots.map_plots import draw_map, scale_top, view_of
from haulout.scenarios.reports import methods
from haulout.scenarios.reports.page import Block, figure, heading, monthly_map, render, table, text
from haulout.scenarios.reports.reports import EQUAL_AREA, audit_blocks, check_blocks, method_blocks
from haulout.scenarios.study.findings import OCEAN
from haulout.scenarios.study.results import Answers
from haulout.scenarios.study.study_file import BASELINE

MAPPED_SCENARIOS = 16
COLUMNS = {
    "time_share": "% of time",
    "forage_share": "% of foraging",
    "visit_share": "% of animals visiting",
    "arrival_date_median": "median arrival",
    "departure_date_median": "median departure",
    "residence_days_median": "median residence (days)",
    "season_start_date": "season starts",
    "season_end_date": "season ends",
    "exposure_removed_share": "% of exposure removed",
}


def study_report(answers: Answers, threads: int | None = None) -> str:
    plan, fit, study = answers.plan, answers.fit, answers.plan.study
    simulation = next(iter(answers.simulations().values()))
    answer = [" ".join(answers.findings()), *answers.interval_cautions]
    answer += [f"{name}: {' '.join(answers.changes(name))}" for name in answers.scenarios[1 : MAPPED_SCENARIOS + 1]]
    answer += [line for line in simulation.likeness if "differ" in line] + (
        [] if not fit or fit.optimum.converged else fit.verdict[:1]
    )
    shown = answers.scenarios[:MAPPED_SCENARIOS]
    view = view_of(*(answers.maps(name)[["density", "cell_area"]] for name in shown))
    variable = "animals" if plan.sized else "density"
    top = scale_top(answers.maps()["animals_by_month" if plan.sized else variable])
    parts = {
        name: _scenario(answers, name, variable, view, top) if name in shown else _tables(answers, name)
        for name in answers.scenarios
    }
    blocks = [text([study.note] * bool(study.note)), text(answer, "answer"), {"kind": "scenarios", "parts": parts}]
    if fit and fit.prepared:
        likeness, checked = check_blocks(fit, threads)
        blocks += [
            *checked[:1],
            text([*fit.verdict, *likeness, *fit.problem.notes]),
            *checked[1:],
            *audit_blocks(fit.prepared, plots=False),
        ]
    else:
        blocks += [
            heading("Model checks"),
            text(
                [
                    *simulation.likeness,
                    *simulation.cautions,
                    "The report of the fit has the other checks and the data audit.",
                ]
            ),
        ]
    sentences = (
        methods.fitting(simulation.model),
        methods.simulating(simulation.outing.world, study.seals, study.seed),
        methods.resampling(plan),
    )
    return render(study.title, [*blocks, *method_blocks(methods.preparing(fit.prepared if fit else None), *sentences)])


def _scenario(answers: Answers, name: str, variable: str, view: View, top: float) -> list[Block]:
    maps, zones = answers.maps(name), answers.plan.zones
    sheet = maps, list(answers.plan.cases[name].worlds.values()), zones
    period = "on average over the year or in one month" if variable == "animals" else "in all or in one month"
    blocks = [heading(f"{name}: maps"), text([" ".join(answers.findings(name))] * (name != BASELINE))]
    blocks.append(monthly_map(sheet, variable, view, top, f"Where the simulated animals are, {period}. {EQUAL_AREA}"))
    if "density_change" in maps and maps["density_change"].any():
        blocks.append(
            figure(
                draw_map,
                "The change from the baseline: orange is more use, purple is less.",
                sheet,
                maps["density_change"],
                "density_change",
                view,
            )
        )
    if "core_chance" in maps and (name == BASELINE or maps["density_change"].any()):
        caption = (
            "How sure the map is: the share of replicates, each with resampled animals, in which a place is among "
            "those that hold half of all time at sea."
        )
        blocks.append(figure(draw_map, caption, sheet, maps["core_chance"], "core_chance", view))
    if len(zones):
        blocks += [
            heading(f"{name}: zones and timing"),
            figure(zone_plots.ranking, "The zones in order.", answers, scenario=name),
            figure(
                zone_plots.occupancy,
                "Animals in the leading zones, week by week, with any interval shaded.",
                answers,
                scenario=name,
            ),
        ]
    return blocks + _tables(answers, name)[2:]


def _tables(answers: Answers, name: str) -> list[Block]:
    blocks = [heading(name), text([" ".join(answers.findings(name))])]
    ranking = answers.ranking[answers.ranking["scenario"] == name]
    figures = answers.comparison[answers.comparison["scenario"] == name].set_index(["figure", "zone"])
    reached = [zone for zone in ranking["zone"] if figures.loc[("visit_share", zone), "estimate"] > 0]

    def column(key: str, which: str = "estimate") -> list[str]:
        rows = figures.loc[key].reindex(reached)
        prefix = "difference_" * (which == "difference")
        if "_date" in key:
            spelt = (rows[f"{part}_date"].dt.strftime("%d %b") for part in ("estimate", "low", "high"))
        else:
            form = f"{{:{'+' * bool(prefix)}.{'1f' if 'share' in key else '3g'}}}".format
            spelt = (
                (rows[part] * (100 if "share" in key else 1)).map(form, na_action="ignore")
                for part in (which, f"{prefix}low", f"{prefix}high")
            )
        return [
            "" if pd.isna(value) else value if pd.isna(low) or which == "observed" else f"{value} ({low} to {high})"
            for value, low, high in zip(*spelt, strict=True)
        ]

    if reached:
        keys, ranked = (
            [key for key in COLUMNS if key in figures.index and figures.loc[key, "estimate"].any()],
            ranking.set_index("zone").loc[reached],
        )
        shares = {COLUMNS[key]: column(key) for key in keys if "share" in key}
        extra = (
            {"tracks' % of time": column("time_share", "observed")}
            if name == BASELINE
            else {"change in % of time": column("time_share", "difference")}
        )
        chance = {"% chance first": (100 * ranked["chance_first"]).round().to_numpy()}
        error = 100 * np.nanmax(figures.loc["time_share", "monte_carlo_error"])
        unreached = f" No animal reaches the other {len(ranking) - len(reached)}." * (len(reached) < len(ranking))
        use = pd.DataFrame({"zone": reached, **shares, **extra, **chance}).replace("", np.nan).dropna(axis=1, how="all")
        blocks.append(
            table(
                use,
                "Use of the zones, with any intervals in brackets. Monte Carlo error in the % of time is at most "
                f"{error:.2f}.{unreached}",
            )
        )
        timing = pd.DataFrame({"zone": reached, **{COLUMNS[key]: column(key) for key in keys if "share" not in key}})
        blocks.append(
            table(
                timing,
                f"Timing among visitors. The season is the shortest that holds {answers.plan.study.season_share:.0%} "
                "of a zone's use.",
            )
        )
    if len(overlap := answers.overlap[answers.overlap["scenario"] == name]):
        blocks.append(
            table(
                overlap[["colony", "other_colony", "estimate", "low", "high"]],
                "The share of their maps that two colonies have in common.",
            )
        )
    whole = figures.xs(OCEAN, level="zone")[["estimate", "low", "high", "observed"]].dropna(axis=1, how="all")
    return [
        *blocks,
        table(
            whole.rename(lambda key: key.replace("_", " ")).reset_index(),
            "The whole population. Exposure is the pressure times the days that animals spend in it.",
        ),
    ]
