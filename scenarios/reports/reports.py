"""What the report of each command says. The answer always comes first."""

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.classifiers.classifying import Classified
from haulout.inference.classifiers.labelling import intensive_steps
from haulout.inference.fitting.fit import Fit
from haulout.inference.preparation.preparing import Prepared
from haulout.scenarios.plots import map_plots, model_plots, zone_plots
from haulout.scenarios.reports import methods
from haulout.scenarios.reports.page import Block, figure, heading, monthly_map, render, table, text
from haulout.scenarios.validation import trip_check as checks
from haulout.scenarios.validation.held_out import Validation
from haulout.simulator.results.simulation import Simulation

EQUAL_AREA = "The projection is equal-area; a star marks the colony."


def prepare_report(prepared: Prepared) -> str:
    blocks = [
        text(prepared.headline, "answer"),
        heading("Map"),
        figure(map_plots.tracks, f"The trips. {EQUAL_AREA}", prepared),
    ]
    return render(
        "Foraging trips", [*blocks, *audit_blocks(prepared, plots=True), *method_blocks(methods.preparing(prepared))]
    )


def fit_report(fit: Fit, threads: int | None = None) -> str:
    likeness, checked = check_blocks(fit, threads)
    blocks = [text([*fit.headline, *likeness], "answer")]
    if fit.prepared:
        blocks += [heading("Map"), figure(map_plots.tracks, f"Tracks by decoded state. {EQUAL_AREA}", fit)]
    caption = "Estimates with 95% intervals. The first pair assumes that all animals are alike"
    caption += (
        "; the bootstrap pair resamples animals, and is the one to quote for the population."
        if fit.model.bootstrap
        else "."
    )
    blocks += [heading("Estimates"), table(fit.estimates.reset_index(), caption)]
    if fit.comparison is not None:
        blocks.append(
            table(
                fit.comparison.round(1).astype({"log_likelihood": str, "aic": str}),
                "The models compared. The rest of this report is about the first one named.",
            )
        )
    if any(terms for state in fit.model.spec.states.values() for terms in state.to.values()):
        blocks.append(
            figure(
                model_plots.switches, "Chances of switching, with 95% bands. Other covariates are at their means.", fit
            )
        )
    audit = audit_blocks(fit.prepared, plots=fit.prepared.filtered) if fit.prepared else []
    return render(
        "Fitted movement model",
        [*blocks, *checked, *audit, *method_blocks(methods.preparing(fit.prepared), methods.fitting(fit.model))],
    )


def check_blocks(fit: Fit, threads: int | None) -> tuple[list[str], list[Block]]:
    """How simulated trips compare with the observed, in words, and the section of model checks."""
    blocks = [
        heading("Model checks"),
        figure(
            model_plots.densities,
            "Observed steps and turns, with the fitted densities weighted by time in each state.",
            fit,
        ),
        figure(
            model_plots.residuals,
            "If the model were exact, the points would follow the line and the bars stay in the band.",
            fit,
        ),
    ]
    try:
        check = checks.likeness(fit, threads)
        words = check.simulation.likeness
        blocks += [
            figure(
                model_plots.likeness,
                "Observed against simulated trips. Both were decoded with the fitted model.",
                check,
            ),
            text(check.simulation.cautions),
        ]
    except HauloutError as error:
        words = [f"Simulated trips were not compared with the observed. {error}"]
    if forage := fit.model.spec.forage:
        intensive = intensive_steps(fit.problem.steps)
        states = fit.states["state"][intensive.index]
        agreement = (
            f"The partial sum of speed agrees with the state '{forage}' on "
            f"{((states == forage) == intensive).mean():.0%} of steps."
        )
        crossed = pd.crosstab(states, intensive.map({True: "intensive", False: "extensive"})).reset_index()
        blocks.append(table(crossed, f"Steps by decoded state and by the partial sum's mode. {agreement}"))
    return words, blocks


def audit_blocks(prepared: Prepared, *, plots: bool) -> list[Block]:
    trips = prepared.trips.groupby("animal_id", sort=False).agg(
        trips=("trip_id", "size"),
        complete=("complete", "sum"),
        first_start=("start", "min"),
        median_days=("duration_days", "median"),
        median_range_km=("range_km", "median"),
    )
    blocks = [
        heading("Data audit"),
        text(prepared.headline),
        _reasons(prepared.audit),
        table(trips.reset_index(), "Trips by animal."),
    ]
    names = list(prepared.audit.loc[prepared.audit["reason"] != "not selected"].dropna()["animal_id"].unique()) * plots
    caption = (
        "Distance from the colony. Raw fixes are grey, outliers are crosses, and filtered trips take turns in blue "
        "and orange."
    )
    shown = min(len(names), model_plots.MOST_ANIMALS)
    blocks += [
        figure(model_plots.records, caption, prepared, names[first : first + 15]) for first in range(0, shown, 15)
    ]
    return blocks + [text([f"The first {shown} of {len(names):,} animals are drawn."])] * (shown < len(names))


def _reasons(audit: pd.DataFrame) -> Block:
    return table(
        audit["reason"].replace("", "used").value_counts().rename_axis("rows that were").reset_index(),
        "What became of every input row.",
    )


