"""What a study's first screen says: its answer, and how sure that is."""

from haulout.scenarios.planning.assessment import Assessment
from haulout.scenarios.planning.closures import LEAD
from haulout.scenarios.planning.reserves.findings import ChanceMet, LeftOutHeld, ReserveDrawn, ShareToAsk
from haulout.scenarios.reports.page.blocks import Lines
from haulout.scenarios.reports.sections import cautions, of_kinds
from haulout.scenarios.reports.study.options import Option, period_of
from haulout.scenarios.study.results.findings import (
    Apportioned,
    ChanceFirst,
    Estimate,
    LeadingZone,
    SeasonOfUse,
    TripsRepeat,
)
from haulout.scenarios.study.study_file import BASELINE
from haulout.support.findings import Finding, counted

TOLD_SCENARIOS = 2  # The table of options has them all.
FORAGING_IS_INFERRED = "Foraging is inferred from slow movement, so it may include resting at sea."
WHAT_INTERVALS_COVER = (
    "The intervals show how much the figures depend on which animals were tagged. They cannot show a wrong model."
)


def answer_of(results: Assessment) -> Lines:
    """The decisions that the study asks about come before its ranking."""
    decisions: Lines = [
        *of_kinds(results.reserve_findings, ReserveDrawn),
        *_closure_answer(results),
        *_scenario_answers(results),
    ]
    kinds = (LeadingZone,) if decisions else (LeadingZone, SeasonOfUse, Apportioned)
    return [*decisions, *of_kinds(results.conclusions(), *kinds)] or results.simulation().use_of_space


def sureness_of(results: Assessment) -> Lines:
    standing = results.conclusions()
    lines: list[Finding | str] = [*of_kinds(results.reserve_findings, ChanceMet, ShareToAsk, LeftOutHeld)]
    lines += [found.about(results.ranking["zone"].iloc[0]) for found in standing if isinstance(found, ChanceFirst)]
    lines += results.robustness_findings
    told = [*filter(None, [best_closure(results)]), *_other_scenarios(results)[:TOLD_SCENARIOS]]
    doubts = [*standing, *results.reserve_findings, *results.interval_cautions, *results.model_cautions]
    doubts += [finding for name in told for finding in results.changes(name)]
    lines += {str(doubt): doubt for doubt in cautions(doubts)}.values()
    if doubted := [name for name in results.scenarios[1:] if name not in told and cautions(results.changes(name))]:
        lines.append(f"The table of options gives cautions about {counted(len(doubted), 'other scenario')}.")
    lines += of_kinds(standing, TripsRepeat)
    if results.reserve:
        lines.append(FORAGING_IS_INFERRED)
    return [*lines, WHAT_INTERVALS_COVER] if results.plan.resampled else lines


def best_closure(results: Assessment) -> str | None:
    """The scenario whose closure leaves the least exposure if its effort spreads."""
    if results.closures.empty:
        return None
    changes = results.closures.set_index(["effort", "scenario"]).loc[LEAD, "exposure_change"].dropna()
    return changes.idxmin() if len(changes) else None


def _closure_answer(results: Assessment) -> list[str]:
    name = best_closure(results)
    closure = name and results.plan.scenarios[name].stated.closure
    if not (name and closure):
        return []
    rows = results.closures.set_index(["scenario", "effort"]).loc[name, ["exposure_change", "low", "high"]]
    spread, edge = (Estimate.of(rows.loc[effort], results.plan.study.level) for effort in (LEAD, "adjacent"))
    closing = f"Closing {Option(results.plan, name).closed} {period_of(closure)}"
    if spread.value >= 0 and edge.value >= 0:
        verdict = f"{closing} is not expected to lower exposure, unless its effort stops."
    elif spread.value >= 0 or edge.value >= 0:
        verdict = f"{closing} may lower exposure or raise it, depending on where its effort goes."
    elif spread.high < 0 and edge.high < 0:
        verdict = f"{closing} lowers exposure."
    else:
        verdict = f"{closing} may lower exposure, but the data cannot show that it does."
    count = results.closures["scenario"].nunique()
    among = f" Of the {count} closures, it does best if the effort spreads." if count > 1 else ""
    return [
        verdict,
        f"Exposure changes by {spread.spell(100, '+.1f', '%')} if the effort spreads over the open grounds, and by "
        f"{edge.spell(100, '+.1f', '%')} if it moves to the edge.{among}",
    ]


def _other_scenarios(results: Assessment) -> list[str]:
    """Those that do something other than change a closure."""
    closures = {name: repr(planned.stated.closure) for name, planned in results.plan.scenarios.items()}
    return [name for name in results.scenarios[1:] if closures[name] in (closures[BASELINE], repr(None))]


def _scenario_answers(results: Assessment) -> list[str]:
    """What the first few change, and the main thing that follows."""
    names = _other_scenarios(results)
    lines = [
        f"Scenario '{name}': {Option(results.plan, name)} {results.changes(name)[0]}" for name in names[:TOLD_SCENARIOS]
    ]
    if len(names) > TOLD_SCENARIOS:
        lines.append(f"The table of options has all {len(results.scenarios) - 1} scenarios.")
    return lines