def method_blocks(*sentences: str) -> list[Block]:
    return [heading("Methods"), text(methods.with_references(*sentences))]


def classify_report(classified: Classified) -> str:
    blocks = [
        text(classified.headline, "answer"),
        heading("Map"),
        figure(map_plots.tracks, "Tracks by mode, on an equal-area projection.", classified),
        heading("Animals"),
    ]
    blocks.append(table(classified.animals.dropna(axis=1), "Transitions by animal."))
    names = list(classified.animals["animal_id"][:48])
    caption = "Left: turning points that enter intensive search (orange) and leave it (blue). Right: the track."
    blocks += [
        figure(model_plots.partial_sums, caption, classified, names[first : first + 4])
        for first in range(0, len(names), 4)
    ]
    if len(classified.sensitivity):
        blocks += [
            heading("Choice of epsilon"),
            figure(
                model_plots.sensitivity,
                "The labels at other values of epsilon, before the test for structure.",
                classified,
            ),
        ]
    method = (
        f"Steps were labelled by {methods.CLASSIFIERS[classified.settings['method']]}. Any Argos fixes were first "
        "filtered (Johnson et al. 2008)."
    )
    return render("Search modes", [*blocks, heading("Data audit"), _reasons(classified.audit), *method_blocks(method)])


def simulate_report(simulation: Simulation) -> str:
    world, maps, zones = (
        simulation.outing.world,
        simulation.utilisation,
        simulation.zones.sort_values("time_share", ascending=False),
    )
    sizes = simulation.areas.query("state == 'all'")["area_km2"].map(lambda km2: f"{float(f'{km2:.3g}'):,.0f}")
    answer = ["Half of the time at sea is spent in {} km², and 95% in {} km².".format(*sizes)]
    if zones["time_share"].any():
        best = zones.iloc[0]
        answer.append(
            f"The most used zone is {best['zone']}, with {best['time_share']:.1%} of time; {best['visit_share']:.0%} "
            "of seals visit it."
        )
    answer.append(
        "These figures take the fitted model as known, so they have no intervals. A study (haulout run) shows how "
        "much they depend on which animals were tagged."
    )
    caption = f"Where the simulated seals spend their time. {EQUAL_AREA}"
    blocks = [text([*answer, *simulation.headline], "answer"), heading("Maps")]
    blocks.append(
        monthly_map(
            (maps, [world], world.zones),
            "density",
            map_plots.view_of(maps),
            map_plots.scale_top(maps["density"]),
            caption,
        )
    )
    if len(simulation.tracks):
        blocks.append(figure(map_plots.tracks, "A sample of the simulated tracks.", simulation))
    blocks += [
        heading("Timing"),
        figure(
            zone_plots.arrivals,
            "Arrival, departure and residence. A curve that stops short shows the seals that never come.",
            simulation,
        ),
    ]
    if len(zones):
        shares = {
            f"% {name}": 100 * zones[f"{key}_share"]
            for name, key in (("of time", "time"), ("of foraging", "forage"), ("of seals", "visit"))
        }
        medians = {
            name.replace("_median", ""): zones[name]
            for name in ("arrival_date_median", "departure_date_median", "arrival_days_median", "residence_days_median")
        }
        blocks.append(
            table(
                pd.DataFrame({"zone": zones["zone"], **shares, **medians}).round(dict.fromkeys(shares, 1)),
                "Use of each zone. Times are medians among the seals that visit.",
            )
        )
    return render(
        "Simulated population",
        [
            *blocks,
            *method_blocks(
                methods.fitting(world.model), methods.simulating(world, simulation.summary["seals"], simulation.seed)
            ),
        ],
    )


def validate_report(validation: Validation) -> str:
    blocks = [text(validation.headline, "answer")]
    if len(validation.scores):
        caption = (
            "Mean log density per km² at held-out fixes, with standard errors over animals. Gains are over the "
            "kernel map; 0.69 is twice the density."
        )
        scores = validation.scores.round(2).astype({"score": str, "monthly_score": str})
        blocks += [
            heading("Scores"),
            figure(zone_plots.scores, "Each tick is one held-out animal.", validation),
            table(scores, caption),
        ]
    if len(validation.arrivals) and len(seen := validation.arrivals.dropna(subset="arrival_days")):
        inside = np.mean(seen["arrival_days"].between(seen["arrival_days_p05"], seen["arrival_days_p95"]))
        columns = ["zone", "animal_id", "arrival_date", "arrival_date_p05", "arrival_date_median", "arrival_date_p95"]
        caption = (
            f"Observed first arrivals beside the predicted dates. In days since leaving, {inside:.0%} fall in the "
            "predicted 90% range."
        )
        blocks += [heading("Arrivals"), table(seen[columns], caption)]
    method = (
        f"Animals were left out in {validation.folds} folds, and each model refitted and simulated without them. The "
        "score is the mean over animals of the mean log of 0.99 times the predicted density plus 0.01 times a "
        "uniform density over the sea within 1.3 times the longest fitted range. The kernel and distance maps are "
        "cut to the sea and given their best bandwidths on the held-out animals, which favours them."
    )
    return render(
        "Validation",
        [
            *blocks,
            *audit_blocks(validation.prepared, plots=False),
            *method_blocks(methods.preparing(validation.prepared), method),
        ],
    )
